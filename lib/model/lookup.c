#include "model/lookup.h"

#include "model/error.h"
#include "model/text.h"

#include <string.h>

enum { MAX_CANDIDATES_SHOWN = 5, MIN_BARE_GUID_DIGITS = 12, MIN_GUID_PART_DIGITS = 4 };

enum fit {
    FIT_NONE,
    FIT_GUID_PART,
    FIT_PART,
    FIT_WORD,
    FIT_LID,
    FIT_NAME,
    FIT_PORT_GUID,
    FIT_GUID
};

struct query {
    const char *text;
    uint64_t guid, lid; /* 0 if the text is not one */
};

static bool continues_word(char character)
{
    return g_ascii_isalnum(character) || character == '-' || character == '_';
}

static enum fit fit_of_name(const char *name, const char *text)
{
    if (g_ascii_strcasecmp(name, text) == 0)
        return FIT_NAME;
    enum fit fit = FIT_NONE;
    for (const char *at = name; (at = strcasestr(at, text)); at++) {
        bool whole = (at == name || !continues_word(at[-1])) && !continues_word(at[strlen(text)]);
        fit = MAX(fit, whole ? FIT_WORD : FIT_PART);
    }
    return fit;
}

static enum fit fit_of(const struct snapshot *snapshot, const struct node *node,
                       const struct query *query)
{
    if (query->guid && node->guid == query->guid)
        return FIT_GUID;
    enum fit by_name = fit_of_name(node->name, query->text);
    enum fit by_description = fit_of_name(node->description, query->text);
    enum fit fit = MAX(by_name, by_description);
    for (uint32_t index = node->first_port; index < node_end_port(node); index++) {
        const struct port *port = &snapshot->ports[index];
        if (query->guid && port->guid == query->guid)
            fit = FIT_PORT_GUID;
        if (port_owns_lid(port, query->lid))
            fit = MAX(fit, FIT_LID);
    }
    return fit;
}

static struct query parse_query(const char *text)
{
    struct query query = {text};
    if (strlen(text) >= MIN_BARE_GUID_DIGITS || g_ascii_strncasecmp(text, "0x", 2) == 0)
        guid_parse(text, &query.guid);
    g_ascii_string_to_unsigned(text, 10, 1, LID_MAX_UNICAST, &query.lid, NULL);
    return query;
}

unsigned lookup_closeness(const struct snapshot *snapshot, uint32_t node, const char *text)
{
    struct query query = parse_query(text);
    char guid[24];
    g_snprintf(guid, sizeof guid, GUID_FORMAT, snapshot->nodes[node].guid);
    enum fit fit = fit_of(snapshot, &snapshot->nodes[node], &query);
    return !fit && strlen(text) >= MIN_GUID_PART_DIGITS && strcasestr(guid, text) ? FIT_GUID_PART
                                                                                  : fit;
}

static uint32_t lookup_among(const struct snapshot *snapshot, uint32_t node_count, const char *text,
                             GError **error)
{
    g_autofree char *clean = g_strstrip(text_clean(text, G_MAXSSIZE));
    struct query query = parse_query(clean);
    g_autoptr(GString) candidates = g_string_new(NULL);
    enum fit best = FIT_PART;
    uint32_t found = NO_INDEX, count = 0;
    for (uint32_t index = 0; *clean && index < node_count; index++) {
        const struct node *node = &snapshot->nodes[index];
        enum fit fit = fit_of(snapshot, node, &query);
        if (fit > best) {
            best = fit;
            count = 0;
            g_string_truncate(candidates, 0);
        }
        if (fit == best && count++ < MAX_CANDIDATES_SHOWN) {
            found = index;
            g_string_append_printf(candidates, "%s" GUID_FORMAT " (%s)", count > 1 ? ", " : "",
                                   node->guid, node->name);
        }
    }
    if (count == 1)
        return found;
    if (count)
        error_set(error, "'%s' is ambiguous: it fits %u nodes. Give one's GUID: %s%s", clean, count,
                  candidates->str, count > MAX_CANDIDATES_SHOWN ? ", ..." : "");
    else
        error_set(error, "no node has the name, GUID or LID '%s'", clean);
    return NO_INDEX;
}

uint32_t lookup_node(const struct snapshot *snapshot, const char *text, GError **error)
{
    return lookup_among(snapshot, snapshot->node_count, text, error);
}

uint32_t lookup_known_node(const struct snapshot *snapshot, const char *text, GError **error)
{
    /* All at once first: an absent "leaf1" must win over a present "leaf10". */
    uint32_t node = lookup_among(snapshot, snapshot->known_node_count, text, NULL);
    return node != NO_INDEX ? node : lookup_node(snapshot, text, error);
}
