#include "checks/health/causes.h"

#include "checks/drift/drift.h"
#include "checks/health/cables.h"
#include "checks/health/counters.h"
#include "checks/health/coverage.h"
#include "checks/health/links.h"
#include "checks/health/outages.h"
#include "checks/subnet/fold.h"
#include "model/host.h"
#include "model/text.h"

#include <string.h>

/* Gravest first. A finding of one of these rules is about the cable of its first subject. */
static const char *const cable_rules[] = {
    RULE_LINK_FLAPPING,        RULE_LINK_DOWN,        RULE_LINK_SLOW, RULE_COUNTER_THRESHOLD,
    RULE_COUNTERS_UNREACHABLE, RULE_COUNTER_SATURATED};

struct causes {
    const struct snapshot *fabric;
    GPtrArray *list;
    struct cause **by_node, **by_port;
    struct hosts *hosts;  /* made when first needed */
    struct cause *influx; /* of many new nodes, or NULL */
};

static void free_cause(void *cause)
{
    finding_unref(((struct cause *)cause)->finding);
    g_ptr_array_unref(((struct cause *)cause)->evidence);
    g_free(cause);
}

void causes_free(struct causes *causes)
{
    g_ptr_array_unref(causes->list);
    hosts_free(causes->hosts);
    g_free(causes->by_node);
    g_free(causes->by_port);
    g_free(causes);
}

const GPtrArray *causes_list(const struct causes *causes)
{
    return causes->list;
}

static const struct subject *subject_at(const struct finding *finding, unsigned position)
{
    return &g_array_index(finding->subjects, struct subject, position);
}

/* NO_INDEX unless the finding is about one cable. */
static uint32_t cable_of(const struct causes *causes, const struct finding *finding)
{
    if (!causes->fabric || !finding->subjects->len || !finding->identifying_subjects ||
        text_index(cable_rules, G_N_ELEMENTS(cable_rules), finding->rule) < 0)
        return NO_INDEX;
    return finding_subject_port(causes->fabric, subject_at(finding, 0));
}

static struct cause *switch_cause_of(const struct causes *causes, const struct subject *subject)
{
    const struct snapshot *fabric = causes->fabric;
    uint32_t node = snapshot_recall_node(fabric, subject->guid);
    uint32_t port = finding_subject_port(fabric, subject);
    uint32_t far = port == NO_INDEX ? NO_INDEX : port_far_end(&fabric->ports[port]);
    if (node != NO_INDEX && causes->by_node[node])
        return causes->by_node[node];
    return far == NO_INDEX ? NULL : causes->by_node[fabric->ports[far].node];
}

struct cause *causes_explain(const struct causes *causes, const struct finding *finding)
{
    const struct snapshot *fabric = causes->fabric;
    /* One with no identifying subject is about the fabric as a whole. */
    if (!fabric || !finding->identifying_subjects)
        return NULL;
    struct cause *of_sound_links = NULL;
    bool all_explained = true;
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        uint32_t port = finding_subject_port(fabric, subject_at(finding, i));
        struct cause *cause = switch_cause_of(causes, subject_at(finding, i));
        if (cause)
            return cause;
        if (port == NO_INDEX)
            continue;
        cause = causes->by_port[port];
        if (cause && fabric->ports[port].lost_peer != NO_INDEX)
            return cause;
        all_explained &= cause != NULL;
        of_sound_links = of_sound_links ? of_sound_links : cause;
    }
    if (all_explained && of_sound_links)
        return of_sound_links;
    return strcmp(finding->rule, RULE_NODE_ADDED) == 0 ? causes->influx : NULL;
}

static struct cause *add_cause(struct causes *causes, struct finding *finding)
{
    struct cause *cause = g_new(struct cause, 1);
    *cause = (struct cause){finding_ref(finding), findings_new()};
    g_ptr_array_add(causes->list, cause);
    return cause;
}

static void add_switch(struct causes *causes, struct finding *finding, bool lingering)
{
    const struct snapshot *fabric = causes->fabric;
    uint32_t first = snapshot_recall_node(fabric, subject_at(finding, 0)->guid);
    if (first == NO_INDEX || causes->by_node[first])
        return;
    struct cause *cause = add_cause(causes, finding);
    cause->lingering = lingering;
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        uint32_t node = snapshot_recall_node(fabric, subject_at(finding, i)->guid);
        /* An adapter that is present has another port, whose faults are its own. */
        if (node != NO_INDEX && !causes->by_node[node] &&
            (node >= fabric->node_count || fabric->nodes[node].type == NODE_SWITCH))
            causes->by_node[node] = cause;
    }
}

static void claim_cable(struct causes *causes, struct cause *cause, uint32_t port)
{
    uint32_t far = port_far_end(&causes->fabric->ports[port]);
    if (!causes->by_port[port])
        causes->by_port[port] = cause;
    if (far != NO_INDEX && !causes->by_port[far])
        causes->by_port[far] = cause;
}

static void claim_host_if_off(struct causes *causes, struct cause *cause, uint32_t port)
{
    const struct snapshot *fabric = causes->fabric;
    if (!causes->hosts)
        causes->hosts = hosts_new(fabric);
    const GArray *adapters =
        hosts_of_adapter(causes->hosts, fabric->ports[fabric->ports[port].lost_peer].node);
    cause->whole_host = adapters;
    for (unsigned i = 0; cause->whole_host && i < adapters->len; i++)
        cause->whole_host &= g_array_index(adapters, uint32_t, i) >= fabric->node_count;
    for (unsigned i = 0; cause->whole_host && i < adapters->len; i++) {
        const struct node *adapter = &fabric->nodes[g_array_index(adapters, uint32_t, i)];
        for (uint32_t own = adapter->first_port; own < node_end_port(adapter); own++)
            claim_cable(causes, cause, own);
    }
}

/* So many nodes are an extension, or a plan that is out of date. */
static void add_newcomers(struct causes *causes, const GPtrArray *newcomers)
{
    if (newcomers->len <= FOLD_MAX_SEPARATE) {
        for (unsigned i = 0; i < newcomers->len; i++)
            add_cause(causes, newcomers->pdata[i]);
        return;
    }
    g_autoptr(GPtrArray) own = findings_new();
    struct finding *summary = fold_add_summary(own, newcomers->pdata[0], newcomers->len);
    for (unsigned i = 0; i < MIN(newcomers->len, FOLD_MAX_SUBJECTS); i++) {
        const struct subject *node = subject_at(newcomers->pdata[i], 0);
        finding_add_subject(summary, node->guid, node->port, node->name);
    }
    causes->influx = add_cause(causes, summary);
    findings_extend(causes->influx->evidence, newcomers);
}

static void add_other(struct causes *causes, struct finding *finding, GPtrArray *newcomers)
{
    struct cause *cause = causes_explain(causes, finding);
    if (cause) {
        g_ptr_array_add(cause->evidence, finding_ref(finding));
        return;
    }
    if (finding->severity == SEVERITY_INFO)
        return;
    if (strcmp(finding->rule, RULE_NODE_ADDED) == 0) {
        g_ptr_array_add(newcomers, finding);
        return;
    }
    cause = add_cause(causes, finding);
    uint32_t port = cable_of(causes, finding);
    if (port == NO_INDEX)
        return;
    claim_cable(causes, cause, port);
    if (strcmp(finding->rule, RULE_LINK_DOWN) == 0) {
        cause->lost_at_us = causes->fabric->ports[port].lost_at_us;
        claim_host_if_off(causes, cause, port);
    }
}

struct place_in_line {
    struct finding *finding;
    int gravity;
    int64_t lost_at_us;
};

/* A host's oldest lost link comes first, so that the alert which it has already goes on. */
static int compare_places(const void *left, const void *right)
{
    const struct place_in_line *a = left, *b = right;
    if (a->gravity != b->gravity)
        return a->gravity - b->gravity;
    return (a->lost_at_us > b->lost_at_us) - (a->lost_at_us < b->lost_at_us);
}

static struct place_in_line place_of(const struct causes *causes, struct finding *finding)
{
    uint32_t port = cable_of(causes, finding);
    if (port == NO_INDEX || finding->severity == SEVERITY_INFO)
        return (struct place_in_line){finding, G_N_ELEMENTS(cable_rules)};
    return (struct place_in_line){finding,
                                  text_index(cable_rules, G_N_ELEMENTS(cable_rules), finding->rule),
                                  causes->fabric->ports[port].lost_at_us};
}

struct causes *causes_find(const struct snapshot *fabric, const GPtrArray *findings,
                           const GPtrArray *lingering)
{
    struct causes *causes = g_new(struct causes, 1);
    *causes = (struct causes){fabric, g_ptr_array_new_with_free_func(free_cause),
                              g_new0(struct cause *, fabric ? fabric->known_node_count + 1 : 1),
                              g_new0(struct cause *, fabric ? fabric->known_port_count + 1 : 1)};
    g_autoptr(GArray) line = g_array_new(FALSE, FALSE, sizeof(struct place_in_line));
    for (unsigned i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        struct place_in_line place = place_of(causes, finding);
        if (strcmp(finding->rule, RULE_SWITCH_DOWN) == 0)
            add_switch(causes, finding, false);
        else
            g_array_append_val(line, place);
    }
    for (unsigned i = 0; fabric && i < lingering->len; i++)
        add_switch(causes, lingering->pdata[i], true);
    g_array_sort(line, compare_places);
    g_autoptr(GPtrArray) newcomers = g_ptr_array_new();
    for (unsigned i = 0; i < line->len; i++)
        add_other(causes, g_array_index(line, struct place_in_line, i).finding, newcomers);
    add_newcomers(causes, newcomers);
    return causes;
}
