/* Whether a host is fit to be given a job. Only its own links count: a bad spine blames no host. */
#pragma once

#include "model/finding.h"

enum verdict { VERDICT_GOOD, VERDICT_UNKNOWN, VERDICT_BAD, VERDICT_COUNT };

extern const char *const verdict_names[VERDICT_COUNT];

struct host_verdict {
    enum verdict verdict;
    char *reason; /* one line; the caller frees it */
};

/* `adapters` holds node indexes, as from hosts_find(). `seeing`: the snapshot is fresh. */
struct host_verdict host_verdict(const struct snapshot *fabric, const GArray *adapters,
                                 const GPtrArray *findings, bool seeing);
