/* UFM's systems, ports and links, and the versions that tell its clients when to fetch again. */
#include "api/page.h"
#include "api/query.h"
#include "api/resources.h"
#include "api/ufm_events.h"
#include "api/ufm_model.h"
#include "store/journal.h"

#include <string.h>

enum tristate { EITHER = -1, NO, YES };

struct ufm_selection {
    uint32_t system; /* NO_INDEX for any */
    const char *type;
    int active, show_disabled; /* enum tristate */
};

struct kind {
    bool (*matches)(const struct ufm *ufm, uint32_t item, const struct ufm_selection *selection);
    void (*write)(struct writer *writer, const struct ufm *ufm, uint32_t item);
    bool of_nodes; /* and otherwise of ports */
};

struct listing {
    const struct kind *kind;
    const struct ufm *ufm; /* whose view is held */
    GArray *items;
    size_t first, next, end;
    uint64_t page_items; /* 0 for a bare array */
};

static bool system_matches(const struct ufm *ufm, uint32_t node,
                           const struct ufm_selection *selection)
{
    const char *type = ufm_system_type(&ufm_view(ufm)->snapshot->nodes[node]);
    return ufm_system_of(ufm, node) == node &&
           (selection->system == NO_INDEX || selection->system == node) &&
           (!selection->type || g_ascii_strcasecmp(selection->type, type) == 0);
}

static bool is_selected(const struct ufm *ufm, uint32_t port, const struct ufm_selection *selection)
{
    return system_matches(ufm, ufm_system_of(ufm, ufm_view(ufm)->snapshot->ports[port].node),
                          selection);
}

static bool port_matches(const struct ufm *ufm, uint32_t index,
                         const struct ufm_selection *selection)
{
    const struct port *port = &ufm_view(ufm)->snapshot->ports[index];
    return port->number && is_selected(ufm, index, selection) &&
           (selection->active != YES || port->state == PORT_ACTIVE) &&
           (selection->show_disabled != NO || port->physical_state != PHYSICAL_DISABLED);
}

static bool link_matches(const struct ufm *ufm, uint32_t port,
                         const struct ufm_selection *selection)
{
    const struct snapshot *snapshot = ufm_view(ufm)->snapshot;
    return snapshot_starts_link(snapshot, port) &&
           (is_selected(ufm, port, selection) ||
            is_selected(ufm, snapshot->ports[port].peer, selection));
}

static const struct kind systems = {system_matches, ufm_write_system, true};
static const struct kind ports = {port_matches, ufm_write_port};
static const struct kind links = {link_matches, ufm_write_link};

static struct listing select_items(const struct ufm *ufm, const struct kind *kind,
                                   const struct ufm_selection *selection)
{
    const struct snapshot *snapshot = ufm_view(ufm)->snapshot;
    GArray *items = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t item = 0; item < (kind->of_nodes ? snapshot->node_count : snapshot->port_count);
         item++)
        if (kind->matches(ufm, item, selection))
            g_array_append_val(items, item);
    return (struct listing){kind, ufm, items, .end = items->len};
}

static bool produce(void *state, GString *out)
{
    struct listing *listing = state;
    struct writer writer = {out, listing->next > listing->first};
    if (listing->next == listing->first) {
        if (listing->page_items)
            writer_open_object(&writer, NULL);
        writer_open_array(&writer, listing->page_items ? "data" : NULL);
    }
    if (listing->next < listing->end) {
        writer_new_line(&writer);
        listing->kind->write(&writer, listing->ufm,
                             g_array_index(listing->items, uint32_t, listing->next++));
        return true;
    }
    writer_close_array(&writer);
    if (listing->page_items) {
        writer_integer(&writer, "total_resources", listing->items->len);
        writer_integer(&writer, "num_of_pages",
                       (listing->items->len + listing->page_items - 1) / listing->page_items);
        writer_close_object(&writer);
    }
    g_string_append_c(out, '\n');
    return false;
}

static void free_listing(void *state)
{
    struct listing *listing = state;
    g_array_unref(listing->items);
    view_unref(ufm_view(listing->ufm));
    g_free(listing);
}

static bool read_selection(struct request *request, const struct ufm *ufm,
                           struct ufm_selection *selection)
{
    static const char *const truths[] = {"false", "true"};
    const char *system =
        request->captures[0] ? request->captures[0] : request_parameter(request, "system");
    *selection =
        (struct ufm_selection){NO_INDEX, request_parameter(request, "type"), EITHER, EITHER};
    if (system && (selection->system = ufm_find_system(ufm, system)) == NO_INDEX)
        return request_refuse(request, MHD_HTTP_NOT_FOUND, "no system has the GUID or name '%s'",
                              system);
    return request_choice(request, "active", truths, G_N_ELEMENTS(truths), &selection->active) &&
           request_choice(request, "show_disabled", truths, G_N_ELEMENTS(truths),
                          &selection->show_disabled);
}

/* UFM's JSON cannot say "unknown" of a whole fabric, so stale data would pass for sound. */
static void respond(struct request *request, const struct kind *kind)
{
    uint64_t page = 1,
             page_items = request_parameter(request, "page_number") ? PAGE_DEFAULT_ITEMS : 0;
    if (!request_sight(request) ||
        !request_integer(request, "page_number", 1, PAGE_MAX_ITEMS, &page) ||
        !request_integer(request, "rpp", 1, PAGE_MAX_ITEMS, &page_items))
        return;
    struct ufm_selection selection;
    if (!read_selection(request, view_ufm(request->view), &selection))
        return;
    struct listing *listing = g_new(struct listing, 1);
    *listing = select_items(view_ufm(view_ref(request->view)), kind, &selection);
    listing->page_items = page_items;
    if (page_items) {
        listing->first = listing->next = MIN((page - 1) * page_items, listing->end);
        listing->end = MIN(listing->first + page_items, listing->end);
    }
    request_respond(request, MHD_HTTP_OK, "application/json",
                    (struct body_source){produce, free_listing, listing});
}

void resource_ufm_systems(struct request *request)
{
    respond(request, &systems);
}

void resource_ufm_ports(struct request *request)
{
    respond(request, &ports);
}

void resource_ufm_links(struct request *request)
{
    respond(request, &links);
}

/* Clients only ask whether a version differs from the last, so it is a digest and not a count. */
static void write_version(struct writer *writer, const char *key, uint64_t digest)
{
    writer_integer(writer, key, (digest >> 32 ^ digest) & INT32_MAX);
}

static void *run_versioning(const struct query *query, GError **error)
{
    uint32_t digest = ufm_digest(view_ufm(query->view));
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    write_version(&writer, "switches_version", digest);
    write_version(&writer, "ports_version", digest);
    write_version(&writer, "links_version", digest);
    write_version(&writer, "alarms_version", ufm_events_alarms_digest(query->view));
    writer_integer(&writer, "events_version", journal_newest_event(query->database));
    writer_close_object(&writer);
    return g_string_append_c(writer.out, '\n');
}

void resource_ufm_versioning(struct request *request)
{
    if (request_sight(request))
        query_respond(request, "application/json", run_versioning, NULL, 0);
}

void resource_ufm_version(struct request *request)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_string(&writer, "ufm_release_version", FABWATCH_VERSION "-fabwatch");
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}
