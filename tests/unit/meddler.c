#include "meddler.h"

static int receive(struct mad_transport *transport, enum mad_channel channel,
                   struct mad_packet *packet, int timeout_ms)
{
    const struct meddler *meddler = (const struct meddler *)transport->ops;
    int received = meddler->real->receive(transport, channel, packet, timeout_ms);
    if (received > 0 && !packet->expired)
        meddler->on_reply(meddler->data, packet);
    return received;
}

void meddler_attach(struct meddler *meddler, struct sim *sim,
                    void (*on_reply)(void *data, struct mad_packet *reply), void *data)
{
    *meddler = (struct meddler){*sim->transport.ops, sim->transport.ops, on_reply, data};
    meddler->ops.receive = receive;
    sim->transport.ops = &meddler->ops;
}
