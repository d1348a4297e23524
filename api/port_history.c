/* One counter of one port, through time. */
#include "api/csv_table.h"
#include "api/past.h"
#include "api/resources.h"
#include "model/text.h"
#include "store/series.h"

#include <math.h>

enum { MAX_POINTS = 100000, MAX_STEP_SECONDS = 366 * 86400 };

enum format { FORMAT_JSON, FORMAT_CSV };

struct question {
    struct port_key port;
    struct time_range range;
    int counter, format;
    uint64_t step_seconds; /* 0 for the finest that there is */
};

struct chart {
    enum counter counter;
    struct time_range range;
    int64_t step_us; /* 0 for a point a sweep */
    GArray *points;  /* struct history_point */
};

static struct history_point *point_at(const struct chart *chart, unsigned index)
{
    return &g_array_index(chart->points, struct history_point, index);
}

static void add_sweep(void *context, const struct history_point *sweep)
{
    struct chart *chart = context;
    unsigned count = chart->points->len;
    int64_t last_us = count ? point_at(chart, count - 1)->at_us : chart->range.from_us;
    if (sweep->follows_gap)
        g_array_append_vals(chart->points,
                            &(struct history_point){last_us + (sweep->at_us - last_us) / 2}, 1);
    g_array_append_vals(chart->points, sweep, 1);
}

static void add_to_step(void *context, const struct history_point *part)
{
    struct chart *chart = context;
    struct history_point *point =
        point_at(chart, (part->at_us - 1 - point_at(chart, 0)->at_us) / chart->step_us);
    if (!part->known)
        return;
    point->known = true;
    point->increase = counter_sum(point->increase, part->increase);
    point->span_ms += part->span_ms;
    point->peak = MAX(point->peak, part->peak);
}

/* Every step has a point, named by its start, so that one with no sweep shows as unknown. */
static bool lay_out_steps(struct chart *chart)
{
    if (chart->range.from_us == chart->range.to_us)
        return true;
    for (int64_t at_us = chart->range.from_us - chart->range.from_us % chart->step_us;
         at_us < chart->range.to_us && chart->points->len <= MAX_POINTS; at_us += chart->step_us)
        g_array_append_vals(chart->points, &(struct history_point){at_us}, 1);
    return chart->points->len <= MAX_POINTS;
}

static enum resolution coarsest_within(int64_t step_us)
{
    enum resolution resolution = step_us ? RESOLUTION_DAY : RESOLUTION_SWEEP;
    while (step_us % layout_period_us[resolution])
        resolution--;
    return resolution;
}

/* Returns false if there are too many points. */
static bool read_chart(struct chart *chart, struct database *database, uint32_t series)
{
    g_auto(HistoryPlan) plan = {0};
    history_plan(&plan, database, chart->range, coarsest_within(chart->step_us));
    chart->range = plan.range;
    if (plan.finest != RESOLUTION_SWEEP) {
        int64_t period_us = layout_period_us[plan.finest];
        chart->step_us = MAX((chart->step_us + period_us - 1) / period_us, 1) * period_us;
    }
    if (chart->step_us && !lay_out_steps(chart))
        return false;
    history_read_counter(database, &plan, series, chart->counter,
                         chart->step_us ? add_to_step : add_sweep, chart);
    return chart->points->len <= MAX_POINTS;
}

static double in_units(const struct chart *chart, double ticks_per_second)
{
    double rate = ticks_per_second * counter_table[chart->counter].scale;
    return rate >= 1000 ? round(rate) : round(rate * 1e6) / 1e6;
}

static double mean_rate(const struct chart *chart, const struct history_point *point)
{
    return point->known && point->span_ms ? in_units(chart, point->increase * 1e3 / point->span_ms)
                                          : NAN;
}

/* A stored peak is rounded, and so could fall just short of the mean. */
static double peak_rate(const struct chart *chart, const struct history_point *point)
{
    double mean = mean_rate(chart, point);
    return isnan(mean) || !chart->step_us
               ? mean
               : fmax(mean, in_units(chart, rollup_peak_per_second(point->peak)));
}

static void write_json(struct writer *writer, const struct view *view, const struct chart *chart)
{
    writer_open_object(writer, NULL);
    writer_string(writer, "counter", counter_table[chart->counter].name);
    past_write_range(writer, view, chart->range);
    writer_known_integer(writer, "step_seconds", chart->step_us / G_USEC_PER_SEC);
    writer_open_array(writer, "points");
    for (unsigned i = 0; i < chart->points->len; i++) {
        char increase[COUNTER_TEXT_BYTES] = "null";
        if (point_at(chart, i)->known)
            counter_format(chart->counter, point_at(chart, i)->increase, increase);
        writer_open_array(writer, NULL);
        writer_time(writer, NULL, point_at(chart, i)->at_us);
        writer_raw(writer, NULL, increase);
        writer_close_array(writer);
    }
    writer_close_array(writer);
    writer_open_array(writer, "mean_per_second");
    for (unsigned i = 0; i < chart->points->len; i++)
        writer_number(writer, NULL, mean_rate(chart, point_at(chart, i)));
    writer_close_array(writer);
    writer_open_array(writer, "peak_per_second");
    for (unsigned i = 0; i < chart->points->len; i++)
        writer_number(writer, NULL, peak_rate(chart, point_at(chart, i)));
    writer_close_array(writer);
    writer_close_object(writer);
    g_string_append_c(writer->out, '\n');
}

static void write_csv(GString *out, const struct chart *chart)
{
    g_string_append_printf(out, "time,%s,mean_per_second,peak_per_second\r\n",
                           counter_table[chart->counter].name);
    for (unsigned i = 0; i < chart->points->len; i++) {
        const struct history_point *point = point_at(chart, i);
        g_autofree char *time = text_from_time(point->at_us);
        char increase[COUNTER_TEXT_BYTES] = "";
        if (point->known)
            counter_format(chart->counter, point->increase, increase);
        if (isnan(mean_rate(chart, point)))
            g_string_append_printf(out, "%s,%s,,\r\n", time, increase);
        else
            g_string_append_printf(out, "%s,%s,%.15g,%.15g\r\n", time, increase,
                                   mean_rate(chart, point), peak_rate(chart, point));
    }
}

static void *run(const struct query *query, GError **error)
{
    const struct question *question = query->parameters;
    const struct snapshot *now = query->view->snapshot;
    uint32_t series = series_find(query->database, question->port);
    if (series == NO_INDEX && (!now || snapshot_recall_port(now, question->port) == NO_INDEX))
        return query_refuse(error, MHD_HTTP_NOT_FOUND,
                            "there is no port %u of " GUID_FORMAT ", now or in the history",
                            question->port.number, question->port.guid);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct history_point));
    struct chart chart = {question->counter, question->range,
                          question->step_seconds * G_USEC_PER_SEC, points};
    if (!read_chart(&chart, query->database, series))
        return query_refuse(error, MHD_HTTP_BAD_REQUEST,
                            "that is over %d points: narrow from and to, or give a longer step",
                            MAX_POINTS);
    struct writer writer = {g_string_new(NULL)};
    if (question->format == FORMAT_CSV)
        write_csv(writer.out, &chart);
    else
        write_json(&writer, query->view, &chart);
    return writer.out;
}

/* The port need not be on the fabric now. */
static bool read_port(struct request *request, struct port_key *port)
{
    uint64_t number;
    if (!guid_parse(request->captures[0], &port->guid))
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, "guid must be hexadecimal, not '%s'",
                              request->captures[0]);
    if (!g_ascii_string_to_unsigned(request->captures[1], 10, 0, UINT8_MAX, &number, NULL))
        return request_refuse(request, MHD_HTTP_BAD_REQUEST,
                              "port must be a number up to 255, not '%s'", request->captures[1]);
    port->number = number;
    return true;
}

void resource_port_history(struct request *request)
{
    static const char *const formats[] = {"json", "csv"};
    static const char *const types[] = {"application/json", CSV_TABLE_TYPE};
    const struct snapshot *snapshot = request_snapshot(request);
    if (!snapshot)
        return;
    const char *names[COUNTER_COUNT];
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        names[counter] =
            counter_exists(counter, snapshot->kind) ? counter_table[counter].name : NULL;
    struct question question = {.counter = COUNTER_TRANSMIT_DATA};
    if (read_port(request, &question.port) &&
        request_choice(request, "counter", names, COUNTER_COUNT, &question.counter) &&
        request_choice(request, "format", formats, G_N_ELEMENTS(formats), &question.format) &&
        request_integer(request, "step", 1, MAX_STEP_SECONDS, &question.step_seconds) &&
        past_range(request, &question.range))
        query_respond(request, types[question.format], run, &question, sizeof question);
}
