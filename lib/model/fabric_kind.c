#include "model/fabric_kind.h"

const char *const fabric_kind_names[FABRIC_KIND_COUNT] = {"infiniband", "omnipath"};
