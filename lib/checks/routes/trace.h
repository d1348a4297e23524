/* The path that the forwarding tables give from one port to another. */
#pragma once

#include "checks/routes/hop.h"
#include "model/finding.h"

#define TRACE_CAVEAT                                                                               \
    "These are the paths in the forwarding tables. Adaptive routing may take others."

struct trace_end {
    uint32_t port; /* port 0 of a switch */
    unsigned lid;
};

struct trace {
    struct trace_end from, to;
    GArray *exits;  /* of uint32_t: the port by which each hop leaves; the last may be a dead one */
    enum fate fate; /* never FATE_FORWARDED */
    uint32_t last_node;
};

/* By a host's name, or as lookup_node() does. Of several ports, it takes the first that is up. */
bool trace_find_end(const struct snapshot *fabric, const char *text, struct trace_end *end,
                    GError **error);

struct trace trace_follow(const struct snapshot *fabric, const struct tables *tables,
                          struct trace_end from, struct trace_end to);
void trace_clear(struct trace *trace);

/* Whether the finding is about this hop's link, or about the whole of a node at either end. */
bool trace_hop_is_subject(const struct snapshot *fabric, uint32_t exit,
                          const struct finding *finding);

/* Appends a finding unless the trace arrived, and each of `known` that is about one of its hops. */
void trace_check(const struct snapshot *fabric, const struct trace *trace, const GPtrArray *known,
                 GPtrArray *findings);
