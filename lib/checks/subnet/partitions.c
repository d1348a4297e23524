#include "checks/subnet/partitions.h"

#include "model/text.h"

enum { MAX_KEYS_SHOWN = 8 };

/* Full membership covers limited membership. */
static bool covers(const GArray *keys, uint16_t key)
{
    for (unsigned i = 0; i < keys->len; i++) {
        uint16_t other = g_array_index(keys, uint16_t, i);
        if (other == key || other == (key | PKEY_FULL_MEMBER))
            return true;
    }
    return false;
}

/* NULL if `others` covers them all. */
static char *list_uncovered(const GArray *keys, const GArray *others)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0, count = 0; i < keys->len && count <= MAX_KEYS_SHOWN; i++) {
        uint16_t key = g_array_index(keys, uint16_t, i);
        if (covers(others, key))
            continue;
        if (count++ < MAX_KEYS_SHOWN)
            g_string_append_printf(text, "%s0x%04x", text->len ? ", " : "", key);
        else
            g_string_append(text, " and more");
    }
    return g_string_free(text, !text->len);
}

static void check_link(const struct snapshot *fabric, const struct link_pkeys *link,
                       GPtrArray *findings)
{
    g_autofree char *blocked = list_uncovered(link->keys[PKEY_AT_HOST], link->keys[PKEY_AT_SWITCH]);
    g_autofree char *spare = list_uncovered(link->keys[PKEY_AT_SWITCH], link->keys[PKEY_AT_HOST]);
    uint32_t host = snapshot_find_port(fabric, link->host);
    if ((!blocked && !spare) || host == NO_INDEX || !snapshot_link_forwards(fabric, host))
        return;
    const char *name = snapshot_node_of(fabric, host)->name;
    g_autofree char *facing = finding_port_text(fabric, fabric->ports[host].peer);
    struct finding *finding =
        blocked
            ? findings_add(findings, RULE_PKEY_MISMATCH, SEVERITY_WARNING,
                           "%s has P_Key %s, which %s lacks: the switch drops that traffic", name,
                           blocked, facing)
            : findings_add(findings, RULE_PKEY_MISMATCH, SEVERITY_INFO,
                           "%s lets P_Key %s through, which %s was not given", facing, spare, name);
    finding_add_link(finding, fabric, host);
}

void partitions_check(const struct snapshot *fabric, const GArray *links, GPtrArray *findings)
{
    unsigned unknown = 0;
    for (unsigned i = 0; i < links->len; i++) {
        const struct link_pkeys *link = &g_array_index(links, struct link_pkeys, i);
        unknown += link->state == PKEYS_UNKNOWN;
        if (link->state == PKEYS_READ)
            check_link(fabric, link, findings);
    }
    if (unknown)
        findings_add(findings, RULE_PKEY_UNKNOWN, SEVERITY_INFO,
                     "the P_Key tables of %u host link%s could not be read", unknown,
                     text_plural(unknown));
}
