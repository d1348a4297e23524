/* Compares each group with its own pattern, and lists the cables that are lacking or misplaced. */
#pragma once

#include "checks/fattree/layout.h"

/* One cable that the pattern wants and the fabric lacks. */
struct gap {
    uint32_t lower;
    uint32_t upper;     /* NO_INDEX if the group's pattern cannot say */
    uint32_t lost_port; /* the lower's end of a link that went down here, or NO_INDEX */
    uint32_t free_port; /* else the lower's port that its fellows use for this, or NO_INDEX */
};

/* Gravest first. */
enum misplacement { WITHIN_RANK, LOOPBACK, SKIPS_RANK, BETWEEN_GROUPS, SURPLUS };

struct misplaced {
    uint32_t port; /* the end on the lower switch, if one is lower */
    enum misplacement kind;
};

struct survey {
    const struct layout *layout;
    GArray *gaps;      /* of struct gap; those of one lower are adjacent */
    GArray *misplaced; /* of struct misplaced, gravest first */
    int *expected;     /* by vertex: how many uplinks it should have */
    int *uplinks;      /* by vertex: how many it has */
};

/* What concerns a whole switch or group, and no one cable, goes straight into `findings`. */
struct survey *survey_new(const struct layout *layout, GPtrArray *findings);
void survey_free(struct survey *survey);

typedef struct survey Survey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
