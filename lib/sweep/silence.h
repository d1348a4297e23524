/*
 * Devices that stopped answering. Sweeps leave them alone, so that they cost no time; they are
 * tried between sweeps instead, less and less often.
 */
#pragma once

#include "mad/engine.h"
#include "model/guid.h"

struct silences;

struct silences *silences_new(struct mad_engine *engine);
void silences_free(struct silences *silences);

/* For SMPs the key is the port that faces the device; for counters, the device's own. */
void silences_add_route(struct silences *silences, struct port_key key, const struct route *route);
void silences_add_lid(struct silences *silences, struct port_key key, uint16_t lid,
                      uint8_t service_level);
void silences_remove(struct silences *silences, struct port_key key);
void silences_clear(struct silences *silences);

/* Whether to leave the device alone. A new LID (0 for SMPs) earns it a new chance. */
bool silences_hold(struct silences *silences, struct port_key key, uint16_t lid);

/* The same for a cable. Probes then take this route, since the last may have been cut. */
bool silences_hold_route(struct silences *silences, struct port_key key, const struct route *route);

/* Forgets devices that no sweep has asked about since the last call. */
void silences_prune(struct silences *silences);

/* Tries those that are due, and returns how many answered and were removed. */
unsigned silences_probe(struct silences *silences, int64_t now_us, struct mad_watcher watcher);

unsigned silences_count(const struct silences *silences);
