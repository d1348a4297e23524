#include "link_errors.h"

static void append_errors(GString *text, const struct snapshot *fabric, uint32_t port,
                          const char *end)
{
    const struct reading *reading = &fabric->readings[port];
    if (reading->wanted && !reading_is_fresh(reading))
        g_string_append_printf(text, "%s%sunreachable", text->len ? ", " : "", end);
    for (enum counter counter = 0; reading_is_fresh(reading) && counter < COUNTER_COUNT; counter++)
        if (counter_is_error(counter) && reading_total(reading, counter))
            g_string_append_printf(text, "%s%s%s %" PRIu64 "%s", text->len ? ", " : "", end,
                                   counter_table[counter].name, reading_total(reading, counter),
                                   reading->state[counter] == COUNTER_SATURATED ? "+" : "");
}

char *link_errors_describe(const struct snapshot *fabric, uint32_t port)
{
    GString *text = g_string_new(NULL);
    if (fabric->readings) {
        append_errors(text, fabric, port, "");
        if (fabric->ports[port].peer != NO_INDEX)
            append_errors(text, fabric, fabric->ports[port].peer, "peer's ");
        if (!text->len && fabric->readings[port].wanted)
            g_string_append(text, "none");
    }
    return g_string_free(text, FALSE);
}
