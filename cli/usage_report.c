#include "usage_report.h"

#include "model/text.h"

json_t *usage_ask(struct client *client, const char *resource, const struct range_options *range,
                  int limit, const char *const more[4], GError **error)
{
    struct range_times times;
    if (!range_parse(range, &times, error))
        return NULL;
    g_autofree char *from = times.from_us ? text_from_time(times.from_us) : NULL;
    g_autofree char *to = times.to_us ? text_from_time(times.to_us) : NULL;
    g_autofree char *last =
        times.last_us ? g_strdup_printf("%" G_GINT64_FORMAT, times.last_us / G_USEC_PER_SEC) : NULL;
    g_autofree char *most = g_strdup_printf("%d", limit);
    return client_get(client, resource,
                      (const char *[]){"from", from, "to", to, "last", last, "limit", most, more[0],
                                       more[1], more[2], more[3], NULL},
                      error);
}

void usage_print_range(struct client *client, const json_t *answer)
{
    printf("From %s to %s%s\n", client_text(client, answer, "from"),
           client_text(client, answer, "to"),
           json_is_true(json_object_get(answer, "simulated")) ? " (simulated)" : "");
}

void usage_print_incomplete(const json_t *answer)
{
    double links = client_number(answer, "links_incomplete");
    if (links > 0)
        printf("%.0f link%s could not be read in full, and may hide more.\n", links,
               text_plural(links));
}

void usage_add_figure(struct table *table, const json_t *item, const char *key, int decimals,
                      const char *unit)
{
    if (json_is_number(json_object_get(item, key)))
        table_add(table, "%.*f%s", decimals, client_number(item, key), unit);
    else
        table_add(table, "?");
}

void usage_add_cells(struct table *table, const json_t *item)
{
    usage_add_figure(table, item, "use_percent", 1, "%");
    usage_add_figure(table, item, "peak_percent", 1, "%");
    usage_add_figure(table, item, "congestion_percent", 1, "%");
    usage_add_figure(table, item, "errors", 0, "");
    usage_add_figure(table, item, "flaps", 0, "");
}
