#include "checks/usage/job.h"

#include "checks/health/links.h"
#include "model/host.h"
#include "model/text.h"

#include <math.h>
#include <string.h>

/* Above this share, an uplink is likely to have been shared by flows that wanted more. */
static const double CROWDED_SHARE = 0.8;
/* Smaller shares are noise, and go unmentioned. */
static const double NOTABLE_SHARE = 0.01;

/* The switch at the far end of a port's link, up or lost; or NO_INDEX. */
static uint32_t far_switch(const struct snapshot *snapshot, uint32_t port)
{
    uint32_t far = port_far_end(&snapshot->ports[port]);
    return far != NO_INDEX && snapshot_node_of(snapshot, far)->type == NODE_SWITCH
               ? snapshot->ports[far].node
               : NO_INDEX;
}

struct search {
    struct job *job;
    uint32_t *far_switches;        /* by port */
    bool *is_listed;               /* by port */
    bool *is_leaf, *leads_to_leaf; /* by node */
    uint32_t *distance, *order;    /* likewise; from one leaf, and nearest first */
};

static void list_link(struct search *search, uint32_t port, bool is_access)
{
    uint32_t far = port_far_end(&search->job->snapshot->ports[port]);
    if (far == NO_INDEX || search->is_listed[port])
        return;
    search->is_listed[port] = search->is_listed[far] = true;
    g_array_append_vals(search->job->links, &(struct job_link){port, is_access}, 1);
}

static void add_adapter(struct search *search, const struct node *adapter)
{
    for (uint32_t port = adapter->first_port; port < node_end_port(adapter); port++) {
        uint32_t leaf = search->far_switches[port];
        list_link(search, port, true);
        if (leaf == NO_INDEX || search->is_leaf[leaf])
            continue;
        search->is_leaf[leaf] = true;
        g_array_append_vals(search->job->leaves, &(struct job_leaf){leaf}, 1);
    }
}

static void add_hosts(struct search *search, const GPtrArray *names)
{
    struct job *job = search->job;
    g_autoptr(Hosts) hosts = hosts_new(job->snapshot);
    for (unsigned i = 0; i < names->len; i++) {
        const GArray *adapters = hosts_find(hosts, names->pdata[i]);
        if (!adapters)
            g_ptr_array_add(job->unknown_hosts, names->pdata[i]);
        for (unsigned k = 0; adapters && k < adapters->len; k++)
            add_adapter(search, &job->snapshot->nodes[g_array_index(adapters, uint32_t, k)]);
    }
    job->hosts = names->len - job->unknown_hosts->len;
}

/* Returns how many switches can be reached. */
static uint32_t measure_from(struct search *search, uint32_t leaf)
{
    const struct snapshot *snapshot = search->job->snapshot;
    uint32_t reached = 0;
    memset(search->distance, 0xff, snapshot->known_node_count * sizeof *search->distance);
    search->distance[leaf] = 0;
    search->order[reached++] = leaf;
    for (uint32_t i = 0; i < reached; i++) {
        const struct node *node = &snapshot->nodes[search->order[i]];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t next = search->far_switches[port];
            if (next != NO_INDEX && search->distance[next] == NO_INDEX) {
                search->distance[next] = search->distance[search->order[i]] + 1;
                search->order[reached++] = next;
            }
        }
    }
    return reached;
}

/* Going back from the farthest switch, a link counts if it leads away towards another leaf. */
static void add_paths_from(struct search *search, uint32_t leaf)
{
    const struct snapshot *snapshot = search->job->snapshot;
    for (uint32_t i = measure_from(search, leaf); i--;) {
        uint32_t index = search->order[i];
        const struct node *node = &snapshot->nodes[index];
        search->leads_to_leaf[index] = search->is_leaf[index];
        for (uint32_t port = node->first_port; port < node_end_port(node); port++) {
            uint32_t next = search->far_switches[port];
            if (next == NO_INDEX || search->distance[next] != search->distance[index] + 1 ||
                !search->leads_to_leaf[next])
                continue;
            search->leads_to_leaf[index] = true;
            list_link(search, search->is_leaf[next] ? port_far_end(&snapshot->ports[port]) : port,
                      false);
        }
    }
}

struct job *job_new(const struct snapshot *snapshot, const GPtrArray *host_names)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){snapshot, g_ptr_array_new(), 0,
                        g_array_new(FALSE, FALSE, sizeof(struct job_link)),
                        g_array_new(FALSE, FALSE, sizeof(struct job_leaf))};
    uint32_t nodes = snapshot->known_node_count + 1;
    g_autofree bool *is_listed = g_new0(bool, snapshot->known_port_count + 1);
    g_autofree bool *is_leaf = g_new0(bool, nodes), *leads_to_leaf = g_new0(bool, nodes);
    g_autofree uint32_t *distance = g_new(uint32_t, nodes), *order = g_new(uint32_t, nodes);
    g_autofree uint32_t *far_switches = g_new0(uint32_t, snapshot->known_port_count + 1);
    for (uint32_t port = 0; port < snapshot->known_port_count; port++)
        far_switches[port] = far_switch(snapshot, port);
    struct search search = {job, far_switches, is_listed, is_leaf, leads_to_leaf, distance, order};
    add_hosts(&search, host_names);
    for (unsigned i = 0; i < job->leaves->len; i++)
        add_paths_from(&search, g_array_index(job->leaves, struct job_leaf, i).node);
    return job;
}

void job_free(struct job *job)
{
    g_ptr_array_unref(job->unknown_hosts);
    g_array_unref(job->links);
    g_array_unref(job->leaves);
    g_free(job);
}

static double lost_share(const struct snapshot *snapshot, uint32_t port, double capacity)
{
    struct rate active = snapshot_link_rate(snapshot, port), best = links_full_rate(snapshot, port);
    double gbps = isnan(capacity) ? rate_gbps(active) : capacity * 8 / 1e9;
    if (gbps <= 0 || rate_gbps(best) <= 0)
        return NAN;
    unsigned dropped = links_lanes_down(snapshot, port);
    return CLAMP(1 - gbps / rate_gbps(best) + (double)dropped / best.lanes, 0, 1);
}

/* A host that fills its own link is not held back by the fabric. */
static double crowding(const struct job_link *link)
{
    return link->is_access ? NAN : usage_share(&link->usage) - CROWDED_SHARE;
}

static double score_link(const struct job_link *link, double seconds)
{
    const struct usage *usage = &link->usage;
    /* One fall of a link can end a job; errors cost only retransmissions. */
    double falls = usage->flaps > 0 ? 0.5 + usage->flaps / 10 : NAN;
    double down = usage->down_seconds > 0 ? usage->down_seconds / seconds : NAN;
    double lost = link->lost_share >= NOTABLE_SHARE ? link->lost_share : NAN;
    double errors = log10(1 + usage->errors) / 10;
    double worst =
        fmax(fmax(fmax(falls, down), fmax(lost, errors)), fmax(usage->congestion, crowding(link)));
    return 100 * CLAMP(worst, 0, 1);
}

/* The unknown come before the sound, since they may hide anything. */
static int compare_scores(double a, const struct usage *a_usage, double b,
                          const struct usage *b_usage)
{
    a = isnan(a) ? JOB_SUSPECT_SCORE / 2 : a;
    b = isnan(b) ? JOB_SUSPECT_SCORE / 2 : b;
    if (a == b) {
        a = fmax(usage_share(a_usage), -1);
        b = fmax(usage_share(b_usage), -1);
    }
    return (a < b) - (a > b);
}

static int compare_links(const void *left, const void *right)
{
    const struct job_link *a = left, *b = right;
    return compare_scores(a->score, &a->usage, b->score, &b->usage);
}

static int compare_leaves(const void *left, const void *right)
{
    const struct job_leaf *a = left, *b = right;
    return compare_scores(a->score, &a->sum.total, b->score, &b->sum.total);
}

static void add_to_leaf(struct job_leaf *leaf, const struct job_link *link, struct usage usage)
{
    usage_sum_add(&leaf->sum, &usage);
    leaf->access_links += link->is_access;
    leaf->suspect_links += link->score >= JOB_SUSPECT_SCORE;
    leaf->score = fmax(leaf->score, link->score);
}

void job_rank(struct job *job, const struct usage *usages, double seconds)
{
    const struct snapshot *snapshot = job->snapshot;
    g_autofree struct job_leaf **leaf_at =
        g_new0(struct job_leaf *, snapshot->known_node_count + 1);
    for (unsigned i = 0; i < job->leaves->len; i++) {
        struct job_leaf *leaf = &g_array_index(job->leaves, struct job_leaf, i);
        *leaf = (struct job_leaf){leaf->node, .sum = usage_sum_new(), .score = NAN};
        leaf_at[leaf->node] = leaf;
    }
    for (unsigned i = 0; i < job->links->len; i++) {
        struct job_link *link = &g_array_index(job->links, struct job_link, i);
        link->usage = usage_of_link(snapshot, usages, link->port);
        link->lost_share = lost_share(snapshot, link->port, link->usage.capacity);
        link->score = score_link(link, seconds);
        const uint32_t ends[] = {link->port, port_far_end(&snapshot->ports[link->port])};
        for (size_t end = 0; end < G_N_ELEMENTS(ends); end++)
            if (leaf_at[snapshot->ports[ends[end]].node])
                add_to_leaf(leaf_at[snapshot->ports[ends[end]].node], link,
                            usage_of_link(snapshot, usages, ends[end]));
    }
    g_array_sort(job->links, compare_links);
    g_array_sort(job->leaves, compare_leaves);
}

char *job_explain(const struct job_link *link)
{
    const struct usage *usage = &link->usage;
    GString *text = g_string_new(NULL);
    if (usage->flaps > 0)
        g_string_append_printf(text, "; went down %.0f time%s", usage->flaps,
                               text_plural(usage->flaps));
    if (usage->down_seconds > 0)
        g_string_append_printf(text, "; down for %.0f s", ceil(usage->down_seconds));
    if (link->lost_share >= NOTABLE_SHARE)
        g_string_append_printf(text, "; ran %.0f%% below its rate", 100 * link->lost_share);
    if (usage->errors > 0)
        g_string_append_printf(text, "; %.0f error%s", usage->errors,
                               text_plural(fmin(usage->errors, 2)));
    if (usage->congestion >= NOTABLE_SHARE)
        g_string_append_printf(text, "; waited about %.0f%% of the time", 100 * usage->congestion);
    if (crowding(link) >= NOTABLE_SHARE)
        g_string_append_printf(text, "; %.0f%% full", 100 * usage_share(usage));
    if (usage->incomplete)
        g_string_append(text, "; not all of its counters could be read");
    return g_string_free(g_string_erase(text, 0, MIN(text->len, 2)), FALSE);
}
