#include "daemon/plan_judge.h"

void plan_judge_sweep(struct plan_judge *judge, const struct config *config,
                      const struct snapshot *before, const struct snapshot *now,
                      GPtrArray *findings)
{
    if (!now || judge->config != config || !audit_still_holds(before, now))
        plan_judge_clear(judge);
    if (!now || !config->plan)
        return;
    if (!judge->audit)
        *judge = (struct plan_judge){audit_run(config->plan, now), config_ref(config)};
    findings_extend(findings, judge->audit->findings);
}

void plan_judge_clear(struct plan_judge *judge)
{
    g_clear_pointer(&judge->audit, audit_unref);
    g_clear_pointer(&judge->config, config_unref);
}
