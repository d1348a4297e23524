/* What passes between a sweep and its reader. Both are the same executable. */
#pragma once

#include <opamgt.h>
#include <opamgt_pa.h>
#include <opamgt_sa.h>

#define OPA_READER_NAME "fabwatch-opa-reader"

/* The reader's arguments, in order. One that does not apply is empty. */
enum opa_argument {
    OPA_PROGRAM,
    OPA_ADAPTER,
    OPA_HOST,
    OPA_PORT, /* of either */
    OPA_TIMEOUT_MS,
    OPA_CA_FILE, /* empty for no TLS */
    OPA_CERTIFICATE,
    OPA_KEY,
    OPA_SERVER_NAME,
    OPA_WITH_COUNTERS,
    OPA_ARGUMENT_COUNT
};

/* Its output is each of these in order: a size_t count of bytes, and then the bytes. */
enum opa_table {
    OPA_NODES,    /* STL_NODE_RECORD */
    OPA_PORTS,    /* STL_PORTINFO_RECORD */
    OPA_SWITCHES, /* STL_SWITCHINFO_RECORD */
    OPA_MANAGERS, /* STL_SMINFO_RECORD */
    OPA_LINKS,    /* STL_LINK_RECORD */
    OPA_IMAGE,    /* STL_PA_IMAGE_INFO_DATA; none if the manager does not describe its images */
    OPA_COUNTERS, /* STL_PORT_COUNTERS_DATA, for the ports that the image has */
    OPA_FAILURE,  /* text; if there is any, the other tables are void */
    OPA_TABLE_COUNT
};

/* The records are packed, so they may lie at any address. */
struct opa_records {
    const void *bytes;
    size_t size;
};

/* Declares `record`, and points it at each of a table's in turn. */
#define OPA_FOR_EACH(type, record, table)                                                          \
    for (const type *record = (table).bytes; /* NOLINT(bugprone-macro-parentheses) */              \
         (size_t)((const char *)(record) - (const char *)(table).bytes) < (table).size;            \
         (record)++)
