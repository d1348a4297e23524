#include "checks/subnet/fold.h"

#include <string.h>

struct crowd {
    const struct finding *first;
    unsigned count;
    struct finding *summary;
};

/* There are only a few rules, so a list will do. */
static struct crowd *crowd_of(GArray *crowds, const struct finding *finding)
{
    for (unsigned i = 0; i < crowds->len; i++) {
        struct crowd *crowd = &g_array_index(crowds, struct crowd, i);
        if (crowd->first->severity == finding->severity &&
            strcmp(crowd->first->rule, finding->rule) == 0)
            return crowd;
    }
    g_array_append_val(crowds, ((struct crowd){finding}));
    return &g_array_index(crowds, struct crowd, crowds->len - 1);
}

void fold_subjects(struct finding *finding, const struct finding *from)
{
    for (unsigned i = 0; i < from->subjects->len && finding->subjects->len < FOLD_MAX_SUBJECTS;
         i++) {
        const struct subject *subject = &g_array_index(from->subjects, struct subject, i);
        finding_add_subject(finding, subject->guid, subject->port, subject->name);
    }
}

struct finding *fold_add_summary(GPtrArray *findings, const struct finding *example, unsigned count)
{
    struct finding *summary = findings_add(findings, example->rule, example->severity,
                                           "in %u places, such as: %s", count, example->message);
    summary->identifying_subjects = 0;
    return summary;
}

void fold_findings(const GPtrArray *findings, GPtrArray *folded)
{
    g_autoptr(GArray) crowds = g_array_new(FALSE, FALSE, sizeof(struct crowd));
    for (unsigned i = 0; i < findings->len; i++)
        crowd_of(crowds, findings->pdata[i])->count++;
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        struct crowd *crowd = crowd_of(crowds, finding);
        if (crowd->count <= FOLD_MAX_SEPARATE) {
            g_ptr_array_add(folded, finding_ref(finding));
            continue;
        }
        if (!crowd->summary)
            crowd->summary = fold_add_summary(folded, finding, crowd->count);
        fold_subjects(crowd->summary, finding);
    }
}
