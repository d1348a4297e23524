#include "api/baseline_view.h"

#include "api/resources.h"
#include "formats/json_model.h"

#include <math.h>

struct baseline_view baseline_view_copy(const struct baseline_view *baseline)
{
    return (struct baseline_view){baseline->snapshot ? snapshot_ref(baseline->snapshot) : NULL,
                                  baseline->drift ? g_ptr_array_ref(baseline->drift) : NULL,
                                  baseline->links_not_compared};
}

void baseline_view_clear(struct baseline_view *baseline)
{
    g_clear_pointer(&baseline->snapshot, snapshot_unref);
    g_clear_pointer(&baseline->drift, g_ptr_array_unref);
}

void baseline_view_json_members(struct writer *writer, const struct baseline_view *baseline)
{
    writer_time(writer, "taken_at", baseline->snapshot ? baseline->snapshot->taken_at_us : 0);
    if (baseline->snapshot) {
        struct census census = snapshot_census(baseline->snapshot);
        writer_integer(writer, "switches", census.nodes[NODE_SWITCH]);
        writer_integer(writer, "adapters", census.nodes[NODE_ADAPTER]);
        writer_integer(writer, "links", census.links);
    }
    if (!baseline->drift) {
        writer_raw(writer, "findings", "null");
        return;
    }
    writer_integer(writer, "links_not_compared", baseline->links_not_compared);
    json_model_findings(writer, "findings", baseline->drift);
}

/* NAN unless there is a baseline, and it is a fat tree. */
static double bisection_gbps(const struct view *view)
{
    const struct snapshot *baseline = view->baseline.snapshot;
    g_autoptr(Fattree) tree =
        baseline ? fattree_analyse(baseline, &view->config->fattree, view->fattree, NULL) : NULL;
    return tree ? round(tree->bisection_gbps * 1000) / 1000 : NAN;
}

void resource_baseline(struct request *request)
{
    struct writer writer = {g_string_new(NULL)};
    writer_open_object(&writer, NULL);
    writer_boolean(&writer, "simulated", request->view->vitals.simulated);
    writer_number(&writer, "bisection_gbps", bisection_gbps(request->view));
    baseline_view_json_members(&writer, &request->view->baseline);
    writer_close_object(&writer);
    request_respond_json(request, &writer);
}
