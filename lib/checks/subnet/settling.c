#include "checks/subnet/settling.h"

#include "checks/subnet/addresses.h"
#include "checks/subnet/fold.h"

#include <string.h>

/* OpenSM routes 25,000 ports in about 6 s and 96,000 in about 50 s, in a simulator. */
static const int64_t US_PER_PORT = G_TIME_SPAN_MILLISECOND;

struct fault {
    int64_t first_seen_us;
    bool lasting;
};

struct settling {
    GHashTable *faults; /* by identity */
};

static GHashTable *faults_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

struct settling *settling_new(void)
{
    struct settling *settling = g_new(struct settling, 1);
    settling->faults = faults_new();
    return settling;
}

void settling_free(struct settling *settling)
{
    g_hash_table_unref(settling->faults);
    g_free(settling);
}

int64_t settling_deadline_us(const struct snapshot *fabric, int64_t base_us)
{
    return base_us ? base_us + fabric->port_count * US_PER_PORT : 0;
}

static bool has_lasted(GHashTable *before, GHashTable *now, const struct finding *finding,
                       struct settling_round round)
{
    char *identity = finding_identity(finding);
    const struct fault *known = g_hash_table_lookup(before, identity);
    struct fault fault = known ? *known : (struct fault){round.ended_us};
    fault.lasting |=
        !round.deadline_us || round.began_us - fault.first_seen_us >= round.deadline_us;
    g_hash_table_insert(now, identity, g_memdup2(&fault, sizeof fault));
    return fault.lasting;
}

unsigned settling_apply(struct settling *settling, const GPtrArray *seen,
                        struct settling_round round, GPtrArray *findings)
{
    g_autoptr(GHashTable) before = settling->faults;
    settling->faults = faults_new();
    unsigned held = 0;
    for (unsigned i = 0; i < seen->len; i++) {
        const struct finding *finding = seen->pdata[i];
        /* No subnet manager can mend a GUID. */
        if (finding->severity == SEVERITY_INFO || strcmp(finding->rule, RULE_GUID_DUPLICATE) == 0 ||
            has_lasted(before, settling->faults, finding, round)) {
            g_ptr_array_add(findings, finding_ref(finding));
            continue;
        }
        struct finding *copy = findings_add(findings, finding->rule, SEVERITY_INFO,
                                            "new, and may yet pass: %s", finding->message);
        fold_subjects(copy, finding);
        copy->identifying_subjects = finding->identifying_subjects;
        held++;
    }
    return held;
}
