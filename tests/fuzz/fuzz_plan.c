/* Whatever reads as a plan is also checked against a small fabric, and its work list written. */
#include "formats/plan.h"
#include "fuzz.h"
#include "report/audit_report.h"
#include "sim/fat_tree.h"

static const struct snapshot *small_fabric(void)
{
    static struct snapshot *fabric;
    if (!fabric) {
        fabric = sim_fat_tree(4, 2, SPEED_HDR);
        fabric->managers_read = true;
        snapshot_add_manager(fabric, (struct manager){snapshot_port_key(fabric, 0)});
        node_set_name(&fabric->nodes[0], "twin");
        node_set_name(&fabric->nodes[1], "twin");
    }
    return fabric;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GError *error = NULL;
    g_autoptr(Plan) plan = plan_load((const char *[]){fuzz_file(data, size), NULL}, &error);
    fuzz_check_outcome(plan, error);
    if (!plan)
        return 0;
    g_autoptr(Audit) audit = audit_run(plan, small_fabric());
    g_assert_cmpuint(audit->matched + audit->uncovered, <=, snapshot_census(small_fabric()).links);
    g_assert_true(audit->matched == audit->planned || audit->findings->len);
    g_autofree char *text = audit_text_work_list(audit), *csv = audit_csv_work_list(audit);
    g_assert_true(g_utf8_validate(text, -1, NULL) && g_utf8_validate(csv, -1, NULL));
    return 0;
}
