/*
 * Preloaded in place of libibumad: a host with made-up adapters, cabled to the embedded simulator.
 * It is as strict as the kernel where ibsim is not, and it keeps a test away from real adapters.
 *
 * FAKE_UMAD names a file of "ADAPTER KIND" lines, which is reread at each call. With no file the
 * host has no adapter. The kinds: active, init, down, ethernet, unreadable, denied (no permission),
 * blocked (QP0 cannot be registered), limited (in the management partition), and the pair gsi, smi.
 */
#include "sim/fat_tree.h"
#include "sim/sim.h"

#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <string.h>

enum { FIRST_FD = 5000, MAX_FDS = 64, PKEY_INDEX = 3, PKEYS = 8, SHARED_GUID = 0x77 };

static char open_adapters[MAX_FDS][UMAD_CA_NAME_LEN];
static int opened;
static struct sim *sim;

static char **read_words(void)
{
    g_autofree char *text = NULL;
    if (!g_getenv("FAKE_UMAD") || !g_file_get_contents(g_getenv("FAKE_UMAD"), &text, NULL, NULL))
        return g_new0(char *, 1);
    return g_strsplit_set(g_strstrip(text), " \n", 0);
}

/* With a NULL kind, whether the adapter exists. */
static bool is(const char *adapter, const char *kind)
{
    g_auto(GStrv) words = read_words();
    for (char **word = words; word[0] && word[1]; word += 2)
        if (strcmp(word[0], adapter) == 0)
            return !kind || strcmp(word[1], kind) == 0;
    return false;
}

static const char *adapter_of(int fd)
{
    return open_adapters[(fd - FIRST_FD) % MAX_FDS];
}

static int fail(int result, int cause)
{
    errno = cause;
    return result;
}

struct umad_device_node *umad_get_ca_device_list(void)
{
    g_auto(GStrv) words = read_words();
    struct umad_device_node *list = NULL;
    for (char **word = words; word[0] && word[1]; word += 2)
        list = g_memdup2(&(struct umad_device_node){list, g_intern_string(*word)}, sizeof *list);
    return list;
}

void umad_free_ca_device_list(struct umad_device_node *head)
{
    for (struct umad_device_node *next; head; head = next) {
        next = head->next;
        g_free(head);
    }
}

int umad_get_port(const char *name, int number, umad_port_t *port)
{
    if (!is(name, NULL) || is(name, "unreadable"))
        return fail(-EIO, EIO);
    bool down = is(name, "down"), paired = is(name, "gsi") || is(name, "smi");
    *port = (umad_port_t){
        .portnum = 1,
        .state = down               ? PORT_DOWN
                 : is(name, "init") ? PORT_INIT
                                    : PORT_ACTIVE,
        .phys_state = down ? PHYSICAL_POLLING : PHYSICAL_LINK_UP,
        .capmask = htobe32(is(name, "gsi") ? WIRE_PORT_HAS_NO_SMI : 0),
        .port_guid = htobe64(paired ? SHARED_GUID : g_str_hash(name)),
        .pkeys_size = PKEYS,
        .pkeys = calloc(PKEYS, sizeof(uint16_t)),
    };
    port->pkeys[0] = 0x8123;
    port->pkeys[PKEY_INDEX] = is(name, "limited") ? 0x7fff : 0xffff;
    g_strlcpy(port->link_layer, is(name, "ethernet") ? "Ethernet" : "InfiniBand", UMAD_CA_NAME_LEN);
    return 0;
}

int umad_get_ca(const char *name, umad_ca_t *device)
{
    umad_port_t port;
    if (umad_get_port(name, 1, &port) < 0)
        return -EIO;
    *device = (umad_ca_t){.node_type = NODE_ADAPTER, .numports = 1};
    device->ports[1] = g_memdup2(&port, sizeof port);
    g_strlcpy(device->ca_name, name, UMAD_CA_NAME_LEN);
    return 0;
}

int umad_open_port(const char *name, int number)
{
    if (is(name, "denied"))
        return fail(-EIO, EACCES);
    if (!sim) {
        g_autoptr(Snapshot) tree = sim_fat_tree(4, 2, SPEED_NDR);
        sim = sim_new(tree, NULL, 1);
    }
    sim->fabric->ports[sim->local].guid = g_str_hash(name);
    g_strlcpy(open_adapters[opened % MAX_FDS], name, UMAD_CA_NAME_LEN);
    return FIRST_FD + opened++;
}

int umad_close_port(int fd)
{
    return 0;
}

/* As after the first open on a current kernel, when the header has a P_Key index. */
void *umad_get_mad(void *umad)
{
    return ((ib_user_mad_t *)umad)->data;
}

int umad_set_pkey(void *umad, int index)
{
    ((ib_user_mad_t *)umad)->addr.pkey_index = index;
    return 0;
}

int umad_register(int fd, int class, int version, uint8_t rmpp_version,
                  long method_mask[16 / sizeof(long)])
{
    const char *name = adapter_of(fd);
    bool is_smp = class == WIRE_CLASS_SMP || class == WIRE_CLASS_SMP_BY_LID;
    if (is_smp ? is(name, "blocked") || is(name, "gsi") || rmpp_version : is(name, "smi"))
        return fail(-EPERM, EPROTONOSUPPORT);
    return fd * 256 + class;
}

int umad_send(int fd, int agent, void *umad, int length, int timeout_ms, int retries)
{
    const ib_user_mad_t *header = umad;
    const char *name = adapter_of(fd);
    if (!is(name, NULL))
        return fail(-EIO, ENODEV);
    if (agent != fd * 256 + header->data[1] || length != MAD_BYTES || timeout_ms <= 0)
        return fail(-EIO, EINVAL);
    if (is(name, "down"))
        sim_unplug(sim, sim->local);
    else if (sim->fabric->ports[sim->local].peer == NO_INDEX)
        sim_plug(sim, sim->local, sim->fabric->ports[sim->local].lost_peer);
    sim->conditions.counters_blocked = is(name, "limited") || header->addr.pkey_index != PKEY_INDEX;
    struct mad_address to = {be32toh(header->addr.qpn), be16toh(header->addr.lid)};
    return sim->transport.ops->send(&sim->transport, to.qp ? MAD_GSI : MAD_SMI, &to, header->data,
                                    timeout_ms);
}

int umad_recv(int fd, void *umad, int *length, int timeout_ms)
{
    if (!is(adapter_of(fd), NULL))
        return fail(-EIO, EIO);
    if (*length < MAD_BYTES)
        return fail(-EINVAL, EINVAL);
    struct mad_packet packet;
    if (!sim->transport.ops->receive(&sim->transport, MAD_SMI, &packet, timeout_ms))
        return fail(-ETIMEDOUT, ETIMEDOUT);
    ib_user_mad_t *header = umad;
    *header = (ib_user_mad_t){.status = packet.expired ? ETIMEDOUT : 0};
    memcpy(header->data, packet.bytes, packet.length);
    *length = packet.length;
    return 0;
}
