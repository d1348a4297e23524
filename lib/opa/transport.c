#include "opa/transport.h"

#include "model/error.h"
#include "opa/process.h"
#include "opa/records.h"
#include "opa/tls.h"

/* Where Omni-Path's own tools keep theirs, by opamgt_tls.xml as shipped. */
#define VENDOR_FOLDER "/usr/local/ssl/opafm/"

struct opa_transport {
    struct mad_transport base;
    GStringChunk *texts;
    const char *arguments[OPA_ARGUMENT_COUNT + 1];
    struct local_port_request request;
    uint64_t local_guid;
    struct opa_images *images;
};

static void set_text(struct opa_transport *self, enum opa_argument argument, const char *text)
{
    self->arguments[argument] = g_string_chunk_insert_const(self->texts, text ? text : "");
}

static void set_number(struct opa_transport *self, enum opa_argument argument, unsigned number)
{
    g_autofree char *text = g_strdup_printf("%u", number);
    set_text(self, argument, text);
}

static bool choose_port(struct opa_transport *self, GError **error)
{
    g_autoptr(GArray) ports = local_port_list();
    const struct local_port *port = local_port_choose(ports, &self->request, error);
    if (!port)
        return false;
    g_snprintf(self->base.name, sizeof self->base.name, "%s port %d", port->adapter, port->number);
    set_text(self, OPA_ADAPTER, port->adapter);
    set_number(self, OPA_PORT, port->number);
    self->request.adapter = self->arguments[OPA_ADAPTER];
    self->request.number = port->number;
    self->local_guid = port->guid;
    if (port->state != PORT_ACTIVE) {
        error_set(error, "%s is not active: check that opafm is running", self->base.name);
        error_mark_passing(error);
        return false;
    }
    return port->is_full_member ||
           error_set(error,
                     "%s is not a full member of the management partition (P_Key 0xffff). Use a "
                     "management node, or --opa-fe",
                     self->base.name);
}

static bool prepare(struct mad_transport *transport, GError **error)
{
    struct opa_transport *self = (struct opa_transport *)transport;
    const char *const *arguments = self->arguments;
    if (!*arguments[OPA_HOST])
        return choose_port(self, error);
    struct opa_tls_files files = {arguments[OPA_CA_FILE], arguments[OPA_CERTIFICATE],
                                  arguments[OPA_KEY]};
    return !*files.ca_file || opa_tls_check_files(&files, error);
}

static struct snapshot *read_picture(struct opa_transport *self, bool with_counters,
                                     struct mad_watcher watcher, GError **error)
{
    struct opa_records tables[OPA_TABLE_COUNT];
    int64_t start_us = g_get_monotonic_time();
    self->arguments[OPA_WITH_COUNTERS] = with_counters ? "counters" : "";
    g_autoptr(GByteArray) bytes = opa_process_run(self->arguments, watcher, tables, error);
    if (!bytes)
        return NULL;
    if (!with_counters)
        return opa_records_join(tables, NULL, error);
    const STL_PA_IMAGE_INFO_DATA *image = tables[OPA_IMAGE].size ? tables[OPA_IMAGE].bytes : NULL;
    return opa_images_advance(self->images, image, start_us, error)
               ? opa_records_join(tables, self->images, error)
               : NULL;
}

static struct snapshot *fetch(struct mad_transport *transport, bool with_counters,
                              struct mad_watcher watcher, GError **error)
{
    struct opa_transport *self = (struct opa_transport *)transport;
    struct snapshot *picture = read_picture(self, with_counters, watcher, error);
    if (!picture) {
        g_prefix_error(error, "%s: ", transport->name);
        return NULL;
    }
    for (uint32_t port = 0; self->local_guid && port < picture->port_count; port++)
        if (picture->ports[port].guid == self->local_guid)
            picture->local = snapshot_port_key(picture, port);
    return picture;
}

static int64_t now_us(struct mad_transport *transport)
{
    return g_get_monotonic_time();
}

static void free_transport(struct mad_transport *transport)
{
    struct opa_transport *self = (struct opa_transport *)transport;
    g_string_chunk_free(self->texts);
    opa_images_free(self->images);
    g_free(self);
}

static void set_tls(struct opa_transport *self, const struct opa_endpoint *endpoint)
{
    set_text(self, OPA_CA_FILE,
             endpoint->ca_file ? endpoint->ca_file : VENDOR_FOLDER "ff_ca_cert.pem");
    set_text(self, OPA_SERVER_NAME,
             endpoint->server_name ? endpoint->server_name : endpoint->address.host);
    if (endpoint->certificate) {
        set_text(self, OPA_CERTIFICATE, endpoint->certificate);
        set_text(self, OPA_KEY, endpoint->key ? endpoint->key : endpoint->certificate);
    } else if (!endpoint->ca_file) {
        set_text(self, OPA_CERTIFICATE, VENDOR_FOLDER "ff_cert.pem");
        set_text(self, OPA_KEY, VENDOR_FOLDER "ff_key.pem");
    }
}

static void set_endpoint(struct opa_transport *self, const struct opa_endpoint *endpoint)
{
    const struct opa_address *address = &endpoint->address;
    g_snprintf(self->base.name, sizeof self->base.name, "Fabric Executive %s port %u",
               address->host, address->port);
    set_text(self, OPA_HOST, address->host);
    set_number(self, OPA_PORT, address->port);
    if (endpoint->uses_tls)
        set_tls(self, endpoint);
}

struct mad_transport *opa_transport_new(const struct opa_endpoint *endpoint,
                                        const struct local_port_request *request)
{
    static const struct mad_transport_ops ops = {prepare, .now_us = now_us, .free = free_transport,
                                                 .fetch = fetch};
    struct opa_transport *self = g_new(struct opa_transport, 1);
    *self = (struct opa_transport){{&ops, .kind = FABRIC_OMNI_PATH},
                                   g_string_chunk_new(OPA_MAX_HOST_BYTES),
                                   .request = *request,
                                   .images = opa_images_new()};
    for (enum opa_argument argument = 0; argument < OPA_ARGUMENT_COUNT; argument++)
        self->arguments[argument] = "";
    self->arguments[OPA_PROGRAM] = OPA_READER_NAME;
    set_number(self, OPA_TIMEOUT_MS, endpoint->timeout_us / G_TIME_SPAN_MILLISECOND);
    if (request->adapter)
        self->request.adapter = g_string_chunk_insert(self->texts, request->adapter);
    if (*endpoint->address.host)
        set_endpoint(self, endpoint);
    return &self->base;
}
