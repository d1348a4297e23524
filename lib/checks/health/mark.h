/*
 * A named moment, from which errors are counted: what clearing the counters is used for. Counted,
 * and immutable once shared.
 */
#pragma once

#include "checks/health/selection.h"
#include "model/finding.h"

/* With no error in three times 10^12 bits, the rate is below 10^-12 at 95% confidence. */
#define MARK_DEFAULT_BYTES UINT64_C(375000000000)

/*
 * A total at that moment. Each port's begin with COUNTER_TRANSMIT_DATA, or with COUNTER_COUNT if it
 * could not be read; totals of zero are left out after that.
 */
struct marked_total {
    struct port_key key;
    enum counter counter;
    uint64_t total;
};

struct mark {
    char *name, *owner;
    char *scope; /* in words; NULL for the whole fabric */
    int64_t created_at_us;
    uint64_t minimum_bytes; /* that each port must receive for a pass */
    GArray *totals;
};

struct mark *mark_new(void);
struct mark *mark_ref(const struct mark *mark);
void mark_unref(struct mark *mark); /* accepts NULL */
GPtrArray *marks_list_new(void);

/* Notes the totals of the selected ports, or of every link if nothing is selected. */
void mark_take(struct mark *mark, const struct snapshot *fabric, const struct selection *selection);

enum mark_verdict {
    MARK_PASS,
    MARK_TOO_LITTLE_TRAFFIC,
    MARK_UNKNOWN,
    MARK_FAIL,
    MARK_VERDICT_COUNT
};

extern const char *const mark_verdict_names[MARK_VERDICT_COUNT];

struct mark_result {
    enum mark_verdict verdict;
    unsigned ports[MARK_VERDICT_COUNT];
};

/* Fills an empty list with up to `most` ports that do not pass, worst first. The rule is the
 * verdict. */
struct mark_result mark_judge(const struct mark *mark, const struct snapshot *fabric, unsigned most,
                              GPtrArray *findings);
