#include "api/past.h"

#include "formats/name_map.h"
#include "model/text.h"
#include "store/topology.h"

enum { MAX_LAST_SECONDS = 3650 * 86400 };

struct snapshot *past_snapshot(const struct query *query, int64_t at_us, GError **error)
{
    struct snapshot *snapshot = topology_read_at(query->database, at_us);
    if (snapshot) {
        name_map_apply(query->view->config->sweep.names, snapshot);
        return snapshot;
    }
    int64_t earliest_us = topology_earliest_us(query->database);
    if (!earliest_us)
        return query_refuse(error, MHD_HTTP_NOT_FOUND, "no sweep has been stored yet");
    g_autofree char *earliest = text_from_time(earliest_us);
    return query_refuse(error, MHD_HTTP_NOT_FOUND, "the history goes back only to %s", earliest);
}

struct view *past_view(const struct query *query, int64_t at_us, bool with_tree, GError **error)
{
    const struct view *now = query->view;
    if (now->snapshot && at_us + G_TIME_SPAN_MILLISECOND > now->snapshot->taken_at_us &&
        (now->fattree || !with_tree))
        return view_ref(now);
    g_autoptr(Snapshot) snapshot = past_snapshot(query, at_us, error);
    if (!snapshot)
        return NULL;
    return view_new(&(struct view){
        .config = config_ref(now->config),
        .database_path = now->database_path,
        .snapshot = snapshot_ref(snapshot),
        .fattree = with_tree ? fattree_analyse(snapshot, &now->config->fattree, NULL, NULL) : NULL,
        .findings = findings_new(),
        .alerts = alerts_new(),
        .silences = g_ptr_array_ref(now->silences),
        .marks = g_ptr_array_ref(now->marks),
        .receivers = g_array_ref(now->receivers),
        .vitals = {.simulated = now->vitals.simulated, .seeing = true},
    });
}

struct question {
    int64_t at_us;
    bool with_tree;
};

static void *run(const struct query *query, GError **error)
{
    const struct question *question = query->parameters;
    return past_view(query, question->at_us, question->with_tree, error);
}

bool past_enter(struct request *request, bool with_tree)
{
    struct question question = {.with_tree = with_tree};
    if (!request_parameter(request, "at"))
        return true;
    struct view *view =
        request_time(request, "at", &question.at_us)
            ? query_ask(request, run, (GDestroyNotify)view_unref, &question, sizeof question)
            : NULL;
    if (!view)
        return false;
    view_unref(request->view);
    request->view = view;
    return true;
}

bool past_range(struct request *request, struct time_range *range)
{
    /* The last sweep is later than now if the clock has been set back. */
    const struct view *view = request->view;
    int64_t swept_us =
        MAX(view->vitals.stored_to_us, view->snapshot ? view->snapshot->taken_at_us : 0);
    int64_t now_us = MAX(g_get_real_time(), swept_us);
    uint64_t last_seconds = 3600;
    range->to_us = now_us;
    if (!request_time(request, "to", &range->to_us) ||
        !request_integer(request, "last", 1, MAX_LAST_SECONDS, &last_seconds))
        return false;
    range->from_us = MAX(range->to_us - (int64_t)last_seconds * G_USEC_PER_SEC, 0);
    if (!request_time(request, "from", &range->from_us))
        return false;
    if (request_parameter(request, "from") && request_parameter(request, "last"))
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, "give from or last, but not both");
    if (range->from_us > range->to_us)
        return request_refuse(request, MHD_HTTP_BAD_REQUEST, "from must not be later than to");
    range->to_us = CLAMP(now_us, range->from_us, range->to_us);
    return true;
}

void past_write_range(struct writer *writer, const struct view *view, struct time_range range)
{
    writer_time(writer, "from", range.from_us);
    writer_time(writer, "to", range.to_us);
    writer_boolean(writer, "simulated", view->vitals.simulated);
}
