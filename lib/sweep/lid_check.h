/*
 * A counter reply does not say who sent it. If the subnet manager has moved LIDs since the last
 * link pass, one port's counters would be subtracted from another's, giving false errors that stay
 * in the totals. So before readings that such a move could explain are believed, one SMP asks who
 * has that LID now. Ordinary readings cost nothing.
 */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

enum lid_verdict { LIDS_CONFIRMED, LIDS_UNCONFIRMED, LIDS_MOVED };

/* It may be another port's: if a cable moves during a link pass, its routes lead elsewhere. */
bool lid_is_new(const struct snapshot *fabric, const struct snapshot *last, uint32_t port);

/* `any_gone_silent`: a LID has stopped answering, so its owner may now have another port's. */
enum lid_verdict lid_check(struct mad_engine *smp_engine, const struct snapshot *fabric,
                           const struct snapshot *last, bool any_gone_silent,
                           struct mad_watcher watcher);
