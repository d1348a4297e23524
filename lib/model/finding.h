/* What a check concludes. Text, JSON and alerts only render findings. */
#pragma once

#include "model/snapshot.h"

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_CRITICAL, SEVERITY_COUNT };

extern const char *const severity_names[SEVERITY_COUNT];

enum { SUBJECT_WHOLE_NODE = -1 };

struct subject {
    uint64_t guid; /* 0 for one that only a plan knows of, which goes by its name */
    int port;      /* its number, or SUBJECT_WHOLE_NODE */
    char *name;    /* a GRefString */
};

/* Counted, and independent of the snapshot that it came from. Do not change one that is shared. */
struct finding {
    const char *rule; /* a static string, such as "link-down" */
    enum severity severity;
    char *message;
    GArray *subjects; /* of struct subject; the one to look at first comes first */
    /*
     * How many of the leading subjects tell this fault from others of its rule; all of them unless
     * the check lowers it. Lower it where the list can change while the fault stays the same.
     */
    unsigned identifying_subjects;
};

/* An empty list that owns the findings added to it. */
GPtrArray *findings_new(void);

/* Appends a finding with no subjects yet. The result is borrowed from the list. */
struct finding *findings_add(GPtrArray *findings, const char *rule, enum severity severity,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Appends a copy, which may be changed until it is shared. */
struct finding *findings_add_copy(GPtrArray *findings, const struct finding *finding);

/* Worst first, and otherwise in the order that they were in. */
void findings_sort(GPtrArray *findings);

/* Appends a reference to each of `more`. */
void findings_extend(GPtrArray *findings, const GPtrArray *more);

/* The highest severity in the list; SEVERITY_INFO if it is empty. */
enum severity findings_worst(const GPtrArray *findings);

struct finding *finding_ref(const struct finding *finding);
void finding_unref(struct finding *finding); /* accepts NULL */

void finding_add_subject(struct finding *finding, uint64_t guid, int port, const char *name);
void finding_add_node(struct finding *finding, const struct snapshot *snapshot, uint32_t node);
void finding_add_port(struct finding *finding, const struct snapshot *snapshot, uint32_t port);

/* Adds the port, then the far end of its link, up or lost, if it has one. */
void finding_add_link(struct finding *finding, const struct snapshot *snapshot, uint32_t port);

bool finding_is_about(const struct finding *finding, uint64_t guid);

/* Its index, absent or not; NO_INDEX for a whole node, or one that is not known. */
uint32_t finding_subject_port(const struct snapshot *snapshot, const struct subject *subject);

/* 16 hexadecimal digits that follow the fault through renames and restarts. The caller frees. */
char *finding_identity(const struct finding *finding);

/* How every message names a port, as "leaf3 port 11 (cage/port 6/1)". The caller frees it. */
char *finding_port_text(const struct snapshot *snapshot, uint32_t port);

/* The same for both ends of its link, up or lost, as "leaf3 port 11 <-> spine0 port 4". */
char *finding_link_text(const struct snapshot *snapshot, uint32_t port);
