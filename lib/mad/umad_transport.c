#include "mad/umad_transport.h"

#include "mad/wire.h"
#include "model/error.h"

#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <string.h>

enum { CLOSED = -1 };

struct umad_transport {
    struct mad_transport base;
    char *adapter;
    struct local_port_request request;
    int fixed_pkey_index;
    GArray *pkeys;
    int fd[MAD_CHANNEL_COUNT];
    int agent[UINT8_MAX + 1]; /* by management class */
};

/* The header's real size is only known once a port is open, and is at most this. */
struct buffer {
    _Alignas(ib_user_mad_t) uint8_t bytes[sizeof(ib_user_mad_t) + MAD_BYTES];
};

static void close_port(struct umad_transport *self)
{
    if (self->fd[MAD_GSI] != CLOSED && self->fd[MAD_GSI] != self->fd[MAD_SMI])
        umad_close_port(self->fd[MAD_GSI]);
    if (self->fd[MAD_SMI] != CLOSED)
        umad_close_port(self->fd[MAD_SMI]);
    self->fd[MAD_SMI] = self->fd[MAD_GSI] = CLOSED;
}

static bool open_device(const struct local_port *port, int *fd, GError **error)
{
    errno = 0;
    int result = umad_open_port(port->adapter, port->number);
    if (result >= 0) {
        *fd = result;
        return true;
    }
    if (errno == EACCES || errno == EPERM)
        return error_set(error,
                         "no permission to open the umad device of %s port %d. Run as root, or "
                         "give this user read and write access to /dev/infiniband/umad*",
                         port->adapter, port->number);
    return error_set(error,
                     "cannot open the umad device of %s port %d (%s). Run 'modprobe ib_umad'; in "
                     "a container, pass in /dev/infiniband",
                     port->adapter, port->number, g_strerror(errno ? errno : -result));
}

static bool register_class(struct umad_transport *self, enum mad_channel channel,
                           enum wire_class class, GError **error)
{
    self->agent[class] = umad_register(self->fd[channel], class, wire_class_version(class),
                                       class == WIRE_CLASS_SA, NULL);
    if (self->agent[class] >= 0)
        return true;
    /* Its result is -EPERM whatever went wrong. */
    return error_set(error, "%s does not allow %s (%s). Use a physical port of a management host",
                     self->base.name,
                     channel == MAD_SMI ? "subnet management packets: QP0 is blocked"
                                        : "general management queries",
                     g_strerror(errno));
}

static bool open_port(struct umad_transport *self, GError **error)
{
    g_autoptr(GArray) ports = local_port_list();
    const struct local_port *port = local_port_choose(ports, &self->request, error);
    if (!port)
        return false;
    const struct local_port *smi = local_port_smi(ports, port);
    g_snprintf(self->base.name, sizeof self->base.name, "%s port %d", port->adapter, port->number);
    if (!open_device(smi, &self->fd[MAD_SMI], error))
        return false;
    self->base.has_one_queue = smi == port;
    if (smi == port)
        self->fd[MAD_GSI] = self->fd[MAD_SMI];
    else if (!open_device(port, &self->fd[MAD_GSI], error))
        return false;
    if (!register_class(self, MAD_SMI, WIRE_CLASS_SMP, error) ||
        !register_class(self, MAD_SMI, WIRE_CLASS_SMP_BY_LID, error) ||
        !register_class(self, MAD_GSI, WIRE_CLASS_PMA, error) ||
        !register_class(self, MAD_GSI, WIRE_CLASS_DEVICE_MANAGEMENT, error) ||
        !register_class(self, MAD_GSI, WIRE_CLASS_SA, error))
        return false;

    g_free(self->adapter);
    self->adapter = g_strdup(port->adapter);
    self->request = (struct local_port_request){self->adapter, port->number};
    return true;
}

/* The subnet manager may rewrite the table at any time. */
static bool reread_pkeys(struct umad_transport *self)
{
    umad_port_t port;
    if (umad_get_port(self->adapter, self->request.number, &port) < 0)
        return false;
    g_array_set_size(self->pkeys, 0);
    g_array_append_vals(self->pkeys, port.pkeys, port.pkeys_size);
    umad_release_port(&port);
    return true;
}

static bool prepare(struct mad_transport *transport, GError **error)
{
    struct umad_transport *self = (struct umad_transport *)transport;
    if (self->fd[MAD_SMI] != CLOSED || open_port(self, error)) {
        if (reread_pkeys(self))
            return true;
        error_set(error, "%s has gone: its driver was unloaded or is resetting", transport->name);
    }
    close_port(self);
    return false;
}

static int pkey_index_for(const struct umad_transport *self, uint16_t pkey)
{
    if (!pkey && self->fixed_pkey_index != UMAD_TRANSPORT_FIND_PKEY)
        return self->fixed_pkey_index;
    int index = local_port_find_pkey((uint16_t *)self->pkeys->data, self->pkeys->len,
                                     pkey ? pkey : PKEY_MANAGEMENT);
    return MAX(index, 0);
}

static int send_mad(struct mad_transport *transport, enum mad_channel channel,
                    const struct mad_address *to, const uint8_t *mad, int timeout_ms)
{
    struct umad_transport *self = (struct umad_transport *)transport;
    struct buffer buffer = {0};
    memcpy(umad_get_mad(&buffer), mad, MAD_BYTES);
    umad_set_addr(&buffer, to->lid, to->qp, to->service_level, channel == MAD_GSI ? UMAD_QKEY : 0);
    if (channel == MAD_GSI)
        umad_set_pkey(&buffer, pkey_index_for(self, to->pkey));
    int agent = self->agent[wire_decode_class(mad)];
    if (umad_send(self->fd[channel], agent, &buffer, MAD_BYTES, timeout_ms, 0) >= 0)
        return 0;
    /* Its result is -EIO whatever went wrong. */
    if (errno != EIO && errno != ENODEV)
        return -EINVAL;
    close_port(self);
    return -ENODEV;
}

static int receive_mad(struct mad_transport *transport, enum mad_channel channel,
                       struct mad_packet *packet, int timeout_ms)
{
    struct umad_transport *self = (struct umad_transport *)transport;
    struct buffer buffer;
    int length = MAD_BYTES;
    int result = umad_recv(self->fd[channel], &buffer, &length, timeout_ms);
    if (result == -ETIMEDOUT || result == -EAGAIN || (result < 0 && errno == EINTR))
        return 0;
    if (result < 0) {
        close_port(self);
        return -ENODEV;
    }
    packet->length = CLAMP(length, 0, MAD_BYTES);
    packet->expired = umad_status(&buffer) != 0;
    memcpy(packet->bytes, umad_get_mad(&buffer), packet->length);
    return 1;
}

static int64_t now_us(struct mad_transport *transport)
{
    return g_get_monotonic_time();
}

static void free_transport(struct mad_transport *transport)
{
    struct umad_transport *self = (struct umad_transport *)transport;
    close_port(self);
    g_array_unref(self->pkeys);
    g_free(self->adapter);
    g_free(self);
}

struct mad_transport *umad_transport_new(const struct local_port_request *request, int pkey_index)
{
    static const struct mad_transport_ops ops = {prepare, send_mad, receive_mad, now_us,
                                                 free_transport};
    struct umad_transport *self = g_new0(struct umad_transport, 1);
    umad_init();
    self->base.ops = &ops;
    self->request = *request;
    self->request.adapter = self->adapter = g_strdup(request->adapter);
    self->fixed_pkey_index = pkey_index;
    self->pkeys = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    self->fd[MAD_SMI] = self->fd[MAD_GSI] = CLOSED;
    return &self->base;
}
