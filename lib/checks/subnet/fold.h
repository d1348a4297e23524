/* Many findings of one rule at once have one cause, so they are shown as one. */
#pragma once

#include "model/finding.h"

enum { FOLD_MAX_SEPARATE = 16, FOLD_MAX_SUBJECTS = 256 };

/* Appends the findings to `folded`, with one in place of each crowd of a rule and a severity. */
void fold_findings(const GPtrArray *findings, GPtrArray *folded);

/* Appends a finding, with no subjects yet, that stands for `count` like the example. */
struct finding *fold_add_summary(GPtrArray *findings, const struct finding *example,
                                 unsigned count);

/* Appends the subjects of `from`, up to FOLD_MAX_SUBJECTS in all. */
void fold_subjects(struct finding *finding, const struct finding *from);
