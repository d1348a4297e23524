/* Whether a host is fit to be given a job. Only its own links count: a bad spine blames no host. */
#pragma once

#include "model/host.h"

enum verdict { VERDICT_GOOD, VERDICT_UNKNOWN, VERDICT_BAD, VERDICT_COUNT };

extern const char *const verdict_names[VERDICT_COUNT];

struct host_verdict {
    enum verdict verdict;
    char *reason; /* one line; the caller frees it */
};

/* As hosts_find(), or by the whole name or description of one of the host's adapters. */
const GArray *host_verdict_find(const struct snapshot *fabric, const struct hosts *hosts,
                                const char *name);

/* `adapters` holds node indexes, as from the above. `seeing`: the snapshot is fresh. */
struct host_verdict host_verdict(const struct snapshot *fabric, const GArray *adapters,
                                 const GPtrArray *findings, bool seeing);
