/* A fat tree as text, in the layout of `ibdiagnet --ft`. The caller frees each result. */
#pragma once

#include "checks/fattree/fattree.h"

#define FATTREE_DUMP_FILE "ibdiagnet2.fat_tree"
#define FATTREE_LOG_FILE "ibdiagnet2.log"

/* The console's text, and the log's. `has_dump` says whether there is a dump file to point at. */
char *fattree_text_summary(const struct fattree *tree, bool has_dump);

/* The dump file: each group's counts of links, the findings, the ranks and the groups. */
char *fattree_text_dump(const struct fattree *tree);
