#include "checks/health/error_window.h"

#include <string.h>

/* Increases close in time share an entry, which bounds memory and blurs the edge by a twentieth. */
enum { ENTRIES_PER_WINDOW = 20 };

struct entry {
    int64_t first_at_us, last_at_us;
    uint64_t amount;
    enum counter counter;
};

struct port_errors {
    struct port_key key;
    GArray *entries; /* oldest first */
};

struct error_window {
    GHashTable *ports;
};

static bool is_down_in(const struct snapshot *snapshot, struct port_key key)
{
    uint32_t port = snapshot ? snapshot_recall_port(snapshot, key) : NO_INDEX;
    return port != NO_INDEX && snapshot->ports[port].lost_peer != NO_INDEX;
}

GArray *error_increases(const struct snapshot *before, const struct snapshot *now,
                        int64_t window_us, uint64_t also)
{
    GArray *increases = g_array_new(FALSE, FALSE, sizeof(struct error_increase));
    for (uint32_t port = 0; now->readings && port < now->port_count; port++) {
        const struct reading *reading = &now->readings[port];
        int64_t span_us = reading->interval_us[COUNTER_GROUP_HEALTH];
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            if (!reading_delta(reading, counter) ||
                !(counter_is_error(counter) || also & COUNTER_BIT(counter)))
                continue;
            struct error_increase increase = {snapshot_port_key(now, port), counter,
                                              reading_delta(reading, counter)};
            if (span_us > window_us)
                increase.amount = (unsigned __int128)increase.amount * window_us / span_us;
            if (increase.amount &&
                (counter == COUNTER_LINK_DOWNED ||
                 !(is_down_in(now, increase.port) || is_down_in(before, increase.port))))
                g_array_append_val(increases, increase);
        }
    }
    return increases;
}

static void free_port_errors(void *pointer)
{
    struct port_errors *errors = pointer;
    g_array_unref(errors->entries);
    g_free(errors);
}

struct error_window *error_window_new(void)
{
    struct error_window *window = g_new(struct error_window, 1);
    window->ports = port_key_table_new(free_port_errors);
    return window;
}

void error_window_free(struct error_window *window)
{
    g_hash_table_unref(window->ports);
    g_free(window);
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

void error_window_add(struct error_window *window, const struct error_increase *increase,
                      int64_t at_us, int64_t window_us)
{
    struct port_errors *errors = g_hash_table_lookup(window->ports, &increase->port);
    if (!errors) {
        errors = g_new(struct port_errors, 1);
        *errors =
            (struct port_errors){increase->port, g_array_new(FALSE, FALSE, sizeof(struct entry))};
        g_hash_table_insert(window->ports, &errors->key, errors);
    }
    for (unsigned i = errors->entries->len; i-- > 0;) {
        struct entry *entry = &g_array_index(errors->entries, struct entry, i);
        if (at_us - entry->first_at_us >= window_us / ENTRIES_PER_WINDOW)
            break;
        if (entry->counter == increase->counter) {
            entry->amount = saturating_sum(entry->amount, increase->amount);
            entry->last_at_us = at_us;
            return;
        }
    }
    struct entry entry = {at_us, at_us, increase->amount, increase->counter};
    g_array_append_val(errors->entries, entry);
}

static gboolean expire_port(void *key, void *value, void *oldest_us)
{
    GArray *entries = ((struct port_errors *)value)->entries;
    for (unsigned i = entries->len; i-- > 0;)
        if (g_array_index(entries, struct entry, i).last_at_us <= *(int64_t *)oldest_us)
            g_array_remove_index(entries, i);
    return !entries->len;
}

void error_window_expire(struct error_window *window, int64_t now_us, int64_t window_us)
{
    int64_t oldest_us = now_us - window_us;
    g_hash_table_foreach_remove(window->ports, expire_port, &oldest_us);
}

bool error_window_sum(const struct error_window *window, struct port_key port,
                      uint64_t sums[COUNTER_COUNT])
{
    const struct port_errors *errors = g_hash_table_lookup(window->ports, &port);
    if (!errors)
        return false;
    memset(sums, 0, COUNTER_COUNT * sizeof *sums);
    for (unsigned i = 0; i < errors->entries->len; i++) {
        const struct entry *entry = &g_array_index(errors->entries, struct entry, i);
        sums[entry->counter] = saturating_sum(sums[entry->counter], entry->amount);
    }
    return true;
}
