/*
 * A cable in the wrong place shows up several times in a survey: as itself, as the gap that it
 * left, and often as a second cable that it changed places with. Here these are put together.
 */
#include "checks/fattree/cables.h"

#include "checks/fattree/survey.h"
#include "checks/fattree/wording.h"
#include "model/chassis.h"
#include "model/text.h"

struct matching {
    const struct survey *survey;
    const struct graph *graph;
    GPtrArray *findings;
    GPtrArray *gaps_at;   /* by vertex: the gaps that a move could fill and that end there */
    GPtrArray *cables_at; /* by vertex: the misplaced cables that end there */
    bool *gap_done, *cable_done;
};

/* The cable stays in the port `kept`, and its other end goes to the switch `to`, filling `gap`. */
struct move {
    unsigned cable, gap;
    uint32_t kept, to;
};

static const struct {
    const char *rule, *complaint;
} kinds[] = {
    [WITHIN_RANK] = {FATTREE_SAME_RANK_LINK, "a switch of the same rank"},
    [LOOPBACK] = {FATTREE_INVALID_LINK, "a loopback"},
    [SKIPS_RANK] = {FATTREE_INVALID_LINK, "which is not on the next rank"},
    [BETWEEN_GROUPS] = {FATTREE_INVALID_LINK, "which is in another group"},
    [SURPLUS] = {FATTREE_MISSING_LINK, "one link too many between them, while another is missing"},
};

/* An empty list for each vertex. */
static GPtrArray *lists_new(const struct graph *graph)
{
    GPtrArray *lists = g_ptr_array_new_full(graph->count, (GDestroyNotify)g_array_unref);
    while (lists->len < graph->count)
        g_ptr_array_add(lists, list_new());
    return lists;
}

static GArray *list_of(const GPtrArray *lists, uint32_t vertex)
{
    return lists->pdata[vertex];
}

static const struct gap *gap_at(const struct matching *matching, unsigned index)
{
    return &g_array_index(matching->survey->gaps, struct gap, index);
}

static const struct misplaced *cable_at(const struct matching *matching, unsigned index)
{
    return &g_array_index(matching->survey->misplaced, struct misplaced, index);
}

static uint32_t far_port(const struct matching *matching, uint32_t port)
{
    return matching->graph->snapshot->ports[port].peer;
}

static uint32_t far_switch(const struct matching *matching, uint32_t port)
{
    return graph_vertex_at(matching->graph, far_port(matching, port));
}

/* Every move of one end of this cable that would fill a gap; those that keep the lower end first.
 */
static GArray *possible_moves(const struct matching *matching, unsigned cable)
{
    GArray *moves = g_array_new(FALSE, FALSE, sizeof(struct move));
    uint32_t near = cable_at(matching, cable)->port, ends[] = {near, far_port(matching, near)};
    for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
        uint32_t vertex = graph_vertex_at(matching->graph, ends[end]);
        FOR_LIST (index, list_of(matching->gaps_at, vertex)) {
            const struct gap *gap = gap_at(matching, index);
            struct move move = {cable, index, ends[end],
                                gap->lower == vertex ? gap->upper : gap->lower};
            if (!matching->gap_done[index])
                g_array_append_val(moves, move);
        }
    }
    return moves;
}

/* Finds the move of a second cable that would make `first` an exchange of two plugs. */
static bool find_counterpart(const struct matching *matching, const struct move *first,
                             struct move *second)
{
    FOR_LIST (cable, list_of(matching->cables_at, first->to)) {
        if (cable == first->cable || matching->cable_done[cable])
            continue;
        g_autoptr(GArray) moves = possible_moves(matching, cable);
        for (unsigned i = 0; i < moves->len; i++) {
            *second = g_array_index(moves, struct move, i);
            if (second->gap != first->gap && far_switch(matching, second->kept) == first->to &&
                second->to == far_switch(matching, first->kept))
                return true;
        }
    }
    return false;
}

static void append_move(GString *text, const struct matching *matching, const struct move *move)
{
    g_autofree char *kept = finding_port_text(matching->graph->snapshot, move->kept);
    g_string_append_printf(text, "move %s from %s to %s", kept,
                           graph_name(matching->graph, far_switch(matching, move->kept)),
                           graph_name(matching->graph, move->to));
}

/* Reports a cable with the moves that mend it: none, its own, or those of an exchange. */
static void report_cable(struct matching *matching, unsigned index, const struct move *moves,
                         unsigned move_count)
{
    const struct snapshot *snapshot = matching->graph->snapshot;
    const struct misplaced *cable = cable_at(matching, index);
    g_autofree char *near = finding_port_text(snapshot, cable->port);
    g_autofree char *far = finding_port_text(snapshot, far_port(matching, cable->port));
    g_autoptr(GString) fix = g_string_new(NULL);
    for (unsigned i = 0; i < move_count; i++) {
        g_string_append(fix, i ? ", and " : move_count > 1 ? "; two cables are swapped: " : ": ");
        append_move(fix, matching, &moves[i]);
        matching->gap_done[moves[i].gap] = matching->cable_done[moves[i].cable] = true;
    }
    struct finding *finding =
        findings_add(matching->findings, kinds[cable->kind].rule, SEVERITY_WARNING,
                     "%s is cabled to %s, %s%s", near, far, kinds[cable->kind].complaint, fix->str);
    finding_add_link(finding, snapshot, cable->port);
    if (move_count > 1)
        finding_add_link(finding, snapshot, cable_at(matching, moves[1].cable)->port);
    finding->identifying_subjects = finding->subjects->len;
    if (move_count == 1)
        wording_add_switch(finding, matching->graph, moves[0].to);
    matching->cable_done[index] = true;
}

static void match_exchange(struct matching *matching, unsigned cable)
{
    g_autoptr(GArray) moves = possible_moves(matching, cable);
    for (unsigned i = 0; i < moves->len; i++) {
        struct move pair[2] = {g_array_index(moves, struct move, i)};
        if (find_counterpart(matching, &pair[0], &pair[1])) {
            report_cable(matching, cable, pair, 2);
            return;
        }
    }
}

static void match_move(struct matching *matching, unsigned cable)
{
    g_autoptr(GArray) moves = possible_moves(matching, cable);
    if (moves->len)
        report_cable(matching, cable, (struct move *)(void *)moves->data, 1);
    else if (cable_at(matching, cable)->kind != SURPLUS)
        report_cable(matching, cable, NULL, 0);
}

static void append_lost(GString *text, const struct snapshot *snapshot, uint32_t port)
{
    g_autofree char *near = finding_port_text(snapshot, port);
    g_autofree char *far = finding_port_text(snapshot, snapshot->ports[port].lost_peer);
    g_string_append_printf(text, "; the link from %s to %s is down", near, far);
}

/* Describes together the gaps towards one upper, from `first` on. Returns how many there are. */
static unsigned append_lacking(GString *text, const struct matching *matching, const GArray *gaps,
                               unsigned first)
{
    const struct graph *graph = matching->graph;
    uint32_t upper = gap_at(matching, list_at(gaps, first))->upper;
    g_autoptr(GArray) ports = list_new();
    unsigned count = 0;
    for (; first + count < gaps->len; count++) {
        const struct gap *gap = gap_at(matching, list_at(gaps, first + count));
        if (gap->upper != upper)
            break;
        if (gap->free_port != NO_INDEX)
            list_add(ports, gap->free_port);
    }
    if (upper != NO_INDEX)
        g_string_append_printf(text, "; it lacks %u to %s%s", count, graph_name(graph, upper),
                               ports->len ? ", probably from " : "");
    for (unsigned i = 0; i < ports->len; i++) {
        g_autofree char *port = chassis_port_text(graph->snapshot, list_at(ports, i));
        g_string_append_printf(text, "%s%s", wording_separator(i, ports->len), port);
    }
    return count;
}

/* Among the gaps towards one upper, lost links come first. */
static void append_gaps(GString *text, const struct matching *matching, const GArray *gaps)
{
    for (unsigned i = 0; i < gaps->len;) {
        uint32_t lost_port = gap_at(matching, list_at(gaps, i))->lost_port;
        if (lost_port == NO_INDEX) {
            i += append_lacking(text, matching, gaps, i);
        } else {
            append_lost(text, matching->graph->snapshot, lost_port);
            i++;
        }
    }
}

/* One finding for all of a switch's gaps and surplus uplinks that no move explains. */
static void report_uplinks(const struct matching *matching, uint32_t lower, const GArray *gaps,
                           const GArray *surplus)
{
    const struct graph *graph = matching->graph;
    g_autoptr(GString) details = g_string_new(NULL);
    append_gaps(details, matching, gaps);
    FOR_LIST (port, surplus) {
        g_autofree char *near = finding_port_text(graph->snapshot, port);
        g_string_append_printf(details, "; the link from %s to %s is one too many", near,
                               graph_name(graph, far_switch(matching, port)));
    }
    /* Counted as it will be once the cables reported elsewhere are moved. */
    int expected = matching->survey->expected[lower];
    int count = expected - (int)gaps->len + (int)surplus->len;
    struct finding *finding =
        findings_add(matching->findings, FATTREE_UNEVEN_UPLINKS, SEVERITY_WARNING,
                     "%s has %d uplink%s, expected %d%s", graph_name(graph, lower), count,
                     text_plural(count), expected, details->str);
    wording_add_switch(finding, graph, lower);
    finding->identifying_subjects = 1;

    uint32_t named = NO_INDEX;
    FOR_LIST (index, gaps) {
        const struct gap *gap = gap_at(matching, index);
        if (gap->lost_port != NO_INDEX)
            finding_add_link(finding, graph->snapshot, gap->lost_port);
        else if (gap->upper != named)
            wording_add_switch(finding, graph, named = gap->upper);
    }
    FOR_LIST (port, surplus)
        finding_add_link(finding, graph->snapshot, port);
}

static void report_unmatched(const struct matching *matching)
{
    const struct graph *graph = matching->graph;
    g_autoptr(GPtrArray) gaps = lists_new(graph), surplus = lists_new(graph);
    for (unsigned gap = 0; gap < matching->survey->gaps->len; gap++)
        if (!matching->gap_done[gap])
            list_add(list_of(gaps, gap_at(matching, gap)->lower), gap);
    for (unsigned cable = 0; cable < matching->survey->misplaced->len; cable++) {
        uint32_t port = cable_at(matching, cable)->port;
        if (!matching->cable_done[cable])
            list_add(list_of(surplus, graph_vertex_at(graph, port)), port);
    }
    for (uint32_t vertex = 0; vertex < graph->count; vertex++)
        if (list_of(gaps, vertex)->len || list_of(surplus, vertex)->len)
            report_uplinks(matching, vertex, list_of(gaps, vertex), list_of(surplus, vertex));
}

static void index_by_switch(struct matching *matching)
{
    for (unsigned index = 0; index < matching->survey->gaps->len; index++) {
        /* A link that went down is still in its place. */
        const struct gap *gap = gap_at(matching, index);
        if (gap->upper != NO_INDEX && gap->lost_port == NO_INDEX) {
            list_add(list_of(matching->gaps_at, gap->lower), index);
            list_add(list_of(matching->gaps_at, gap->upper), index);
        }
    }
    for (unsigned index = 0; index < matching->survey->misplaced->len; index++) {
        uint32_t port = cable_at(matching, index)->port;
        list_add(list_of(matching->cables_at, graph_vertex_at(matching->graph, port)), index);
        list_add(list_of(matching->cables_at, far_switch(matching, port)), index);
    }
}

void cables_check(const struct layout *layout, GPtrArray *findings)
{
    const struct graph *graph = layout->graph;
    g_autoptr(Survey) survey = survey_new(layout, findings);
    unsigned cables = survey->misplaced->len;
    g_autofree bool *gap_done = g_new0(bool, survey->gaps->len + 1);
    g_autofree bool *cable_done = g_new0(bool, cables + 1);
    g_autoptr(GPtrArray) gaps_at = lists_new(graph), cables_at = lists_new(graph);
    struct matching matching = {survey, graph, findings, gaps_at, cables_at, gap_done, cable_done};
    index_by_switch(&matching);

    for (unsigned cable = 0; cable < cables; cable++)
        if (!cable_done[cable])
            match_exchange(&matching, cable);
    for (unsigned cable = 0; cable < cables; cable++)
        if (!cable_done[cable])
            match_move(&matching, cable);
    report_unmatched(&matching);
}
