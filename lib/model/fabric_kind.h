/* The kinds of fabric. One snapshot, and one database, is of one kind. */
#pragma once

/* The database holds these numbers. */
enum fabric_kind { FABRIC_INFINIBAND, FABRIC_OMNI_PATH, FABRIC_KIND_COUNT };

/* As in JSON and at the start of metric names. */
extern const char *const fabric_kind_names[FABRIC_KIND_COUNT];

/* As in a sentence. */
extern const char *const fabric_kind_titles[FABRIC_KIND_COUNT];
