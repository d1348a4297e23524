/* The baseline, and how the fabric has drifted from it. */
#pragma once

#include "formats/json_writer.h"
#include "model/finding.h"

struct baseline_view {
    struct snapshot *snapshot; /* NULL until one is taken */
    GPtrArray *drift;          /* findings; NULL without a baseline, or while we cannot see */
    unsigned links_not_compared;
};

/* Takes new references. */
struct baseline_view baseline_view_copy(const struct baseline_view *baseline);
void baseline_view_clear(struct baseline_view *baseline);

/* Members of an object that the caller has opened. */
void baseline_view_json_members(struct writer *writer, const struct baseline_view *baseline);
