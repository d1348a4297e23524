/* Joins the manager's records into a snapshot. They hold M_Keys and SM keys, which are not read. */
#pragma once

#include "model/snapshot.h"
#include "opa/images.h"

/* Sealed; or NULL. `images` is NULL to leave out the counters, and otherwise already advanced. */
struct snapshot *opa_records_join(const struct opa_records tables[OPA_TABLE_COUNT],
                                  struct opa_images *images, GError **error);
