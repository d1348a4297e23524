/* The JSON of alerts, silences and marks: the same over HTTP and in a webhook. */
#pragma once

#include "checks/health/mark.h"
#include "checks/health/silence.h"
#include "formats/json_writer.h"

/* What every alert of one fabric has in common. */
struct alert_origin {
    const char *fabric;
    const char *url; /* of the dashboard, with no slash at its end */
    bool simulated;
};

/* The alert's page in the dashboard, or with no id the list of alerts. The caller frees it. */
char *alert_link(const struct alert_origin *origin, const char *id);

/* Each writes one object, as an element of an array or as a whole document. */
void alert_json(struct writer *writer, const struct alert *alert,
                const struct alert_origin *origin);

/* These two write the members of an object that the caller has opened. */
void silence_json_members(struct writer *writer, const struct silence *silence);
void mark_json_members(struct writer *writer, const struct mark *mark);
