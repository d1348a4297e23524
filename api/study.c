#include "api/study.h"

void study_clear(struct study *study)
{
    view_unref(study->view);
    history_plan_clear(&study->plan);
    g_free(study->usages);
}

bool study_begin(struct study *study, const struct query *query, struct time_range range,
                 bool with_tree, GError **error)
{
    history_plan(&study->plan, query->database, range, RESOLUTION_DAY);
    study->view = past_view(query, study->plan.range.to_us, with_tree, error);
    return study->view;
}

struct writer study_open_response(const struct study *study)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    past_write_range(&writer, study->view, study->plan.range);
    return writer;
}

GString *study_close_response(struct writer *writer)
{
    writer_close_object(writer);
    return g_string_append_c(writer->out, '\n');
}
