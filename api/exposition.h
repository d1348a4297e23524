/*
 * Joins the metrics of several fabrics. Prometheus wants each family's heading once and its series
 * together, so they cannot just follow one another. Every series gains a `fabric` label.
 */
#pragma once

#include "api/body.h"

struct exposition;

struct exposition *exposition_new(void);

/*
 * Takes over `own` and `bulk`. `own` may hold any families. `bulk` produces whole lines, and must
 * list the families that it shares with another fabric first and in the same order; its `produce`
 * is NULL if there are none.
 */
void exposition_add(struct exposition *exposition, const char *fabric, GString *own,
                    struct body_source bulk);

/* Takes over the exposition. */
struct body_source exposition_body(struct exposition *exposition);
