/*
 * The walk leaves a port without a peer when the device beyond it claims to be a port that is
 * elsewhere. Either two devices share a GUID, or a cable moved during the walk. So both places are
 * asked again, in turn and several times: one device cannot keep answering at both.
 */
#pragma once

#include "model/snapshot.h"
#include "sweep/silence.h"

/* Sets each port's duplicate_guid, in a sealed snapshot that is not yet shared. */
void guid_recheck(struct mad_engine *smp_engine, struct silences *silences, struct snapshot *fabric,
                  struct mad_watcher watcher);
