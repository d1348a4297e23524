#include "checks/routes/routes.h"

#include "checks/routes/balance.h"
#include "checks/routes/credit.h"
#include "checks/routes/faults.h"
#include "checks/subnet/fold.h"

static struct subject subject_of(const struct snapshot *fabric, uint32_t port)
{
    const struct node *node = snapshot_node_of(fabric, port);
    return (struct subject){node->guid, fabric->ports[port].number,
                            g_ref_string_acquire(node->name)};
}

static void clear_load(void *load)
{
    g_ref_string_release(((struct link_load *)load)->from.name);
    g_ref_string_release(((struct link_load *)load)->to.name);
}

static GArray *list_loads(const struct route_survey *survey)
{
    const struct snapshot *fabric = survey->fabric;
    GArray *loads = g_array_new(FALSE, FALSE, sizeof(struct link_load));
    g_array_set_clear_func(loads, clear_load);
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        if (!survey->tables[fabric->ports[port].node] || !survey_is_trunk(survey, port))
            continue;
        struct link_load load = {subject_of(fabric, port),
                                 subject_of(fabric, fabric->ports[port].peer),
                                 survey->routes[port]};
        g_array_append_val(loads, load);
    }
    return loads;
}

static void report_unknown(const struct route_survey *survey, const struct routes *routes,
                           GPtrArray *findings)
{
    const struct snapshot *fabric = survey->fabric;
    if (routes->tables_read == routes->switches && !routes->paths.unknown)
        return;
    struct finding *finding = findings_add(
        findings, RULE_ROUTE_UNKNOWN, SEVERITY_INFO,
        "the fate of %" PRIu64 " paths is unknown: they meet a table or a port that could not be "
        "read. %u of %u tables are missing",
        routes->paths.unknown, routes->switches - routes->tables_read, routes->switches);
    finding->identifying_subjects = 0;
    for (uint32_t node = 0; node < fabric->node_count; node++)
        if (fabric->nodes[node].type == NODE_SWITCH && !survey->tables[node] &&
            finding->subjects->len < FOLD_MAX_SUBJECTS)
            finding_add_node(finding, fabric, node);
}

struct routes *routes_analyse(const struct snapshot *fabric, const struct tables *tables,
                              const bool *steady_lids)
{
    int64_t start_us = g_get_monotonic_time();
    struct route_survey survey;
    survey_run(&survey, fabric, tables, steady_lids);
    struct routes *routes = g_atomic_rc_box_new(struct routes);
    *routes = (struct routes){
        .hosts = survey.hosts,
        .paths = survey.paths,
        .paths_by_hops = g_array_ref(survey.paths_by_hops),
        .loads = list_loads(&survey),
        .findings = findings_new(),
    };
    for (uint32_t node = 0; node < fabric->node_count; node++) {
        routes->switches += fabric->nodes[node].type == NODE_SWITCH;
        routes->tables_read += survey.tables[node] != NULL;
    }

    g_autoptr(Fattree) tree = fattree_analyse(fabric, &(struct fattree_options){0}, NULL, NULL);
    faults_report(&survey, routes->findings);
    credit_check(&survey, tree->rank_count > 0, routes->findings);
    balance_check(&survey, tree, routes->findings);
    report_unknown(&survey, routes, routes->findings);
    survey_clear(&survey);
    routes->analysis_seconds = (g_get_monotonic_time() - start_us) / 1e6;
    return routes;
}

struct load_range routes_load_range(const struct routes *routes)
{
    struct load_range range = {0};
    for (unsigned i = 0; i < routes->loads->len; i++) {
        uint32_t count = g_array_index(routes->loads, struct link_load, i).routes;
        range.minimum = i ? MIN(range.minimum, count) : count;
        range.maximum = MAX(range.maximum, count);
        range.mean += (double)count / routes->loads->len;
    }
    return range;
}

bool routes_are_stale(const struct routes *routes, const GPtrArray *settled)
{
    for (unsigned i = 0; routes->paths.at_dead_ports && i < settled->len; i++) {
        const struct finding *finding = settled->pdata[i];
        if (finding->severity > SEVERITY_INFO && g_str_equal(finding->rule, RULE_ROUTE_UNREACHABLE))
            return true;
    }
    return false;
}

struct routes *routes_ref(const struct routes *routes)
{
    return g_atomic_rc_box_acquire((struct routes *)routes);
}

static void clear(void *pointer)
{
    struct routes *routes = pointer;
    g_array_unref(routes->paths_by_hops);
    g_array_unref(routes->loads);
    g_ptr_array_unref(routes->findings);
}

void routes_unref(struct routes *routes)
{
    if (routes)
        g_atomic_rc_box_release_full(routes, clear);
}
