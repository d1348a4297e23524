#include "mad/local_port.h"

#include "mad/wire.h"
#include "model/error.h"

#include <endian.h>
#include <infiniband/umad.h>
#include <string.h>

enum { PKEY_FULL_MEMBER = 0x8000 };

int local_port_find_pkey(const uint16_t *table, unsigned size, uint16_t pkey)
{
    int limited = -1;
    for (unsigned index = 0; index < size; index++) {
        if (table[index] == (pkey | PKEY_FULL_MEMBER))
            return index;
        if (table[index] == (pkey & ~PKEY_FULL_MEMBER))
            limited = index;
    }
    return limited;
}

/* Its driver gives the link layer as InfiniBand, but its MADs are different. */
static bool names_omni_path(const char *adapter)
{
    return g_str_has_prefix(adapter, "hfi");
}

static struct local_port describe(const umad_ca_t *device, const umad_port_t *port)
{
    struct local_port local = {
        .number = port->portnum,
        .guid = be64toh(port->port_guid),
        .lid = port->base_lid,
        .state = MIN(port->state, PORT_ACTIVE),
        .physical_state = port->phys_state < PHYSICAL_STATE_COUNT ? port->phys_state : 0,
        .is_switch = device->node_type == NODE_SWITCH,
        .is_omni_path = names_omni_path(device->ca_name),
        .lacks_smi = be32toh(port->capmask) & WIRE_PORT_HAS_NO_SMI,
        .pkey_index = local_port_find_pkey(port->pkeys, port->pkeys_size, PKEY_MANAGEMENT),
    };
    local.is_full_member =
        local.pkey_index >= 0 && port->pkeys[local.pkey_index] == PKEY_MANAGEMENT;
    g_strlcpy(local.adapter, device->ca_name, sizeof local.adapter);
    g_strlcpy(local.link_layer, port->link_layer, sizeof local.link_layer);
    return local;
}

static void add_device(GArray *ports, const char *name)
{
    umad_ca_t device;
    if (umad_get_ca(name, &device) < 0) {
        struct local_port unreadable = {.number = LOCAL_PORT_ANY};
        g_strlcpy(unreadable.adapter, name, sizeof unreadable.adapter);
        g_array_append_val(ports, unreadable);
        return;
    }
    for (int number = 0; number < UMAD_CA_MAX_PORTS; number++) {
        if (device.ports[number]) {
            struct local_port port = describe(&device, device.ports[number]);
            g_array_append_val(ports, port);
        }
    }
    umad_release_ca(&device);
}

static int compare_ports(const void *left, const void *right)
{
    const struct local_port *a = left, *b = right;
    int order = strverscmp(a->adapter, b->adapter);
    return order ? order : a->number - b->number;
}

static bool carries_smps_for(const struct local_port *smi, const struct local_port *port)
{
    return port->lacks_smi && !smi->lacks_smi && smi->guid && smi->guid == port->guid;
}

GArray *local_port_list(void)
{
    GArray *ports = g_array_new(FALSE, FALSE, sizeof(struct local_port));
    struct umad_device_node *devices = umad_get_ca_device_list();
    for (const struct umad_device_node *device = devices; device; device = device->next)
        add_device(ports, device->ca_name);
    umad_free_ca_device_list(devices);
    g_array_sort(ports, compare_ports);

    struct local_port *all = (struct local_port *)ports->data;
    for (unsigned smi = 0; smi < ports->len; smi++)
        for (unsigned other = 0; other < ports->len; other++)
            all[smi].is_smi_only |= carries_smps_for(&all[smi], &all[other]);
    return ports;
}

const struct local_port *local_port_smi(const GArray *ports, const struct local_port *port)
{
    if (!port->lacks_smi)
        return port;
    const struct local_port *found = NULL;
    for (unsigned i = ports->len; i-- > 0;) {
        const struct local_port *plane = &g_array_index(ports, struct local_port, i);
        if (carries_smps_for(plane, port) && (!found || plane->physical_state == PHYSICAL_LINK_UP))
            found = plane;
    }
    return found;
}

char *local_port_name(const struct local_port *port)
{
    return port->number == LOCAL_PORT_ANY
               ? g_strdup(port->adapter)
               : g_strdup_printf("%s port %d", port->adapter, port->number);
}

static bool is_infiniband(const struct local_port *port)
{
    return !port->is_omni_path &&
           g_strv_contains((const char *[]){"InfiniBand", "IB", NULL}, port->link_layer);
}

static bool is_of_kind(const struct local_port *port, enum fabric_kind kind)
{
    return kind == FABRIC_OMNI_PATH ? port->is_omni_path : is_infiniband(port);
}

enum fabric_kind local_port_kind(const char *adapter)
{
    if (adapter)
        return names_omni_path(adapter) ? FABRIC_OMNI_PATH : FABRIC_INFINIBAND;
    g_autoptr(GArray) ports = local_port_list();
    enum fabric_kind kind = FABRIC_INFINIBAND;
    for (unsigned i = 0; i < ports->len; i++) {
        const struct local_port *port = &g_array_index(ports, struct local_port, i);
        if (is_infiniband(port))
            return FABRIC_INFINIBAND;
        if (port->is_omni_path)
            kind = FABRIC_OMNI_PATH;
    }
    return kind;
}

static bool is_down(const struct local_port *port)
{
    return !port->is_switch && port->physical_state != PHYSICAL_LINK_UP && port->state < PORT_INIT;
}

static bool is_asked_for(const struct local_port *port, const struct local_port_request *request)
{
    return (!request->adapter || strcmp(request->adapter, port->adapter) == 0) &&
           (request->number == LOCAL_PORT_ANY || request->number == port->number);
}

char *local_port_objection(const struct local_port *port)
{
    if (port->number == LOCAL_PORT_ANY)
        return g_strdup("cannot be read from /sys/class/infiniband");
    if (!is_infiniband(port) && !port->is_omni_path)
        return g_strdup_printf("is %s", port->link_layer);
    if (port->is_smi_only)
        return g_strdup("is the subnet management device of another port");
    if (is_down(port))
        return g_strdup_printf("is down (%s): check its cable and its switch port",
                               physical_state_names[port->physical_state]);
    return NULL;
}

static bool has_accustomed_port(const GArray *ports, const struct local_port_request *request)
{
    if (request->adapter || request->number != LOCAL_PORT_ANY || !request->accustomed_guid)
        return false;
    for (unsigned i = 0; i < ports->len; i++)
        if (g_array_index(ports, struct local_port, i).guid == request->accustomed_guid)
            return true;
    return false;
}

static char *objection_to(const GArray *ports, const struct local_port *port,
                          const struct local_port_request *request)
{
    char *objection = local_port_objection(port);
    if (objection)
        return objection;
    if (!is_of_kind(port, request->kind))
        return g_strdup_printf("is %s; choose it with -C", fabric_kind_titles[port->is_omni_path]);
    if (!is_asked_for(port, request))
        return g_strdup("is usable, but not the one asked for");
    if (has_accustomed_port(ports, request) && port->guid != request->accustomed_guid)
        return g_strdup("may be on another fabric than the port used so far; choose it with -C");
    if (!local_port_smi(ports, port))
        return g_strdup("cannot send subnet management packets: it is a virtual function, or its "
                        "SMI device is missing");
    return NULL;
}

const struct local_port *local_port_choose(const GArray *ports,
                                           const struct local_port_request *request, GError **error)
{
    const struct local_port *chosen = NULL;
    bool may_come_up = false;
    g_autoptr(GString) objections = g_string_new(NULL);
    for (unsigned i = 0; i < ports->len; i++) {
        const struct local_port *port = &g_array_index(ports, struct local_port, i);
        g_autofree char *objection = objection_to(ports, port, request);
        if (!objection && (!chosen || (chosen->state != PORT_ACTIVE && port->state == PORT_ACTIVE)))
            chosen = port;
        may_come_up |=
            is_of_kind(port, request->kind) && is_down(port) && is_asked_for(port, request);
        g_autofree char *name = local_port_name(port);
        if (objection)
            g_string_append_printf(objections, "%s%s %s", objections->len ? "; " : "", name,
                                   objection);
    }
    if (!ports->len)
        error_set(error,
                  "this host has no %s adapter (/sys/class/infiniband is empty). "
                  "Load the adapter's driver and ib_umad, or try --demo",
                  fabric_kind_titles[request->kind]);
    else if (!chosen)
        error_set(error, "no usable %s port%s%s: %s", fabric_kind_titles[request->kind],
                  request->adapter ? " on " : "", request->adapter ? request->adapter : "",
                  objections->str);
    if (!chosen && may_come_up)
        error_mark_passing(error);
    return chosen;
}
