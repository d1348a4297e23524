#include "model/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static bool is_printable_ascii(const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isprint(bytes[i]))
            return false;
    return true;
}

char *text_clean(const char *bytes, size_t length)
{
    length = strnlen(bytes, length);
    if (is_printable_ascii(bytes, length))
        return g_strndup(bytes, length);

    g_autofree char *valid = g_utf8_make_valid(bytes, length);
    GString *clean = g_string_sized_new(length);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character))
            character = ' ';
        g_string_append_unichar(clean, g_unichar_isprint(character) ? character : 0xfffd);
    }
    return g_string_free(clean, FALSE);
}

char *text_from_time(int64_t wall_us)
{
    /* Not GDateTime, which is several times slower: a day's chart spells thousands. */
    char text[48];
    struct tm utc;
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S",
                             gmtime_r(&(time_t){wall_us / G_USEC_PER_SEC}, &utc));
    snprintf(text + length, sizeof text - length, ".%03dZ", (int)(wall_us % G_USEC_PER_SEC / 1000));
    return g_strdup(text);
}

bool text_to_time(const char *text, int64_t *wall_us)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    g_autoptr(GDateTime) utc = time ? g_date_time_to_utc(time) : NULL; /* NULL past year 9999 */
    if (!utc || g_date_time_to_unix(time) < 0)
        return false;
    *wall_us = g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return true;
}

int text_index(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    return -1;
}

int text_compare_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *text_from_duration(int64_t duration_us)
{
    if (duration_us && duration_us % G_TIME_SPAN_HOUR == 0)
        return g_strdup_printf("%" G_GINT64_FORMAT " h", duration_us / G_TIME_SPAN_HOUR);
    if (duration_us && duration_us % G_TIME_SPAN_MINUTE == 0)
        return g_strdup_printf("%" G_GINT64_FORMAT " min", duration_us / G_TIME_SPAN_MINUTE);
    return g_strdup_printf("%g s", duration_us / 1e6);
}

double text_to_seconds(const char *text)
{
    static const struct {
        const char *suffix;
        int seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *end;
    double number = g_ascii_strtod(text, &end);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && end != text && isfinite(number); i++)
        if (g_ascii_strcasecmp(end, units[i].suffix) == 0)
            return number * units[i].seconds;
    return NAN;
}

double text_percent(double share)
{
    return round(share * 1e4) / 100;
}
