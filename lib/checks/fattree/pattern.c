#include "checks/fattree/pattern.h"

#include "checks/fattree/tally.h"

/* So few departures from a pattern are faults, however small the group. */
enum { DEPARTURES_ALWAYS_FAULTS = 4 };

unsigned pattern_unknown_links(const struct graph *graph, uint32_t a, uint32_t b)
{
    /* A port that is up may face a silent host, so it counts only if the other switch has one. */
    const struct vertex *near = &graph->vertices[a], *far = &graph->vertices[b];
    return MAX(near->unread_ports, far->unread_ports) +
           MIN(near->unanswered_ports, far->unanswered_ports);
}

unsigned pattern_port_votes(const struct pattern *pattern, uint32_t upper, unsigned number)
{
    const struct graph *graph = pattern->tier->graph;
    unsigned votes = 0;
    FOR_PORTS (port, graph, upper) {
        uint32_t peer = graph->snapshot->ports[port].peer, far = graph_vertex_at(graph, peer);
        votes += far != NO_INDEX && tier_spans(pattern->tier, upper, far) &&
                 graph->snapshot->ports[peer].number == number;
    }
    return votes;
}

/* Takes each upper's most common number of links. Marks those to which a fuller lower has more. */
static void draw_wanted(struct pattern *pattern, GHashTable *members, GArray *exceeded)
{
    const struct graph *graph = pattern->tier->graph;
    FOR_LIST (upper, pattern->uppers) {
        struct tally links = {0};
        unsigned linked = 0, most_from_fuller = 0;
        FOR_EDGES (edge, graph, upper) {
            if (!edge->live || !g_hash_table_contains(members, GUINT_TO_POINTER(edge->to)))
                continue;
            linked++;
            tally_add(&links, edge->live, 1);
            if (pattern->uplinks[edge->to] > (int)pattern->usual_uplinks)
                most_from_fuller = MAX(most_from_fuller, edge->live);
        }
        tally_add(&links, 0, pattern->lowers->len - linked);
        pattern->wanted[upper] = links.mode;
        if (most_from_fuller > links.mode || !linked)
            list_add(exceeded, upper);
    }
}

static void sum_wanted(struct pattern *pattern, const GArray *exceeded)
{
    struct tally wanted = {0};
    FOR_LIST (upper, pattern->uppers)
        tally_add(&wanted, pattern->wanted[upper], pattern->wanted[upper] > 0);
    pattern->usual_links = wanted.mode;

    /* If most lowers lack a link to one upper, the few that have it are not the ones at fault. */
    FOR_LIST (upper, exceeded)
        if (pattern->wanted[upper] < (int)pattern->usual_links)
            pattern->wanted[upper] = UNJUDGED;

    pattern->is_uniform = true;
    FOR_LIST (upper, pattern->uppers) {
        if (pattern->wanted[upper] != UNJUDGED) {
            pattern->wanted_total += pattern->wanted[upper];
            pattern->is_uniform &= pattern->wanted[upper] == (int)pattern->usual_links;
        }
    }
}

/* How many links would have to be added or removed for this lower to follow the pattern. */
static unsigned departures(const struct pattern *pattern, uint32_t lower)
{
    const struct tier *tier = pattern->tier;
    int count = pattern->wanted_total;
    FOR_EDGES (edge, tier->graph, lower) {
        if (!tier_spans(tier, lower, edge->to) || tier->group_of[edge->to] != tier->group_of[lower])
            continue;
        int wanted = pattern->wanted[edge->to];
        if (wanted != UNJUDGED && !tier->graph->vertices[edge->to].node->absent_at_us)
            count += ABS(edge->live - wanted) - wanted;
    }
    return count;
}

void pattern_draw(struct pattern *pattern)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    struct tally uplinks = {0};
    FOR_LIST (lower, pattern->lowers) {
        g_hash_table_add(members, GUINT_TO_POINTER(lower));
        tally_add(&uplinks, pattern->uplinks[lower], 1);
    }
    pattern->usual_uplinks = uplinks.mode;

    g_autoptr(GArray) exceeded = list_new();
    draw_wanted(pattern, members, exceeded);
    sum_wanted(pattern, exceeded);

    unsigned followers = 0, total = 0, lowers = pattern->lowers->len;
    FOR_LIST (lower, pattern->lowers) {
        unsigned count = departures(pattern, lower);
        followers += !count;
        total += count;
    }
    /* Faults are scattered. A design that has no common pattern departs from one everywhere. */
    unsigned links = lowers * pattern->wanted_total;
    bool counts_differ = uplinks.times[uplinks.mode] < lowers;
    pattern->is_followed = (followers || (counts_differ && pattern->is_uniform)) &&
                           total <= MAX(DEPARTURES_ALWAYS_FAULTS, links / 4) &&
                           (5 * followers >= lowers || 10 * total <= links || total <= lowers);
}
