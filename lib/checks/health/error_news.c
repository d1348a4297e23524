#include "checks/health/error_news.h"

/* A delta that spans more than this, as after our own downtime, is spread over its span. */
static const int64_t ORDINARY_SPAN_US = 2 * G_TIME_SPAN_MINUTE;

struct error_news {
    /* Ports whose link went down with a switch or a host, until both ends have been read again. */
    GHashTable *disturbed;
};

struct disturbance {
    struct port_key key;
    /* A host that kept its counters did not reboot, so its own count of drops is believed. */
    bool own_count_stands;
};

struct error_news *error_news_new(void)
{
    struct error_news *news = g_new(struct error_news, 1);
    news->disturbed = port_key_table_new(g_free);
    return news;
}

void error_news_free(struct error_news *news)
{
    g_hash_table_unref(news->disturbed);
    g_free(news);
}

static bool has_restarted(const struct snapshot *now, uint32_t port)
{
    return port != NO_INDEX && now->readings[port].state[COUNTER_TRANSMIT_DATA] == COUNTER_RESET;
}

static bool is_absent_switch(const struct snapshot *now, uint32_t port)
{
    return port >= now->port_count && snapshot_node_of(now, port)->type == NODE_SWITCH;
}

static void note_disturbances(struct error_news *news, const struct snapshot *now)
{
    for (uint32_t port = 0; port < now->known_port_count; port++) {
        uint32_t far = now->ports[port].lost_peer;
        if (far == NO_INDEX || (port < now->port_count && far < now->port_count))
            continue;
        struct disturbance *disturbance = g_new(struct disturbance, 1);
        *disturbance = (struct disturbance){
            snapshot_port_key(now, port),
            port >= now->port_count && !is_absent_switch(now, port) && !is_absent_switch(now, far)};
        g_hash_table_replace(news->disturbed, &disturbance->key, disturbance);
    }
}

static gboolean has_settled(void *key, void *value, void *snapshot)
{
    const struct snapshot *now = snapshot;
    uint32_t port = snapshot_recall_port(now, *(struct port_key *)key);
    uint32_t far = port == NO_INDEX ? NO_INDEX : port_far_end(&now->ports[port]);
    if (far == NO_INDEX)
        return TRUE;
    const struct reading *ends[] = {&now->readings[port], &now->readings[far]};
    return now->ports[port].peer != NO_INDEX && (!ends[0]->wanted || reading_is_fresh(ends[0])) &&
           (!ends[1]->wanted || reading_is_fresh(ends[1]));
}

static bool is_lost_in(const struct snapshot *snapshot, struct port_key key)
{
    uint32_t port = snapshot ? snapshot_recall_port(snapshot, key) : NO_INDEX;
    return port != NO_INDEX && snapshot->ports[port].lost_peer != NO_INDEX;
}

static bool is_news(const struct error_news *news, const struct snapshot *before,
                    const struct snapshot *now, uint32_t port, enum counter counter)
{
    struct port_key key = snapshot_port_key(now, port);
    const struct disturbance *disturbance = g_hash_table_lookup(news->disturbed, &key);
    if (counter != COUNTER_LINK_DOWNED)
        return !disturbance && !is_lost_in(now, key) && !is_lost_in(before, key);
    return (!disturbance || disturbance->own_count_stands) && !has_restarted(now, port) &&
           !has_restarted(now, now->ports[port].peer);
}

GArray *error_news_gather(struct error_news *news, const struct snapshot *before,
                          const struct snapshot *now, int64_t steady_us, uint64_t also,
                          struct error_window *window)
{
    GArray *increases = g_array_new(FALSE, FALSE, sizeof(struct error_increase));
    if (!now->readings)
        return increases;
    if (before && !g_hash_table_size(news->disturbed))
        note_disturbances(news, before);
    note_disturbances(news, now);
    for (uint32_t port = 0; port < now->port_count; port++) {
        const struct reading *reading = &now->readings[port];
        int64_t span_us = reading->interval_us[COUNTER_GROUP_HEALTH];
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            uint64_t amount = reading_delta(reading, counter);
            if (!amount || !(counter_is_error(counter) || also & COUNTER_BIT(counter)) ||
                !is_news(news, before, now, port, counter))
                continue;
            struct error_increase increase = {snapshot_port_key(now, port), counter, amount};
            error_window_add(window, &increase, steady_us,
                             span_us > ORDINARY_SPAN_US ? span_us : 0);
            /* What is stored has one time, so it can only be the share that is surely recent. */
            if (span_us > G_TIME_SPAN_HOUR)
                increase.amount = (unsigned __int128)amount * G_TIME_SPAN_HOUR / span_us;
            if (increase.amount)
                g_array_append_val(increases, increase);
        }
    }
    g_hash_table_foreach_remove(news->disturbed, has_settled, (void *)now);
    error_window_advance(window, steady_us);
    return increases;
}
