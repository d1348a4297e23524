/* In place of the rest of this folder, in a build without libopamgt. */
#include "model/error.h"
#include "opa/transport.h"

static bool prepare(struct mad_transport *transport, GError **error)
{
    return error_set(error, "this build cannot read a live Omni-Path fabric: it needs libopamgt "
                            "and -Domni_path=enabled. --from reads opareport's snapshots");
}

static int64_t now_us(struct mad_transport *transport)
{
    return g_get_monotonic_time();
}

static void free_transport(struct mad_transport *transport)
{
    g_free(transport);
}

struct mad_transport *opa_transport_new(const struct opa_endpoint *endpoint,
                                        const struct local_port_request *request)
{
    static const struct mad_transport_ops ops = {prepare, .now_us = now_us, .free = free_transport};
    struct mad_transport transport = {&ops, .kind = FABRIC_OMNI_PATH};
    return g_memdup2(&transport, sizeof transport);
}

void opa_reader_take_over(int argc, char **argv)
{
}
