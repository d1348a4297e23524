#include "model/fabric_kind.h"

const char *const fabric_kind_names[FABRIC_KIND_COUNT] = {"infiniband", "omnipath"};
const char *const fabric_kind_titles[FABRIC_KIND_COUNT] = {"InfiniBand", "Omni-Path"};
