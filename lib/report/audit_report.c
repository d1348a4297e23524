#include "report/audit_report.h"

#include "formats/csv_cell.h"
#include "model/text.h"

static const struct task *task_at(const struct audit *audit, unsigned index)
{
    return &g_array_index(audit->tasks, struct task, index);
}

static char *place_text(struct task_place place)
{
    return g_strconcat(place.device, *place.port ? " " : "", place.port, NULL);
}

static char *instruction(const struct task *task)
{
    g_autofree char *at = place_text(task->at), *planned = place_text(task->planned);
    g_autofree char *found = place_text(task->found);
    switch (task->action) {
    case TASK_CONNECT:
        return g_strdup_printf("connect %s%s%s%s%s", at, *planned ? " to " : "", planned,
                               *found ? "; it now leads to " : "", found);
    case TASK_MOVE:
        return g_strdup_printf("move the cable of %s from %s to %s", at, found, planned);
    case TASK_REMOVE:
        return g_strdup_printf("remove the cable from %s to %s, or add it to the plan", at, found);
    default:
        return g_strdup_printf("inspect: %s", task->finding->message);
    }
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

static void write_place(struct writer *writer, const char *key, struct task_place place)
{
    if (!*place.device) {
        writer_raw(writer, key, "null");
        return;
    }
    writer_open_object(writer, key);
    writer_string(writer, "device", place.device);
    writer_string(writer, "port", or_null(place.port));
    writer_close_object(writer);
}

static void write_task(struct writer *writer, const struct task *task)
{
    g_autofree char *text = instruction(task);
    writer_new_line(writer);
    writer_open_object(writer, NULL);
    writer_string(writer, "action", task_action_names[task->action]);
    write_place(writer, "at", task->at);
    write_place(writer, "planned", task->planned);
    write_place(writer, "found", task->found);
    writer_string(writer, "cable", or_null(task->label));
    writer_string(writer, "source", or_null(task->source));
    writer_string(writer, "rule", task->finding->rule);
    writer_string(writer, "instruction", text);
    writer_close_object(writer);
}

void audit_json_members(struct writer *writer, const struct audit *audit)
{
    writer_integer(writer, "planned", audit->planned);
    writer_integer(writer, "matched", audit->matched);
    writer_integer(writer, "mismatched", audit->mismatched);
    writer_integer(writer, "unknown", audit->unknown);
    writer_integer(writer, "unplanned", audit->unplanned);
    writer_integer(writer, "uncovered", audit->uncovered);
    writer_open_array(writer, "work_list");
    for (unsigned i = 0; i < audit->tasks->len; i++)
        write_task(writer, task_at(audit, i));
    writer_close_array(writer);
}

char *audit_text_summary(const struct audit *audit)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Plan: %u of %u cable%s as planned", audit->matched, audit->planned,
                    text_plural(audit->planned));
    if (audit->mismatched)
        g_string_append_printf(text, ", %u not", audit->mismatched);
    if (audit->unknown)
        g_string_append_printf(text, ", %u unknown", audit->unknown);
    if (audit->unplanned)
        g_string_append_printf(text, "; %u in the fabric but not in the plan", audit->unplanned);
    if (audit->uncovered)
        g_string_append_printf(text, "; %u link%s of a sort that the plan does not cover",
                               audit->uncovered, text_plural(audit->uncovered));
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

char *audit_text_work_list(const struct audit *audit)
{
    GString *text = g_string_new(audit->tasks->len ? "Work list:\n" : "");
    for (unsigned i = 0; i < audit->tasks->len; i++) {
        const struct task *task = task_at(audit, i);
        g_autofree char *line = instruction(task);
        g_string_append_printf(text, "%4u. %s", i + 1, line);
        if (*task->label && task->action != TASK_INSPECT)
            g_string_append_printf(text, " [cable %s]", task->label);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void write_row(GString *out, const struct task *task)
{
    g_autofree char *text = instruction(task);
    const char *const cells[] = {task_action_names[task->action],
                                 task->at.device,
                                 task->at.port,
                                 task->planned.device,
                                 task->planned.port,
                                 task->found.device,
                                 task->found.port,
                                 task->label,
                                 task->source,
                                 task->finding->rule,
                                 text};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        csv_cell_append(out, cells[i]);
        g_string_append_c(out, i + 1 < G_N_ELEMENTS(cells) ? ',' : '\n');
    }
}

char *audit_csv_work_list(const struct audit *audit)
{
    GString *out = g_string_new(
        "action,device,port,planned_device,planned_port,found_device,found_port,cable,source,"
        "rule,instruction\n");
    for (unsigned i = 0; i < audit->tasks->len; i++)
        write_row(out, task_at(audit, i));
    return g_string_free(out, FALSE);
}
