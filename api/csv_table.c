#include "api/csv_table.h"

#include "formats/csv_cell.h"
#include "model/text.h"

#include <math.h>
#include <string.h>

#define FINDING "rule severity message subjects"
#define NODE "guid name type description port_count system_guid vendor_id device_id silent excluded"
#define USAGE                                                                                      \
    "use_percent peak_percent transmit_bytes_per_second receive_bytes_per_second "                 \
    "wait_ticks_per_second congestion_percent errors flaps down_seconds incomplete"
#define ENDS "a.name a.guid a.port b.name b.guid b.port"
#define RATE "lanes speed gbps"

/* A column is the path to a member. "counters" stands for the total of each that the fabric has. */
static const struct table {
    const char *path, *columns;
} tables[] = {
    {"/api/v1/alerts", "id state started_at resolved_at " FINDING
                       " affected_hosts silenced_by acknowledged_by simulated"},
    {"/api/v1/cables", ENDS " up flaps recoveries errors bit_error_rate_5m bit_error_rate_24h"},
    {"/api/v1/events", "id at type severity message subjects"},
    {"/api/v1/findings", FINDING},
    {"/api/v1/job", "score role " ENDS " reason lost_rate_percent " USAGE},
    {"/api/v1/links", ENDS " " RATE},
    {"/api/v1/marks", "name created_at owner scope minimum_bytes verdict"},
    {"/api/v1/nodes", NODE},
    {"/api/v1/ports",
     "name guid port lid state physical_state " RATE " peer.name peer.guid peer.port "
     "transmit.bytes_per_second transmit.utilization_percent receive.bytes_per_second "
     "receive.utilization_percent counters"},
    {"/api/v1/search", NODE},
    {"/api/v1/silences",
     "id kind state created_at expires_at ended_at owner reason scope rule alert outcome"},
    {"/api/v1/top", "name guid port " ENDS " links " USAGE},
};

static const struct table *find_table(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (strcmp(path, tables[i].path) == 0)
            return &tables[i];
    return NULL;
}

bool csv_table_exists(const char *path)
{
    return find_table(path);
}

static void add_counters(GPtrArray *columns, const struct snapshot *snapshot)
{
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_exists(counter, snapshot->kind))
            g_ptr_array_add(columns,
                            g_strdupv((char *[]){"counters", (char *)counter_table[counter].name,
                                                 "total", NULL}));
}

GPtrArray *csv_table_columns(const char *path, const struct view *view)
{
    GPtrArray *columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) names = g_strsplit(find_table(path)->columns, " ", 0);
    for (char **name = names; *name; name++) {
        if (strcmp(*name, "counters") == 0)
            add_counters(columns, view->snapshot);
        else
            g_ptr_array_add(columns, g_strsplit(*name, ".", 0));
    }
    return columns;
}

static void end_cell(GString *out, const GPtrArray *columns, unsigned column)
{
    g_string_append(out, column + 1 < columns->len ? "," : "\r\n");
}

void csv_table_append_heading(GString *out, const GPtrArray *columns)
{
    for (unsigned i = 0; i < columns->len; i++) {
        char **steps = columns->pdata[i];
        g_autofree char *name = g_strjoinv("_", steps + (strcmp(*steps, "counters") == 0));
        g_string_append(out, name);
        end_cell(out, columns, i);
    }
}

/* Of names, or of subjects, as "leaf3 port 11; spine0 port 4". */
static void append_list(GString *out, const json_t *list)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i), *port = json_object_get(item, "port");
        const char *name =
            json_string_value(json_is_object(item) ? json_object_get(item, "name") : item);
        g_string_append_printf(text, "%s%s", i ? "; " : "", name ? name : "");
        if (json_is_number(port))
            g_string_append_printf(text, " port %.0f", json_number_value(port));
    }
    csv_cell_append(out, text->str);
}

static void append_number(GString *out, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(number) && fabs(number) >= 1e12)
        g_string_append(out, g_ascii_formatd(digits, sizeof digits, "%.0f", number));
    else if (isfinite(number))
        writer_number(&(struct writer){out}, NULL, number);
}

/* What is unknown is left empty. */
static void append_cell(GString *out, const json_t *value)
{
    if (json_is_string(value))
        csv_cell_append(out, json_string_value(value));
    else if (json_is_number(value))
        append_number(out, json_number_value(value));
    else if (json_is_boolean(value))
        g_string_append(out, json_is_true(value) ? "true" : "false");
    else if (json_is_array(value))
        append_list(out, value);
}

void csv_table_append_row(GString *out, const GPtrArray *columns, const json_t *item)
{
    for (unsigned i = 0; i < columns->len; i++) {
        const json_t *value = item;
        for (char **step = columns->pdata[i]; *step; step++)
            value = json_object_get(value, *step);
        append_cell(out, value);
        end_cell(out, columns, i);
    }
}

/* These add a cell after the first. NULL and NAN are unknown. */

static void add_text(GString *out, const char *text)
{
    g_string_append_c(out, ',');
    if (text)
        csv_cell_append(out, text);
}

static void add_number(GString *out, double number)
{
    append_number(g_string_append_c(out, ','), number);
}

static void add_guid_and_port(GString *out, struct port_key key)
{
    writer_guid(&(struct writer){g_string_append_c(out, ',')}, NULL, key.guid);
    add_number(out, key.number);
}

static void add_link(GString *out, const struct snapshot *snapshot, uint32_t port)
{
    uint32_t peer = snapshot->ports[port].peer;
    struct rate rate = snapshot_link_rate(snapshot, port);
    add_number(out, rate.lanes ? (double)rate.lanes : NAN);
    add_text(out, peer != NO_INDEX || rate.speed ? rate_speed_name(rate.speed) : NULL);
    add_number(out, rate_gbps(rate) > 0 ? rate_gbps(rate) : NAN);
    if (peer == NO_INDEX) {
        g_string_append(out, ",,,");
        return;
    }
    add_text(out, snapshot_node_of(snapshot, peer)->name);
    add_guid_and_port(out, snapshot_port_key(snapshot, peer));
}

static void add_reading(GString *out, const struct snapshot *snapshot, uint32_t port)
{
    const struct reading *reading = snapshot->readings ? &snapshot->readings[port] : NULL;
    for (enum counter counter = COUNTER_TRANSMIT_DATA; counter <= COUNTER_RECEIVE_DATA; counter++) {
        struct throughput use = {THROUGHPUT_UNKNOWN};
        if (reading)
            use = reading_throughput(reading, counter, snapshot_link_rate(snapshot, port));
        bool known = use.validity != THROUGHPUT_UNKNOWN;
        add_number(out, known ? round(use.bytes_per_second) : NAN);
        add_number(out, known ? text_percent(use.utilization) : NAN);
    }
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        char cell[1 + COUNTER_TEXT_BYTES] = ",";
        if (reading && reading->wanted && reading->state[counter] != COUNTER_UNSUPPORTED &&
            reading->has_total & COUNTER_BIT(counter))
            counter_format(counter, reading_total(reading, counter), cell + 1);
        if (counter_exists(counter, snapshot->kind))
            g_string_append(out, cell);
    }
}

void csv_table_append_port(GString *out, const struct view *view, uint32_t index)
{
    const struct snapshot *snapshot = view->snapshot;
    const struct port *port = &snapshot->ports[index];
    csv_cell_append(out, snapshot_node_of(snapshot, index)->name);
    add_guid_and_port(out, snapshot_port_key(snapshot, index));
    add_number(out, port->lid ? (double)port->lid : NAN);
    add_text(out, port_state_names[port->state]);
    add_text(out, physical_state_names[port->physical_state]);
    add_link(out, snapshot, index);
    add_reading(out, snapshot, index);
    g_string_append(out, "\r\n");
}

json_t *csv_table_parse(const GString *json)
{
    return json_loadb(json->str, json->len, JSON_DECODE_INT_AS_REAL, NULL);
}
