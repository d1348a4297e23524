#include "checks/health/error_window.h"

/* Increases share an entry once they are this many times older than they are apart. */
enum { AGE_PER_ENTRY_LENGTH = 8 };

/* Its amount is taken to be spread evenly over its time. */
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
    int64_t now_us;
};

static void free_port_errors(void *pointer)
{
    struct port_errors *errors = pointer;
    g_array_unref(errors->entries);
    g_free(errors);
}

struct error_window *error_window_new(void)
{
    struct error_window *window = g_new(struct error_window, 1);
    *window = (struct error_window){port_key_table_new(free_port_errors)};
    return window;
}

void error_window_free(struct error_window *window)
{
    g_hash_table_unref(window->ports);
    g_free(window);
}

void error_window_add(struct error_window *window, const struct error_increase *increase,
                      int64_t at_us, int64_t span_us)
{
    struct port_errors *errors = g_hash_table_lookup(window->ports, &increase->port);
    if (!errors) {
        errors = g_new(struct port_errors, 1);
        *errors =
            (struct port_errors){increase->port, g_array_new(FALSE, FALSE, sizeof(struct entry))};
        g_hash_table_insert(window->ports, &errors->key, errors);
    }
    struct entry entry = {at_us - span_us, at_us, increase->amount, increase->counter};
    g_array_append_val(errors->entries, entry);
}

static gboolean age_port(void *key, void *value, void *now)
{
    int64_t now_us = *(int64_t *)now;
    GArray *entries = ((struct port_errors *)value)->entries;
    struct entry *all = (struct entry *)entries->data, *latest[COUNTER_COUNT] = {0};
    unsigned kept = 0;
    for (const struct entry *entry = all; entry < all + entries->len; entry++) {
        struct entry *earlier = latest[entry->counter];
        int64_t age_us = now_us - entry->last_at_us;
        if (age_us >= ERROR_WINDOW_US)
            continue;
        if (earlier && earlier->first_at_us <= entry->first_at_us &&
            (entry->last_at_us - earlier->first_at_us) * AGE_PER_ENTRY_LENGTH <= age_us) {
            earlier->amount = counter_sum(earlier->amount, entry->amount);
            earlier->last_at_us = entry->last_at_us;
        } else {
            all[kept] = *entry;
            latest[all[kept].counter] = &all[kept];
            kept++;
        }
    }
    return !g_array_set_size(entries, kept)->len;
}

void error_window_advance(struct error_window *window, int64_t now_us)
{
    window->now_us = now_us;
    g_hash_table_foreach_remove(window->ports, age_port, &now_us);
}

bool error_window_has(const struct error_window *window, struct port_key port)
{
    return g_hash_table_contains(window->ports, &port);
}

uint64_t error_window_sum(const struct error_window *window, struct port_key port,
                          enum counter counter, int64_t span_us)
{
    const struct port_errors *errors = g_hash_table_lookup(window->ports, &port);
    int64_t start_us = window->now_us - span_us;
    uint64_t sum = 0;
    for (unsigned i = 0; errors && i < errors->entries->len; i++) {
        const struct entry *entry = &g_array_index(errors->entries, struct entry, i);
        if (entry->counter != counter || entry->last_at_us <= start_us)
            continue;
        uint64_t inside = entry->amount;
        if (entry->first_at_us < start_us)
            inside = (unsigned __int128)inside * (entry->last_at_us - start_us) /
                     (entry->last_at_us - entry->first_at_us);
        sum = counter_sum(sum, inside);
    }
    return sum;
}
