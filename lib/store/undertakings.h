/* What operators have set up through the API, silences and marks, in the database. */
#pragma once

#include "checks/health/mark.h"
#include "checks/health/silence.h"
#include "store/store.h"

enum { UNDERTAKINGS_MAX_ENDED_SILENCES = 100 };

void undertakings_save_silence(struct store_batch *batch, const struct silence *silence);
void undertakings_save_mark(struct store_batch *batch, const struct mark *mark);
void undertakings_delete_mark(struct store_batch *batch, const char *name);

/* Within the caller's transaction. Oldest first; of ended silences, only the latest. */
GPtrArray *undertakings_read_silences(struct database *database);
GPtrArray *undertakings_read_marks(struct database *database);
