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

unsigned pattern_port_votes(const struct pattern *pattern, uint32_t vertex, unsigned number)
{
    const struct graph *graph = pattern->tier->graph;
    unsigned votes = 0;
    FOR_PORTS (port, graph, vertex) {
        uint32_t peer = graph->snapshot->ports[port].peer, far = graph_vertex_at(graph, peer);
        votes += far != NO_INDEX && tier_spans(pattern->tier, vertex, far) &&
                 graph->snapshot->ports[peer].number == number;
    }
    return votes;
}

static unsigned usual_bundle(const struct pattern *pattern)
{
    if (pattern->usual_uplinks && pattern->usual_uplinks % pattern->uppers->len == 0)
        return pattern->usual_uplinks / pattern->uppers->len;
    struct tally bundles = {0};
    FOR_LIST (lower, pattern->lowers)
        FOR_EDGES (edge, pattern->tier->graph, lower)
            if (edge->live && tier_spans(pattern->tier, lower, edge->to))
                tally_add(&bundles, edge->live, 1);
    return bundles.mode;
}

/* The most common number of links from a lower to this upper, or UNJUDGED. */
static int draw_wanted(const struct pattern *pattern, GHashTable *lowers, uint32_t upper)
{
    struct tally links = {0};
    unsigned linked = 0, total = 0, most_from_fuller = 0, usual = pattern->usual_links;
    FOR_EDGES (edge, pattern->tier->graph, upper) {
        if (!edge->live || !g_hash_table_contains(lowers, GUINT_TO_POINTER(edge->to)))
            continue;
        linked++;
        total += edge->live;
        tally_add(&links, edge->live, 1);
        if (pattern->uplinks[edge->to] > (int)pattern->usual_uplinks)
            most_from_fuller = MAX(most_from_fuller, edge->live);
    }
    tally_add(&links, 0, pattern->lowers->len - linked);
    if (links.times[usual] == links.times[links.mode] || total == usual * pattern->lowers->len)
        return usual;
    /* If most lowers lack a link to it, the few that have one are not the ones at fault. */
    if (links.mode < usual && (most_from_fuller > links.mode || !linked))
        return UNJUDGED;
    return links.mode;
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

/* Faults are few and scattered. A design that has no common pattern departs from one everywhere. */
static bool is_followed(const struct pattern *pattern, bool counts_differ)
{
    unsigned unwanted = 0;
    FOR_LIST (upper, pattern->uppers)
        unwanted += pattern->wanted[upper] < 1;
    if (2 * unwanted > pattern->uppers->len)
        return false;

    unsigned followers = 0, total = 0, lowers = pattern->lowers->len;
    FOR_LIST (lower, pattern->lowers) {
        unsigned count = departures(pattern, lower);
        followers += !count;
        total += count;
    }
    unsigned links = lowers * pattern->wanted_total;
    bool is_plausible =
        followers ||
        (pattern->is_uniform && (counts_differ || pattern->wanted_total == pattern->usual_uplinks));
    return is_plausible && total <= MAX(DEPARTURES_ALWAYS_FAULTS, links / 4) &&
           (5 * followers >= lowers || 10 * total <= links ||
            total <= MAX(DEPARTURES_ALWAYS_FAULTS, lowers));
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

    pattern->usual_links = usual_bundle(pattern);
    pattern->is_uniform = true;
    FOR_LIST (upper, pattern->uppers) {
        int wanted = pattern->wanted[upper] = draw_wanted(pattern, members, upper);
        if (wanted != UNJUDGED) {
            pattern->wanted_total += wanted;
            pattern->is_uniform &= wanted == (int)pattern->usual_links;
        }
    }
    pattern->is_followed = is_followed(pattern, uplinks.times[uplinks.mode] < pattern->lowers->len);
}
