#include "range.h"

#include "model/error.h"
#include "model/text.h"

#include <math.h>

static const double MAX_LAST_SECONDS = 3650.0 * 86400;

void range_options_clear(struct range_options *options)
{
    g_free(options->from);
    g_free(options->to);
    g_free(options->last);
}

static bool parse_time(const char *option, const char *text, int64_t *wall_us, GError **error)
{
    if (!text)
        return true;
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, local);
    if (!time || g_date_time_to_unix(time) < 0)
        return error_set(error, "%s must be a time, as 2027-01-31T09:00:00, not '%s'", option,
                         text);
    *wall_us =
        MAX(g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time), 1);
    return true;
}

bool range_parse(const struct range_options *options, struct range_times *times, GError **error)
{
    *times = (struct range_times){0};
    if (options->from && options->last)
        return error_set(error, "give --from or --last, but not both");
    double seconds = options->last ? text_to_seconds(options->last) : 0;
    if (options->last && !(seconds >= 1 && seconds <= MAX_LAST_SECONDS))
        return error_set(error, "--last must be from 1s to 3650d, as 15m, not '%s'", options->last);
    times->last_us = llround(seconds) * G_USEC_PER_SEC;
    /* That is what Slurm gives as the end of a job that is still running. */
    const char *to = g_strcmp0(options->to, "Unknown") == 0 ? NULL : options->to;
    if (!parse_time("--from", options->from, &times->from_us, error) ||
        !parse_time("--to", to, &times->to_us, error))
        return false;
    return times->from_us <= (to ? times->to_us : g_get_real_time()) ||
           error_set(error, "--from must not be later than %s", to ? "--to" : "now");
}
