#include "checks/health/host_verdict.h"

#include "checks/health/cables.h"
#include "checks/health/counters.h"
#include "checks/health/links.h"
#include "checks/subnet/addresses.h"
#include "checks/subnet/link_ends.h"

const char *const verdict_names[VERDICT_COUNT] = {"good", "unknown", "bad"};

/* Faults of a host's own link. A host that cannot be read is unknown, so that is not among them. */
static const char *const damning_rules[] = {
    RULE_LINK_SLOW,   RULE_LINK_FLAPPING, RULE_COUNTER_THRESHOLD, RULE_PORT_NOT_ACTIVE,
    RULE_LID_MISSING, RULE_LID_DUPLICATE, RULE_GUID_DUPLICATE,    NULL};

const GArray *host_verdict_find(const struct snapshot *fabric, const struct hosts *hosts,
                                const char *name)
{
    const GArray *found = hosts_find(hosts, name);
    if (found)
        return found;
    /* Never by a part of a name, as lookup_node() would: a verdict can drain the host. */
    for (uint32_t index = 0; index < fabric->known_node_count; index++) {
        const struct node *node = &fabric->nodes[index];
        const GArray *adapters = hosts_of_adapter(hosts, index);
        if (!adapters || (g_ascii_strcasecmp(node->name, name) != 0 &&
                          g_ascii_strcasecmp(node->description, name) != 0))
            continue;
        if (found && found != adapters)
            return NULL;
        found = adapters;
    }
    return found;
}

G_GNUC_PRINTF(3, 4)
static void worsen(struct host_verdict *result, enum verdict verdict, const char *format, ...)
{
    if (verdict <= result->verdict)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_free(result->reason);
    *result = (struct host_verdict){verdict, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

static void judge_counters(struct host_verdict *result, const struct snapshot *fabric,
                           uint32_t port)
{
    const struct reading *reading = fabric->readings ? &fabric->readings[port] : NULL;
    g_autofree char *where = finding_port_text(fabric, port);
    if (!reading || !reading_is_fresh(reading)) {
        worsen(result, VERDICT_UNKNOWN, "the counters of %s were not read", where);
        return;
    }
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (reading->state[counter] == COUNTER_SATURATED && counter_is_error(counter))
            worsen(result, VERDICT_UNKNOWN, "%s is saturated at %s, so new errors go unseen",
                   counter_table[counter].name, where);
}

static void judge_findings(struct host_verdict *result, const struct node *adapter,
                           const GPtrArray *findings)
{
    for (unsigned i = 0; i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        /* A finding about many hosts at once is the fabric's fault, and not theirs. */
        if (finding->severity > SEVERITY_INFO && finding->identifying_subjects &&
            g_strv_contains(damning_rules, finding->rule) &&
            finding_is_about(finding, adapter->guid))
            worsen(result, VERDICT_BAD, "%s: %s", finding->rule, finding->message);
    }
}

struct host_verdict host_verdict(const struct snapshot *fabric, const GArray *adapters,
                                 const GPtrArray *findings, bool seeing)
{
    struct host_verdict result = {VERDICT_GOOD};
    if (!seeing)
        return (struct host_verdict){VERDICT_UNKNOWN,
                                     g_strdup("the data is stale: the fabric cannot be seen")};
    unsigned links = 0;
    for (unsigned i = 0; i < adapters->len; i++) {
        const struct node *adapter = &fabric->nodes[g_array_index(adapters, uint32_t, i)];
        for (uint32_t index = adapter->first_port; index < node_end_port(adapter); index++) {
            const struct port *port = &fabric->ports[index];
            g_autofree char *link = finding_link_text(fabric, index);
            if (port->lost_peer != NO_INDEX)
                worsen(&result, VERDICT_BAD, "%s is down", link);
            if (port->peer == NO_INDEX)
                continue;
            judge_counters(&result, fabric, index);
            judge_counters(&result, fabric, port->peer);
            links++;
        }
        judge_findings(&result, adapter, findings);
    }
    if (!links)
        worsen(&result, VERDICT_UNKNOWN, "it has no link to this fabric");
    if (result.verdict == VERDICT_GOOD)
        result.reason = g_strdup_printf("%u of %u links up at full rate, with errors within limits",
                                        links, links);
    return result;
}
