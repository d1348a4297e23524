/* fabwatch sm: the subnet managers, and whether they have set the fabric up well. */
#include "checks/subnet/fold.h"
#include "checks/subnet/partitions.h"
#include "checks/subnet/subnet.h"
#include "commands.h"
#include "output.h"
#include "patience.h"
#include "progress.h"
#include "report/subnet_json.h"
#include "source.h"
#include "sweep/pkey_pass.h"
#include "table.h"

#include <stdio.h>

struct inquiry {
    struct source source;
    struct snapshot *fabric;
};

static void check_partitions(struct inquiry *inquiry, GPtrArray *findings)
{
    struct sweeper *sweeper = inquiry->source.sweeper;
    struct progress progress;
    struct mad_watcher watcher = progress_start(&progress, sweeper);
    struct pkey_pass *pass = pkey_pass_new(inquiry->fabric);
    g_autoptr(GArray) links = NULL;
    while (!links)
        links = pkey_pass_run(pass, sweeper_smp_engine(sweeper), inquiry->fabric, watcher);
    pkey_pass_free(pass);
    progress_end(&progress);
    partitions_check(inquiry->fabric, links, findings);
}

static const struct snapshot *look(void *data, GPtrArray *findings, GError **error)
{
    struct inquiry *inquiry = data;
    struct sweeper *sweeper = inquiry->source.sweeper;
    if (inquiry->fabric)
        sweeper_probe_silent(sweeper, (struct mad_watcher){0});
    snapshot_unref(inquiry->fabric);
    if (!(inquiry->fabric = source_sweep(&inquiry->source, SWEEP_LINKS, error)))
        return NULL;
    subnet_check(inquiry->fabric, findings);
    if (sweeper && sweeper_smp_engine(sweeper))
        check_partitions(inquiry, findings);
    return inquiry->fabric;
}

static void add_manager(struct table *table, const struct snapshot *fabric,
                        const struct manager *manager)
{
    uint32_t port = snapshot_find_port(fabric, manager->port);
    if (port == NO_INDEX)
        return;
    uint32_t peer = fabric->ports[port].peer;
    g_autofree char *own = finding_port_text(fabric, port);
    g_autofree char *facing = peer == NO_INDEX ? NULL : finding_port_text(fabric, peer);
    table_add(table, "%s", own);
    table_add(table, GUID_FORMAT, manager->port.guid);
    table_add(table, "%u", fabric->ports[port].lid);
    table_add(table, "%s", facing ? facing : "");
    table_add(table, "%s", manager->state ? manager_state_names[manager->state] : "no answer");
    const uint32_t numbers[] = {manager->priority, manager->activity_count};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        table_add(table, manager->state ? "%" PRIu32 : "?", numbers[i]);
}

static void print_text(const struct snapshot *fabric, const GPtrArray *findings)
{
    if (fabric->simulated)
        puts("This fabric is simulated.\n");
    if (fabric->manager_count) {
        struct table *table = table_new("SUBNET MANAGER", "NODE GUID", ">LID", "CABLED TO", "STATE",
                                        ">PRIORITY", ">ACTIVITY", NULL);
        for (uint32_t i = 0; i < fabric->manager_count; i++)
            add_manager(table, fabric, &fabric->managers[i]);
        table_print(table);
        printf("\nSubnet administrator: %s\n", sa_state_names[fabric->sa_state]);
    } else {
        puts(fabric->managers_read ? "No port runs a subnet manager."
                                   : "This source does not say where the subnet managers are.");
    }
    if (fabric->kind == FABRIC_OMNI_PATH)
        puts("LIDs, MTUs, VLs and P_Keys are not checked on Omni-Path.");
    puts(findings->len ? "" : "\nNothing found.");
    output_findings(findings);
}

static enum exit_code report(const struct options *options, const struct snapshot *fabric,
                             const GPtrArray *settled)
{
    g_autoptr(GPtrArray) findings = findings_new();
    fold_findings(settled, findings);
    if (options->json) {
        struct writer writer = output_json_begin();
        writer_boolean(&writer, "simulated", fabric->simulated);
        subnet_json_managers(&writer, fabric, findings);
        output_json_end(&writer);
    } else {
        print_text(fabric, findings);
    }
    return output_exit_code(findings);
}

enum exit_code command_sm(int argc, char **argv)
{
    int wait_seconds = PATIENCE_BY_SIZE;
    const GOptionEntry entries[] = {PATIENCE_OPTION(&wait_seconds), {0}};
    const struct command_syntax syntax = {
        "List the subnet managers, and check the port states, LIDs, GUIDs and P_Keys.",
        .entries = entries};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    struct inquiry inquiry = {0};
    bool waited = false;
    g_autoptr(GPtrArray) findings = NULL;
    if (options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) &&
        source_open(&inquiry.source, &options, &error))
        findings = patience_look((struct looker){look, &inquiry, inquiry.source.sweeper},
                                 wait_seconds, &waited, &error);
    if (findings && waited)
        subnet_check_stalled(inquiry.fabric, false, findings);
    enum exit_code code = findings ? report(&options, inquiry.fabric, findings)
                                   : output_failure("%s", error->message);
    snapshot_unref(inquiry.fabric);
    source_clear(&inquiry.source);
    return code;
}
