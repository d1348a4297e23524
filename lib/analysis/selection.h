/* Which health reports to make, as FF_FABRIC_HEALTH says in opareport's options. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SELECTION_DEFAULT "-s -C -o errors -o slowlinks"

enum report {
    REPORT_ERRORS = 1 << 0,
    REPORT_SLOW_LINKS = 1 << 1,
    REPORT_LIMITED_LINKS = 1 << 2,
    REPORT_MISMATCHED_LINKS = 1 << 3,
    REPORT_PLAN = 1 << 4,
};

struct report_selection {
    unsigned reports;    /* a mask of enum report */
    bool since_last;     /* it asks for counters to be cleared, so increases are judged */
    int64_t interval_us; /* if not 0, the increase over this time is judged instead */
};

bool selection_parse(struct report_selection *selection, const char *options, GError **error);
