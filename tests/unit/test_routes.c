/* The analysis, which works per destination, against following every pair on random fabrics. */
#include "checks/routes/routes.h"
#include "checks/routes/trace.h"
#include "sim/routing.h"

#include <string.h>

enum { CASES = 300, RADIX = 6, MAX_SWITCHES = 9, MAX_PORTS = MAX_SWITCHES * (2 * RADIX + 1) };

/* Returns NO_INDEX if the port that was drawn is taken. */
static uint32_t draw_port(const struct snapshot *fabric, GRand *random, uint32_t node)
{
    uint32_t port = node_port(&fabric->nodes[node], g_rand_int_range(random, 1, RADIX + 1));
    return fabric->ports[port].peer == NO_INDEX ? port : NO_INDEX;
}

static struct snapshot *random_fabric(GRand *random)
{
    struct snapshot *fabric = snapshot_new();
    int switches = g_rand_int_range(random, 2, MAX_SWITCHES + 1);
    for (int i = 0; i < switches; i++)
        snapshot_add_node(fabric, i + 1, NODE_SWITCH, RADIX);
    for (int i = 0; i < switches * 5; i++) {
        uint32_t near = draw_port(fabric, random, i % switches);
        uint32_t far = draw_port(fabric, random, g_rand_int_range(random, 0, switches));
        if (near != NO_INDEX && i % 3 == 0) {
            uint32_t host = snapshot_add_node(fabric, 100 + i, NODE_ADAPTER, 1);
            far = fabric->nodes[host].first_port;
            fabric->ports[far].lid = 64 + 2 * i;
            fabric->ports[far].lmc = g_rand_int_range(random, 0, 2);
        }
        if (near != NO_INDEX && far != NO_INDEX && near != far)
            snapshot_connect(fabric, near, far);
    }
    snapshot_seal(fabric, 0);
    return fabric;
}

/* The simulator's routes, and then up to `damage` wrong entries a switch, lost tables and cables.
 */
static struct tables *random_tables(struct sim *sim, GRand *random, int damage)
{
    struct tables *tables = tables_new();
    sim->conditions.manager_stalled = true;
    for (uint32_t node = 0; node < sim->fabric->node_count; node++) {
        if (sim->fabric->nodes[node].type != NODE_SWITCH)
            continue;
        const struct forwarding_table *sound = sim_routing_table(sim, node);
        struct forwarding_table *table = forwarding_table_new(0, TABLE_LID_COUNT, sound->size);
        memcpy(table->exits, sound->exits, sound->size);
        for (int i = 0; i < damage; i++)
            table->exits[g_rand_int_range(random, 0, table->size)] =
                g_rand_int_range(random, 0, RADIX + 2);
        if (damage && g_rand_int_range(random, 0, 20) == 0)
            forwarding_table_unref(table);
        else
            tables_add(tables, sim->fabric->nodes[node].guid, table, NULL);
        if (damage && g_rand_int_range(random, 0, 10) == 0)
            sim_unplug(sim, node_port(&sim->fabric->nodes[node], 1));
    }
    return tables;
}

struct oracle {
    struct path_counts paths;
    uint64_t hops, loops;
    bool carries[MAX_PORTS][256]; /* by port and LID */
    bool waits[MAX_PORTS][MAX_PORTS];
};

static void follow_pair(struct oracle *oracle, const struct snapshot *fabric,
                        const struct tables *tables, uint32_t from, struct trace_end to)
{
    struct trace trace = trace_follow(fabric, tables, (struct trace_end){from}, to);
    const uint32_t *exits = (const uint32_t *)trace.exits->data;
    oracle->paths.delivered += trace.fate == FATE_DELIVERED;
    oracle->paths.unknown += trace.fate == FATE_UNKNOWN;
    oracle->paths.broken += trace.fate > FATE_UNKNOWN;
    oracle->paths.at_dead_ports += trace.fate == FATE_DEAD_PORT;
    oracle->loops += trace.fate == FATE_LOOP;
    oracle->hops += trace.fate == FATE_DELIVERED ? trace.exits->len : 0;
    for (unsigned i = 1; trace.fate != FATE_LOOP && i < trace.exits->len; i++) {
        oracle->carries[exits[i]][to.lid] = true;
        oracle->waits[exits[i - 1]][exits[i]] = true;
    }
    trace_clear(&trace);
}

static bool is_host(const struct snapshot *fabric, uint32_t port)
{
    return snapshot_is_host_port(fabric, port) && fabric->ports[port].peer != NO_INDEX;
}

static void follow_pairs(struct oracle *oracle, const struct snapshot *fabric,
                         const struct tables *tables)
{
    for (uint32_t from = 0; from < fabric->port_count; from++)
        for (uint32_t to = 0; is_host(fabric, from) && to < fabric->port_count; to++)
            for (unsigned lid = fabric->ports[to].lid;
                 to != from && is_host(fabric, to) && port_owns_lid(&fabric->ports[to], lid); lid++)
                follow_pair(oracle, fabric, tables, from, (struct trace_end){to, lid});
}

/* By transitive closure, which it leaves in `waits`. */
static bool has_cycle(struct oracle *oracle, uint32_t ports)
{
    bool found = false;
    for (uint32_t via = 0; via < ports; via++)
        for (uint32_t a = 0; a < ports; a++)
            for (uint32_t b = 0; oracle->waits[a][via] && b < ports; b++)
                oracle->waits[a][b] |= oracle->waits[via][b];
    for (uint32_t port = 0; port < ports; port++)
        found |= oracle->waits[port][port];
    return found;
}

static uint32_t port_of(const struct snapshot *fabric, const struct subject *subject)
{
    return snapshot_find_port(fabric, (struct port_key){subject->guid, subject->port});
}

static const struct finding *find(const struct routes *routes, const char *rule,
                                  enum severity at_least)
{
    for (unsigned i = 0; i < routes->findings->len; i++) {
        const struct finding *finding = routes->findings->pdata[i];
        if (strcmp(finding->rule, rule) == 0 && finding->severity >= at_least)
            return finding;
    }
    return NULL;
}

static void assert_same_counts(const struct routes *routes, const struct oracle *oracle,
                               const struct snapshot *fabric)
{
    g_assert_cmpmem(&routes->paths, sizeof routes->paths, &oracle->paths, sizeof oracle->paths);
    uint64_t hops = 0;
    for (unsigned i = 0; i < routes->paths_by_hops->len; i++)
        hops += i * g_array_index(routes->paths_by_hops, uint64_t, i);
    g_assert_cmpuint(hops, ==, oracle->hops);
    for (unsigned i = 0; i < routes->loads->len; i++) {
        const struct link_load *load = &g_array_index(routes->loads, struct link_load, i);
        unsigned carried = 0;
        for (size_t lid = 0; lid < G_N_ELEMENTS(oracle->carries[0]); lid++)
            carried += oracle->carries[port_of(fabric, &load->from)][lid];
        g_assert_cmpuint(load->routes, ==, carried);
    }
}

/* Returns whether there is one. */
static bool assert_same_credit_loop(const struct routes *routes, struct oracle *oracle,
                                    const struct snapshot *fabric)
{
    const struct finding *finding = find(routes, RULE_ROUTE_CREDIT_LOOP, SEVERITY_INFO);
    for (unsigned i = 0; finding && i < finding->subjects->len; i++) {
        const struct subject *cycle = (const struct subject *)finding->subjects->data;
        g_assert_true(oracle->waits[port_of(fabric, &cycle[i])]
                                   [port_of(fabric, &cycle[(i + 1) % finding->subjects->len])]);
    }
    g_assert_cmpint(has_cycle(oracle, fabric->port_count), ==, finding != NULL);
    return finding;
}

static void test_against_every_pair(void)
{
    unsigned with_credit_loop = 0, with_loop = 0;
    for (unsigned seed = 0; seed < CASES; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Snapshot) cabling = random_fabric(random);
        struct sim *sim = sim_new(cabling, NULL, seed);
        g_autoptr(Tables) tables = random_tables(sim, random, seed % 3 * 20);
        snapshot_seal(sim->fabric, 0);
        g_autoptr(Routes) routes = routes_analyse(sim->fabric, tables, NULL);
        g_autofree struct oracle *oracle = g_new0(struct oracle, 1);
        follow_pairs(oracle, sim->fabric, tables);

        assert_same_counts(routes, oracle, sim->fabric);
        g_assert_cmpint(oracle->paths.broken > oracle->loops, ==,
                        find(routes, RULE_ROUTE_UNREACHABLE, SEVERITY_WARNING) != NULL);
        g_assert_true(!oracle->loops || find(routes, RULE_ROUTE_LOOP, SEVERITY_WARNING));
        with_loop += oracle->loops > 0;
        with_credit_loop += assert_same_credit_loop(routes, oracle, sim->fabric);
        mad_transport_free(&sim->transport);
    }
    g_assert_cmpuint(with_loop, >, 10);
    g_assert_cmpuint(with_credit_loop, >, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/routes/against-every-pair", test_against_every_pair);
    return g_test_run();
}
