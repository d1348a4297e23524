#include "sweep/suspects.h"

#include "sweep/lid_check.h"

enum { MIN_PORTS_VERIFIED = 16 };
/* A prime above any port count: its steps visit every port, and spread a slice over devices. */
static const uint64_t VERIFY_STRIDE = 2654435761;

struct suspects {
    GHashTable *retrained; /* port keys */
    uint32_t cursor;
};

struct suspects *suspects_new(void)
{
    struct suspects *suspects = g_new(struct suspects, 1);
    *suspects = (struct suspects){port_key_table_new(g_free)};
    return suspects;
}

void suspects_free(struct suspects *suspects)
{
    g_hash_table_unref(suspects->retrained);
    g_free(suspects);
}

void suspects_note_retraining(struct suspects *suspects, const struct snapshot *fabric,
                              const struct snapshot *last)
{
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        const struct reading *reading = &fabric->readings[port];
        if (reading_delta(reading, COUNTER_LINK_DOWNED) ||
            reading_delta(reading, COUNTER_LINK_ERROR_RECOVERY) || lid_is_new(fabric, last, port)) {
            struct port_key key = snapshot_port_key(fabric, port);
            g_hash_table_add(suspects->retrained, g_memdup2(&key, sizeof key));
        }
    }
}

bool *suspects_take(struct suspects *suspects, const struct snapshot *last, double share)
{
    bool *taken = g_new0(bool, last->known_port_count + 1);
    uint32_t slice = last->port_count;
    if (share < 1)
        slice = MIN(slice, MAX(MIN_PORTS_VERIFIED, (uint32_t)(share * slice) + 1));
    for (uint32_t i = 0; i < slice; i++) {
        uint32_t port = suspects->cursor = (suspects->cursor + VERIFY_STRIDE) % last->port_count;
        /* One end's turn covers the cable; port 0's covers the switch's description. */
        taken[port] = last->ports[port].peer > port;
    }

    GHashTableIter keys;
    g_hash_table_iter_init(&keys, suspects->retrained);
    for (void *key; g_hash_table_iter_next(&keys, &key, NULL);) {
        uint32_t port = snapshot_find_port(last, *(struct port_key *)key);
        if (port != NO_INDEX)
            taken[port] = true;
    }
    g_hash_table_remove_all(suspects->retrained);
    return taken;
}
