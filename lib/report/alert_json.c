#include "report/alert_json.h"

#include "checks/health/rulebook.h"
#include "formats/json_model.h"

char *alert_link(const struct alert_origin *origin, const char *id)
{
    return g_strdup_printf("%s/#/alerts%s%s?fabric=%s", origin->url, id ? "/" : "", id ? id : "",
                           origin->fabric);
}

void alert_json(struct writer *writer, const struct alert *alert, const struct alert_origin *origin)
{
    g_autofree char *link = alert_link(origin, alert->id);
    writer_open_object(writer, NULL);
    writer_string(writer, "id", alert->id);
    writer_string(writer, "state", alert_state_name(alert));
    json_model_finding_members(writer, alert->finding);
    writer_strings(writer, "affected_hosts", alert->hosts);
    writer_string(writer, "next_step", rulebook_next_step(alert->finding->rule));
    json_model_findings(writer, "evidence", alert->evidence);
    writer_time(writer, "started_at", alert->started_at_us);
    writer_time(writer, "resolved_at", alert->resolved_at_us);
    writer_string(writer, "reason", alert_ending_names[alert->ending]);
    writer_boolean(writer, "quiet", alert->quiet);
    writer_known_integer(writer, "silenced_by", alert->silenced_by);
    writer_known_integer(writer, "acknowledged_by", alert->acknowledged_by);
    writer_string(writer, "fabric", origin->fabric);
    writer_string(writer, "url", link);
    writer_boolean(writer, "simulated", origin->simulated);
    writer_close_object(writer);
}

void silence_json_members(struct writer *writer, const struct silence *silence)
{
    writer_integer(writer, "id", silence->id);
    writer_string(writer, "kind", silence->is_acknowledgement ? "acknowledgement" : "silence");
    writer_string(writer, "state", silence->ended_at_us ? "ended" : "active");
    writer_string(writer, "owner", silence->owner);
    writer_string(writer, "reason", silence->reason);
    writer_string(writer, "scope", silence->scope);
    writer_string(writer, "rule", silence->rule);
    writer_string(writer, "alert", silence->alert);
    writer_time(writer, "created_at", silence->created_at_us);
    writer_time(writer, "expires_at", silence->expires_at_us);
    writer_time(writer, "ended_at", silence->ended_at_us);
    writer_string(writer, "outcome", silence->outcome);
}

void mark_json_members(struct writer *writer, const struct mark *mark)
{
    writer_string(writer, "name", mark->name);
    writer_string(writer, "owner", mark->owner);
    writer_string(writer, "scope", mark->scope);
    writer_time(writer, "created_at", mark->created_at_us);
    writer_integer(writer, "minimum_bytes", mark->minimum_bytes);
}
