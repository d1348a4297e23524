/* Findings for routes that do not arrive: one for each cause. */
#pragma once

#include "checks/routes/survey.h"

void faults_report(const struct route_survey *survey, GPtrArray *findings);

/* As "a port 1 -> b port 2 -> a", from the ports by which it leaves. The caller frees it. */
char *faults_describe_cycle(const struct snapshot *fabric, const GArray *exits);
