#include "source.h"

#include "formats/load.h"
#include "formats/name_map.h"
#include "progress.h"
#include "sim/demo.h"

#include <stdio.h>

static struct config *load_config(const struct options *options, GError **error)
{
    g_autofree char *port = options->port == -1 ? NULL : g_strdup_printf("%d", options->port);
    const struct config_override overrides[] = {
        {"-C", "adapter", options->adapter},
        {"-P", "port", port},
        {"--opa-fe", "opa_fe", options->opa_fe},
        {"--opa-no-tls", "opa_tls", options->opa_no_tls ? "off" : NULL},
        {"--node-name-map", "node_name_map", options->node_name_map},
        {0},
    };
    /* The system's configuration is about this host's own fabric. */
    bool is_live = !options->from && !options->demo;
    return config_load(options->config || !is_live ? options->config : config_default_path(),
                       overrides, error);
}

bool source_open(struct source *source, const struct options *options, GError **error)
{
    if (!(source->config = load_config(options, error)) ||
        (options->from && !(source->file = load_snapshot(options->from, error))))
        return false;
    if (options->demo) {
        source->transport = &sim_demo_new(source->file, NULL)->transport;
        g_clear_pointer(&source->file, snapshot_unref);
    } else if (!source->file) {
        source->transport = config_new_transport(source->config, NULL);
    } else if (source->config->sweep.names) {
        name_map_apply(source->config->sweep.names, source->file);
    }
    if (source->transport)
        source->sweeper = sweeper_new(source->transport, &source->config->sweep, NULL);
    return true;
}

void source_clear(struct source *source)
{
    g_clear_pointer(&source->sweeper, sweeper_free);
    g_clear_pointer(&source->transport, mad_transport_free);
    g_clear_pointer(&source->file, snapshot_unref);
    g_clear_pointer(&source->config, config_unref);
}

struct snapshot *source_sweep(struct source *source, unsigned parts, GError **error)
{
    if (source->file)
        return snapshot_ref(source->file);
    struct progress progress;
    struct snapshot *snapshot = sweeper_sweep(source->sweeper, parts, g_get_real_time(),
                                              progress_start(&progress, source->sweeper), error);
    progress_end(&progress);
    return snapshot;
}

/* Formats without a way to say "unknown" would otherwise pass for the whole fabric. */
static void warn_of_gaps(const struct snapshot *snapshot)
{
    unsigned unknown = 0;
    for (uint32_t index = 0; index < snapshot->port_count; index++) {
        const struct port *port = &snapshot->ports[index];
        if (port->number && port->peer == NO_INDEX &&
            snapshot_node_of(snapshot, index)->type == NODE_SWITCH)
            unknown += port_is_up(port) || port->state == PORT_UNKNOWN;
    }
    if (unknown)
        fprintf(
            stderr,
            "fabwatch: the picture is incomplete: there was no answer from or through %u of the "
            "switch ports. 'fabwatch doctor' names them\n",
            unknown);
}

struct snapshot *source_read(const struct options *options, enum source_depth depth, GError **error)
{
    g_auto(Source) source = {0};
    if (!source_open(&source, options, error))
        return NULL;
    struct snapshot *snapshot = source_sweep(
        &source, SWEEP_LINKS | (depth == SOURCE_WITH_COUNTERS ? SWEEP_COUNTERS : 0), error);
    if (snapshot && !source.file)
        warn_of_gaps(snapshot);
    return snapshot;
}
