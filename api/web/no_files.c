/* Takes the bundle's place in a build without the dashboard. */
#include "api/dashboard.h"

const struct dashboard_file dashboard_files[] = {{0}};
