#include "checks/health/link_settings.h"

#include "checks/health/links.h"

/* Returns what is wrong with a port's link, which the caller frees, or NULL. */
typedef char *describe_fault(const struct snapshot *fabric, uint32_t port);

static void check(const struct snapshot *fabric, describe_fault *describe, const char *rule,
                  enum severity severity, GPtrArray *findings)
{
    g_autoptr(GHashTable) by_fault = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned first = findings->len;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        g_autofree char *fault = links_leads_a_cable(fabric, port, fabric->ports[port].peer)
                                     ? describe(fabric, port)
                                     : NULL;
        if (!fault)
            continue;
        struct finding *finding = g_hash_table_lookup(by_fault, fault);
        if (!finding) {
            g_autofree char *link = finding_link_text(fabric, port);
            finding = findings_add(findings, rule, severity, "%s, on %s", fault, link);
            g_hash_table_insert(by_fault, g_steal_pointer(&fault), finding);
        }
        finding_add_link(finding, fabric, port);
    }
    for (unsigned i = first; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        if (finding->subjects->len > 2) {
            g_autofree char *start = finding->message;
            finding->message =
                g_strdup_printf("%s and %u more", start, finding->subjects->len / 2 - 1);
        }
    }
}

static bool is_below(struct rate a, struct rate b)
{
    return (a.lanes && a.lanes < b.lanes) || (a.speed && a.speed < b.speed);
}

static char *describe_limited(const struct snapshot *fabric, uint32_t port)
{
    const struct port *near = &fabric->ports[port], *far = &fabric->ports[near->peer];
    struct rate enabled = links_best_rate(fabric, port);
    struct rate supported = rate_best(near->widths_supported & far->widths_supported,
                                      near->speeds_supported & far->speeds_supported);
    if (!is_below(enabled, supported))
        return NULL;
    g_autofree char *less = rate_describe(enabled), *more = rate_describe(supported);
    return g_strdup_printf("only %s is enabled where both ends support %s", less, more);
}

static char *describe_mismatched(const struct snapshot *fabric, uint32_t port)
{
    const struct port *near = &fabric->ports[port], *far = &fabric->ports[near->peer];
    struct rate a = rate_best(near->widths_supported, near->speeds_supported);
    struct rate b = rate_best(far->widths_supported, far->speeds_supported);
    if (!is_below(a, b) && !is_below(b, a))
        return NULL;
    g_autofree char *a_text = rate_describe(a), *b_text = rate_describe(b);
    return g_strdup_printf("the first end supports %s and the second %s", a_text, b_text);
}

void link_settings_check_limited(const struct snapshot *fabric, enum severity severity,
                                 GPtrArray *findings)
{
    check(fabric, describe_limited, RULE_LINK_LIMITED, severity, findings);
}

void link_settings_check_mismatched(const struct snapshot *fabric, GPtrArray *findings)
{
    check(fabric, describe_mismatched, RULE_LINK_MISMATCHED, SEVERITY_WARNING, findings);
}
