#include "report/fattree_json.h"

#include "formats/json_model.h"
#include "model/chassis.h"

#include <math.h>

static void write_rounded(struct writer *writer, const char *key, double value)
{
    writer_number(writer, key, round(value * 1000) / 1000);
}

static void write_guids(struct writer *writer, const char *key, const struct fattree *tree,
                        const GArray *switches)
{
    writer_open_array(writer, key);
    for (unsigned i = 0; i < switches->len; i++)
        writer_guid(writer, NULL, fattree_switch_in(tree, switches, i)->guid);
    writer_close_array(writer);
}

static void write_rank(struct writer *writer, const char *key, const struct fattree *tree, int rank)
{
    g_autoptr(GArray) switches = fattree_list_rank(tree, rank);
    write_guids(writer, key, tree, switches);
}

static void write_group(struct writer *writer, const struct fattree *tree,
                        const struct fattree_group *group)
{
    writer_new_line(writer);
    writer_open_object(writer, NULL);
    writer_string(writer, "kind",
                  fattree_is_neighborhood(tree, group) ? "neighborhood" : "connectivity-group");
    writer_integer(writer, "rank", group->rank);
    writer_integer(writer, "number", group->number);
    write_guids(writer, "uppers", tree, group->uppers);
    write_guids(writer, "lowers", tree, group->lowers);
    write_rounded(writer, "oversubscription", group->oversubscription);
    writer_close_object(writer);
}

static void write_switch(struct writer *writer, const struct fattree_switch *each)
{
    writer_new_line(writer);
    writer_open_object(writer, NULL);
    writer_guid(writer, "guid", each->guid);
    writer_string(writer, "name", each->name);
    writer_integer(writer, "rank", each->rank);
    writer_integer(writer, "hosts", each->hosts);
    writer_integer(writer, "uplinks", each->uplinks);
    writer_integer(writer, "downlinks", each->downlinks);
    write_rounded(writer, "uplink_gbps", each->uplink_gbps);
    write_rounded(writer, "downlink_gbps", each->downlink_gbps);
    write_rounded(writer, "oversubscription",
                  fattree_oversubscription(each->downlink_gbps, each->uplink_gbps));
    write_rounded(writer, "host_gbps", each->host_gbps);
    writer_close_object(writer);
}

static void write_chassis(struct writer *writer, const struct chassis *chassis)
{
    writer_new_line(writer);
    writer_open_object(writer, NULL);
    writer_string(writer, "name", chassis->name);
    writer_string(writer, "model", chassis->model);
    writer_open_array(writer, "chips");
    for (unsigned i = 0; i < chassis->chips->len; i++)
        writer_guid(writer, NULL, g_array_index(chassis->chips, uint64_t, i));
    writer_close_array(writer);
    writer_close_object(writer);
}

void fattree_json_members(struct writer *writer, const struct fattree *tree)
{
    writer_open_array(writer, "ranks");
    for (unsigned rank = 0; rank < tree->rank_count; rank++)
        write_rank(writer, NULL, tree, rank);
    writer_close_array(writer);
    write_rank(writer, "unranked", tree, FATTREE_NO_RANK);
    write_rounded(writer, "bisection_gbps", tree->bisection_gbps);
    write_rounded(writer, "worst_host_gbps", tree->worst ? tree->worst->host_gbps : NAN);
    writer_integer(writer, "unknown_ports", tree->unknown_ports);
    json_model_findings(writer, "findings", fattree_findings(tree));

    writer_open_array(writer, "groups");
    for (unsigned i = 0; i < tree->groups->len; i++)
        write_group(writer, tree, tree->groups->pdata[i]);
    writer_close_array(writer);

    writer_open_array(writer, "switches");
    for (uint32_t i = 0; i < tree->switch_count; i++)
        if (!tree->switches[i].absent && tree->switches[i].rank != FATTREE_NO_RANK)
            write_switch(writer, &tree->switches[i]);
    writer_close_array(writer);

    writer_open_array(writer, "chassis");
    for (unsigned i = 0; i < tree->chassis->len; i++)
        write_chassis(writer, tree->chassis->pdata[i]);
    writer_close_array(writer);
}
