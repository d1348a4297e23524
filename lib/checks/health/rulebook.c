#include "checks/health/rulebook.h"

#include <string.h>

#define RECABLE "Recable as the message says; 'fabwatch fattree' shows the whole tree."
#define REBASE "If this was intended, take a new baseline or correct the plan; if not, put it back."
#define SEE_SM "Run 'fabwatch sm', and read the subnet manager's log."
#define SEE_ROUTES "Run 'fabwatch routes', and check that the subnet manager has rerouted."

/* Names end in a space. */
static const struct {
    const char *names, *next_step;
} rules[] = {
    {"switch-down ", "Check the switch's power and console, and drain the hosts that it cuts off."},
    {"link-down ", "Check that the far end has power, then reseat or replace the cable."},
    {"link-slow link-limited ",
     "Reseat or replace the cable, then prove the repair with 'fabwatch mark'."},
    {"link-flapping counter-threshold ",
     "Clean, reseat or replace the cable, then prove the repair with 'fabwatch mark'."},
    {"counter-saturated ", "Clear the counter with the command given, and watch whether it rises."},
    {"counters-unreachable monitor-blind ", "Run 'fabwatch doctor' on the monitoring host."},
    {"storage-failing ", "Free space on the database's disk, or end whatever holds its lock."},
    {"delivery-failing ", "Check the receiver, then run 'fabwatch test-alert'."},
    {"test ", "Nothing: this is a test."},
    {"fattree-not-a-tree fattree-uneven-uplinks fattree-uneven-downlinks fattree-missing-link "
     "fattree-invalid-link fattree-same-rank-link fattree-flid fattree-rail ",
     RECABLE},
    {"cable-missing cable-added cable-moved cables-swapped link-rate-changed node-missing "
     "node-added "
     "node-replaced node-renamed setting-changed sm-changed comparison-incomplete link-mismatched ",
     REBASE},
    {"plan-ambiguous plan-invalid ", "Correct the plan at the line given, and reload."},
    {"sm-none sm-multiple-masters sm-stalled sm-outranked sm-no-standby sm-lid-mismatch sm-unknown "
     "sa-unreachable port-not-active lid-missing lid-duplicate lids-reassigned guid-duplicate "
     "description-duplicate link-mtu-mismatch link-vl-mismatch pkey-mismatch pkey-unknown ",
     SEE_SM},
    {"route-unreachable route-loop route-credit-loop route-imbalance route-stale route-unknown ",
     SEE_ROUTES},
};

static const char *next_step_matching(const char *pattern)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        for (const char *name = rules[i].names; *name; name = strchr(name, ' ') + 1) {
            g_autofree char *rule = g_strndup(name, strcspn(name, " "));
            if (g_pattern_match_simple(pattern, rule))
                return rules[i].next_step;
        }
    }
    return NULL;
}

bool rulebook_knows(const char *pattern)
{
    return next_step_matching(pattern);
}

const char *rulebook_next_step(const char *rule)
{
    const char *next_step = next_step_matching(rule);
    return next_step ? next_step : "See the rule's entry in the manual.";
}

/* The nodes at a link's two ends; one node twice for a whole node; NULL if there is none. */
struct site {
    const struct node *ends[2];
    bool is_link;
};

static bool is_in_scope(const struct rulebook *book, const struct rule_override *override,
                        const struct site *site)
{
    bool has_rank = override->rank == RULE_UNSET, has_name = !override->match, all_switches = true;
    for (size_t end = 0; end < G_N_ELEMENTS(site->ends) && site->ends[end]; end++) {
        const struct node *node = site->ends[end];
        has_rank |= book->tree && fattree_rank(book->tree, node->guid) == override->rank;
        has_name = has_name || g_pattern_match_simple(override->match, node->name);
        all_switches &= node->type == NODE_SWITCH;
    }
    return has_rank && has_name &&
           (override->links == RULE_UNSET ||
            (site->is_link &&
             override->links == (all_switches ? LINK_BETWEEN_SWITCHES : LINK_ACCESS)));
}

static void amend(const struct rulebook *book, const char *rule, int counter,
                  const struct site *site, struct rule_terms *terms)
{
    for (unsigned i = 0; book->overrides && i < book->overrides->len; i++) {
        const struct rule_override *override = book->overrides->pdata[i];
        if ((override->counter != RULE_UNSET && override->counter != counter) ||
            !g_pattern_match_simple(override->name, rule) || !is_in_scope(book, override, site))
            continue;
        if (override->severity != RULE_UNSET)
            terms->severity = override->severity;
        if (override->limit != RULE_UNSET)
            terms->limit = override->limit;
        if (override->window_us != RULE_UNSET)
            terms->window_us = override->window_us;
    }
}

static struct site site_of_port(const struct snapshot *fabric, uint32_t port)
{
    uint32_t far = port_far_end(&fabric->ports[port]);
    return (struct site){
        {snapshot_node_of(fabric, port), far == NO_INDEX ? NULL : snapshot_node_of(fabric, far)},
        far != NO_INDEX};
}

void rulebook_amend(const struct rulebook *book, const char *rule, int counter, uint32_t port,
                    struct rule_terms *terms)
{
    if (!book)
        return;
    struct site site = site_of_port(book->fabric, port);
    amend(book, rule, counter, &site, terms);
}

struct rule_terms rulebook_terms(const struct rulebook *book, const struct finding *finding)
{
    struct site site = {0};
    if (book->fabric && finding->subjects->len) {
        const struct subject *first = &g_array_index(finding->subjects, struct subject, 0);
        uint32_t node = snapshot_recall_node(book->fabric, first->guid);
        uint32_t port = finding_subject_port(book->fabric, first);
        if (port != NO_INDEX)
            site = site_of_port(book->fabric, port);
        else if (node != NO_INDEX)
            site.ends[0] = &book->fabric->nodes[node];
    }
    struct rule_terms terms = {finding->severity};
    amend(book, finding->rule, RULE_UNSET, &site, &terms);
    return terms;
}

GPtrArray *rulebook_apply(const struct rulebook *book, const GPtrArray *findings)
{
    GPtrArray *amended = findings_new();
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        int severity = rulebook_terms(book, finding).severity;
        /* That rule has applied its terms already, counter by counter. */
        if (severity == (int)finding->severity || strcmp(finding->rule, "counter-threshold") == 0)
            g_ptr_array_add(amended, finding_ref(finding));
        else if (severity != RULE_OFF)
            findings_add_copy(amended, finding)->severity = severity;
    }
    return amended;
}
