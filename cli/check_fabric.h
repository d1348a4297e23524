/* The check of one fabric: reads it, judges it, and keeps its files in the analysis directory. */
#pragma once

#include "check_job.h"
#include "checks/plan/audit.h"

struct check_result {
    char *port;          /* as "1:2" */
    GPtrArray *findings; /* NULL if it could not be checked */
    GError *error;       /* then, why */
    struct audit *audit; /* NULL without a plan */
    bool simulated;
    bool saved; /* files were copied to the job's history folder */
};

struct check_result *check_fabric(struct check_job *job, struct port_spec port);
void check_result_free(struct check_result *result);
