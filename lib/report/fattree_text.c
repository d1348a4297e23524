#include "report/fattree_text.h"

#include "checks/fattree/tally.h"
#include "model/chassis.h"
#include "model/text.h"

#include <math.h>
#include <string.h>

enum direction { UPLINKS, DOWNLINKS };

/* ibdiagnet calls uneven hosts and shared FLIDs warnings, and faults in the cabling errors. */
static char mark_of(const struct finding *finding)
{
    if (finding->severity == SEVERITY_INFO)
        return strcmp(finding->rule, FATTREE_UNEVEN_DOWNLINKS) == 0 ? 'W' : 'I';
    return strcmp(finding->rule, FATTREE_FLID) == 0 ? 'W' : 'E';
}

static bool is_about_host_counts(const struct finding *finding)
{
    return finding->severity == SEVERITY_INFO && mark_of(finding) == 'W';
}

static void append_structure(GString *text, const struct fattree *tree)
{
    g_string_append_printf(text,
                           "-I- Fat-Tree topology detection finished successfully\n\n"
                           "-I- %u level Fat-Tree was discovered:\n",
                           tree->rank_count);
    for (unsigned rank = 0; rank < tree->rank_count; rank++) {
        g_autoptr(GArray) switches = fattree_list_rank(tree, rank);
        g_string_append_printf(text, "         rank: %u%s #switches: %u\n", rank,
                               rank ? "" : "(Roots)", switches->len);
    }
    g_autoptr(GArray) outside = fattree_list_rank(tree, FATTREE_NO_RANK);
    if (outside->len)
        g_string_append_printf(text, "         outside the tree, not checked #switches: %u\n",
                               outside->len);
    for (unsigned i = 0; i < tree->chassis->len; i++) {
        const struct chassis *chassis = tree->chassis->pdata[i];
        g_string_append_printf(text, "-I- Director %s: %u chip%s\n", chassis->name,
                               chassis->chips->len, text_plural(chassis->chips->len));
    }
    g_string_append(text, "\n-I- Fat-Tree topology validation finished successfully\n");
}

static void append_bandwidth(GString *text, const struct fattree *tree)
{
    g_string_append(text, "-I- Calculated Fat-Tree bisectional bandwidth: ");
    if (!isnan(tree->bisection_gbps))
        g_string_append_printf(text, "%.2f [Gb/s]\n", tree->bisection_gbps);
    else
        g_string_append(text, tree->rank_count > 1 ? "unknown, since a link has no known rate\n"
                                                   : "none, with one level\n");
    if (tree->worst)
        g_string_append_printf(text, "-I- Worst bandwidth per host: %.2f [Gb/s], on %s\n",
                               tree->worst->host_gbps, tree->worst->name);
}

char *fattree_text_summary(const struct fattree *tree, bool has_dump)
{
    const GPtrArray *findings = fattree_findings(tree);
    GString *text = g_string_new("Fat-Tree Topology Validation\n");
    if (tree->simulated)
        g_string_append(text, "-I- The fabric is simulated\n");
    if (tree->unknown_ports)
        g_string_append_printf(
            text, "-W- Not checked: %u switch port%s with no answer from or through %s\n",
            tree->unknown_ports, text_plural(tree->unknown_ports),
            tree->unknown_ports == 1 ? "it" : "them");
    if (tree->rank_count)
        append_structure(text, tree);
    if (has_dump && findings->len)
        g_string_append(text, "-E- For more errors see the dump file: " FATTREE_DUMP_FILE "\n");
    if (tree->rank_count)
        append_bandwidth(text, tree);
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        g_string_append_printf(text, "%s-%c- %s [%s %s]\n", i ? "" : "\n", mark_of(finding),
                               finding->message, severity_names[finding->severity], finding->rule);
    }
    return g_string_free(text, FALSE);
}

static char *group_title(const struct fattree *tree, const struct fattree_group *group)
{
    if (fattree_is_neighborhood(tree, group))
        return g_strdup_printf("Neighborhood %u", group->number);
    return g_strdup_printf("Connectivity group %u on ranks (%u, %u)", group->number, group->rank,
                           group->rank + 1);
}

/* A spine's own hosts are no part of its group. */
static unsigned count_links(const struct fattree_switch *each, enum direction direction,
                            bool with_hosts)
{
    return direction == UPLINKS ? each->uplinks : each->downlinks - (with_hosts ? 0 : each->hosts);
}

static void append_counts(GString *text, const struct fattree *tree,
                          const struct fattree_group *group, const GArray *members,
                          enum direction direction)
{
    bool are_lines = members == group->lowers;
    const char *who = are_lines ? "lines" : "spines";
    const char *what = direction == UPLINKS ? "uplinks" : "downlinks";
    g_autofree char *title = group_title(tree, group);
    struct tally tally = {0};
    for (unsigned i = 0; i < members->len; i++)
        tally_add(&tally, count_links(fattree_switch_in(tree, members, i), direction, are_lines),
                  1);
    if (tally.times[tally.mode] == members->len) {
        g_string_append_printf(text, "-I- %s: all %s have the same number of %s: %u\n", title, who,
                               what, tally.mode);
        return;
    }
    g_string_append_printf(text, "-W- %s: %s with different number of %s (expected %2u %s)\n",
                           title, who, what, tally.mode, what);
    for (unsigned count = 0; count <= NODE_MAX_PORTS; count++) {
        if (count == tally.mode || !tally.times[count])
            continue;
        g_string_append_printf(text, "        %2u %s:", count, what);
        for (unsigned i = 0; i < members->len; i++)
            if (count_links(fattree_switch_in(tree, members, i), direction, are_lines) == count)
                g_string_append_printf(text, " %s", fattree_switch_in(tree, members, i)->name);
        g_string_append_c(text, '\n');
    }
}

static void append_issues(GString *text, const struct fattree *tree)
{
    for (unsigned i = 0; i < tree->groups->len; i++) {
        const struct fattree_group *group = tree->groups->pdata[i];
        append_counts(text, tree, group, group->uppers, DOWNLINKS);
        append_counts(text, tree, group, group->lowers, UPLINKS);
        if (fattree_is_neighborhood(tree, group))
            append_counts(text, tree, group, group->lowers, DOWNLINKS);
    }
    const GPtrArray *findings = fattree_findings(tree);
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (!is_about_host_counts(finding))
            g_string_append_printf(text, "-%c- %s\n", mark_of(finding), finding->message);
    }
}

static void append_names(GString *text, const struct fattree *tree, const GArray *switches,
                         int indent)
{
    for (unsigned i = 0; i < switches->len; i++)
        g_string_append_printf(text, "%*s%s\n", indent, "",
                               fattree_switch_in(tree, switches, i)->name);
}

static void append_ranks(GString *text, const struct fattree *tree)
{
    for (unsigned rank = 0; rank < tree->rank_count; rank++) {
        g_autoptr(GArray) switches = fattree_list_rank(tree, rank);
        const char *role = rank == 0 ? "(Roots)" : rank + 1 == tree->rank_count ? "(Leaves)" : "";
        g_string_append_printf(text, "\nrank: %u %ssize: %u\n", rank, role, switches->len);
        append_names(text, tree, switches, 8);
    }
    g_autoptr(GArray) outside = fattree_list_rank(tree, FATTREE_NO_RANK);
    if (tree->rank_count && outside->len) {
        g_string_append_printf(text, "\noutside the tree: %u\n", outside->len);
        append_names(text, tree, outside, 8);
    }
}

static unsigned count_groups(const struct fattree *tree, unsigned rank)
{
    unsigned count = 0;
    for (unsigned i = 0; i < tree->groups->len; i++)
        count += ((const struct fattree_group *)tree->groups->pdata[i])->rank == rank;
    return count;
}

static void append_group(GString *text, const struct fattree *tree,
                         const struct fattree_group *group)
{
    const char *kind = fattree_is_neighborhood(tree, group) ? "neighborhood" : "connectivity group";
    if (group->number == 0)
        g_string_append_printf(text, "\non ranks (%u, %u) -- %ss: %u\n", group->rank,
                               group->rank + 1, kind, count_groups(tree, group->rank));
    g_string_append_printf(text, "        %s: %u\n", kind, group->number);
    g_string_append_printf(text, "                spines: %u switches\n", group->uppers->len);
    append_names(text, tree, group->uppers, 24);
    g_string_append_printf(text, "                lines: %u switches\n", group->lowers->len);
    append_names(text, tree, group->lowers, 24);
}

static void append_ratio(GString *text, const char *name, int indent, double ratio)
{
    if (!isnan(ratio))
        g_string_append_printf(text, "%*s%s: %.2f:1\n", indent, "", name, ratio);
}

static void append_oversubscription(GString *text, const struct fattree *tree)
{
    if (tree->groups->len)
        g_string_append(text, "\noversubscription\n");
    for (unsigned i = 0; i < tree->groups->len; i++) {
        const struct fattree_group *group = tree->groups->pdata[i];
        g_autofree char *title = group_title(tree, group);
        append_ratio(text, title, 8, group->oversubscription);
        for (unsigned j = 0; fattree_is_neighborhood(tree, group) && j < group->lowers->len; j++) {
            const struct fattree_switch *leaf = fattree_switch_in(tree, group->lowers, j);
            append_ratio(text, leaf->name, 16,
                         fattree_oversubscription(leaf->downlink_gbps, leaf->uplink_gbps));
        }
    }
}

char *fattree_text_dump(const struct fattree *tree)
{
    GString *text = g_string_new(NULL);
    append_issues(text, tree);
    append_ranks(text, tree);
    for (unsigned i = 0; i < tree->groups->len; i++)
        append_group(text, tree, tree->groups->pdata[i]);
    append_oversubscription(text, tree);
    return g_string_free(text, FALSE);
}
