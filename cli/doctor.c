/* fabwatch doctor: tries each step of a sweep, and says which fails and what to do. */
#include "checks/health/coverage.h"
#include "commands.h"
#include "formats/json_model.h"
#include "output.h"
#include "source.h"

#include <stdio.h>

static void describe_local_ports(GPtrArray *findings)
{
    g_autoptr(GArray) ports = local_port_list();
    for (unsigned i = 0; i < ports->len; i++) {
        const struct local_port *port = &g_array_index(ports, struct local_port, i);
        g_autofree char *name = local_port_name(port), *objection = local_port_objection(port);
        if (objection)
            findings_add(findings, "local-port", SEVERITY_INFO, "%s %s", name, objection);
        else
            findings_add(findings, "local-port", SEVERITY_INFO,
                         "%s is %s, in state %s, with LID %u; it is %s of the management "
                         "partition",
                         name, fabric_kind_titles[port->is_omni_path],
                         port_state_names[port->state], port->lid,
                         port->is_full_member    ? "a full member"
                         : port->pkey_index >= 0 ? "only a limited member"
                                                 : "no member");
    }
}

static void describe_sight(const struct source *source, const struct snapshot *fabric,
                           GPtrArray *findings)
{
    struct census census = snapshot_census(fabric);
    findings_add(
        findings, "visibility", SEVERITY_INFO,
        "%s shows %u switches, %u adapters and %u links, and the counters of %u of %u ports",
        source->transport->name, census.nodes[NODE_SWITCH], census.nodes[NODE_ADAPTER],
        census.links, census.ports_read, census.ports_wanted);
    if (fabric->kind == FABRIC_OMNI_PATH) {
        findings_add(findings, "visibility", SEVERITY_INFO,
                     "this is Omni-Path, as its manager sees it: no device is asked directly, and "
                     "routes and P_Keys are not read");
        return;
    }
    struct sweep_stats stats = sweeper_stats(source->sweeper);
    const struct mad_stats *smp = &stats.mads[MAD_SMI], *pma = &stats.mads[MAD_GSI];
    findings_add(findings, "visibility", SEVERITY_INFO,
                 "the sweep took %.2f s and %" PRIu64 " queries: %" PRIu64 " unanswered, %" PRIu64
                 " busy, %" PRIu64 " malformed",
                 (mad_transport_now_us(source->transport) - fabric->steady_us) / 1e6,
                 smp->sent + pma->sent, smp->timeouts + pma->timeouts, smp->busy + pma->busy,
                 smp->malformed + pma->malformed);
}

enum exit_code command_doctor(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "Check that this host can see the fabric and read its counters, and say why if not."};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_auto(Source) source = {0};
    if (!options_parse(&options, &syntax, INPUT_FABRIC, argc, argv, &error) ||
        !source_open(&source, &options, &error))
        return output_failure("%s", error->message);
    if (source.file)
        return output_failure(
            "doctor examines this host's view of a fabric, so --from does not apply");

    g_autoptr(GPtrArray) findings = findings_new();
    if (!options.demo && !*source.config->opa.address.host)
        describe_local_ports(findings);
    g_autoptr(Snapshot) fabric = source_sweep(&source, SWEEP_LINKS | SWEEP_COUNTERS, &error);
    if (fabric) {
        describe_sight(&source, fabric, findings);
        coverage_check(fabric, findings);
    } else {
        coverage_report_blind(error->message, findings);
    }

    if (options.json) {
        struct writer writer = output_json_begin();
        json_model_findings(&writer, "findings", findings);
        output_json_end(&writer);
    } else {
        output_findings(findings);
        if (output_exit_code(findings) == EXIT_CLEAN)
            puts("This host can see the whole fabric.");
    }
    return output_exit_code(findings);
}
