#include "analysis/marks.h"

#include "formats/scan.h"
#include "formats/text_file.h"
#include "model/text.h"

#include <string.h>

/* Then a line for each port: its GUID, its number, and NAME=VALUE for each counter above zero. */
#define HEADER "fabwatch-marks 1 "

struct port_mark {
    struct port_key key;
    uint64_t ticks[COUNTER_COUNT];
};

struct marks *marks_new(void)
{
    struct marks *marks = g_new0(struct marks, 1);
    marks->ports = port_key_table_new(g_free);
    return marks;
}

void marks_free(struct marks *marks)
{
    g_hash_table_unref(marks->ports);
    g_free(marks);
}

static struct port_mark *mark_for(struct marks *marks, struct port_key key)
{
    struct port_mark *mark = g_hash_table_lookup(marks->ports, &key);
    if (!mark) {
        mark = g_new0(struct port_mark, 1);
        mark->key = key;
        g_hash_table_insert(marks->ports, &mark->key, mark);
    }
    return mark;
}

static bool read_port(struct marks *marks, char *line)
{
    const char *at = line;
    uint64_t guid, number;
    if (!scan_guid(&at, &guid) || !scan_decimal(&at, NODE_MAX_PORTS, &number) ||
        g_hash_table_size(marks->ports) == SNAPSHOT_MAX_PORTS)
        return false;
    struct port_mark *mark = mark_for(marks, (struct port_key){guid, number});
    char *rest = line + (at - line);
    for (const char *name; (name = strtok_r(NULL, " =", &rest));) {
        const char *value = strtok_r(NULL, " =", &rest);
        enum counter counter = counter_named(name);
        if (!value || counter == COUNTER_COUNT ||
            !counter_parse(counter, value, &mark->ticks[counter]))
            return false;
    }
    return true;
}

struct marks *marks_load(const char *path, GError **error)
{
    g_autoptr(Marks) marks = marks_new();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&marks);
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, TEXT_FILE_LARGE_MIB, error))
        return NULL;
    char *line = text_file_next_line(&file);
    bool is_sound = line && g_str_has_prefix(line, HEADER) &&
                    text_to_time(line + strlen(HEADER), &marks->at_us);
    while (is_sound && (line = text_file_next_line(&file)))
        is_sound = read_port(marks, line);
    if (is_sound && file.line_ended)
        return g_steal_pointer(&marks);
    text_file_fail(&file, error,
                   "the last check's counters are damaged; delete this file to start again from "
                   "the totals");
    return NULL;
}

GString *marks_text(const struct marks *marks)
{
    g_autofree char *time = text_from_time(marks->at_us);
    GString *text = g_string_new(NULL);
    g_string_printf(text, HEADER "%s\n", time);
    GHashTableIter ports;
    g_hash_table_iter_init(&ports, marks->ports);
    for (void *value; g_hash_table_iter_next(&ports, NULL, &value);) {
        const struct port_mark *mark = value;
        g_string_append_printf(text, GUID_FORMAT " %u", mark->key.guid, mark->key.number);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            if (!mark->ticks[counter])
                continue;
            char digits[COUNTER_TEXT_BYTES];
            counter_format(counter, mark->ticks[counter], digits);
            g_string_append_printf(text, " %s=%s", counter_table[counter].name, digits);
        }
        g_string_append_c(text, '\n');
    }
    return text;
}

static bool was_read(const struct reading *reading, enum counter counter)
{
    return reading->has_total & COUNTER_BIT(counter) &&
           reading->state[counter] != COUNTER_UNREACHABLE &&
           reading->state[counter] != COUNTER_UNSUPPORTED;
}

struct error_window *marks_increases(const struct marks *marks, const struct snapshot *fabric)
{
    struct error_window *increases = error_window_new();
    for (uint32_t port = 0; fabric->readings && port < fabric->port_count; port++) {
        const struct reading *reading = &fabric->readings[port];
        struct port_key key = snapshot_port_key(fabric, port);
        const struct port_mark *mark = g_hash_table_lookup(marks->ports, &key);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
            uint64_t now = reading_raw(reading, counter), then = mark ? mark->ticks[counter] : 0;
            struct error_increase increase = {key, counter, now < then ? now : now - then};
            if (increase.amount && was_read(reading, counter))
                error_window_add(increases, &increase, 0, 0);
        }
    }
    return increases;
}

void marks_advance(struct marks *marks, const struct snapshot *fabric)
{
    marks->at_us = fabric->taken_at_us;
    for (uint32_t port = 0; fabric->readings && port < fabric->port_count; port++) {
        const struct reading *reading = &fabric->readings[port];
        struct port_mark *mark =
            reading->has_total ? mark_for(marks, snapshot_port_key(fabric, port)) : NULL;
        for (enum counter counter = 0; mark && counter < COUNTER_COUNT; counter++)
            if (was_read(reading, counter))
                mark->ticks[counter] = reading_raw(reading, counter);
    }
}
