/* "Why was my job slow?": the links that some hosts may have used between them, worst first. */
#pragma once

#include "checks/usage/usage.h"

/* A score is from 0 to 100, roughly the share of its work that a link failed to do. */
#define JOB_SUSPECT_SCORE 10.0

struct job_link {
    uint32_t port;  /* the host's end of an access link, or a leaf's end where there is one */
    bool is_access; /* otherwise it lies on a shortest path between two of the job's leaves */
    struct usage usage;
    double lost_share; /* of the rate that both ends enable, while the link was up */
    double score;      /* NAN if nothing is known of it */
};

struct job_leaf {
    uint32_t node;
    unsigned access_links, suspect_links;
    struct usage_sum sum; /* of the job's links there, seen from the leaf */
    double score;         /* of the worst of them */
};

struct job {
    const struct snapshot *snapshot;
    GPtrArray *unknown_hosts;
    unsigned hosts;
    GArray *links;  /* struct job_link */
    GArray *leaves; /* struct job_leaf */
};

/* Lists the links, lost ones included, and the leaves. Borrows the snapshot and the names. */
struct job *job_new(const struct snapshot *snapshot, const GPtrArray *host_names);
void job_free(struct job *job);

typedef struct job Job;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Scores and sorts them, by what the ports did over that many seconds. */
void job_rank(struct job *job, const struct usage *usages, double seconds);

/* What counts against a link, in words; "" for nothing. The caller frees it. */
char *job_explain(const struct job_link *link);
