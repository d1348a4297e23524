/* Builds and recables a snapshot by hand, with no simulator. Ports are indexes. */
#pragma once

#include "model/finding.h"
#include "model/snapshot.h"

/* GUIDs count up from 1. Returns the node's index. */
uint32_t cabling_add_node(struct snapshot *fabric, enum node_type type, const char *name,
                          unsigned ports);

void cabling_set_up(struct port *port, bool is_up);
void cabling_plug(struct snapshot *fabric, uint32_t a, uint32_t b);

/* Both return the far end. A lost link is remembered, as in the daemon; a pulled one is not. */
uint32_t cabling_lose(struct snapshot *fabric, uint32_t port);
uint32_t cabling_pull(struct snapshot *fabric, uint32_t port);

/* Whether the port is a subject; or, unless `exactly`, its whole node is. */
bool cabling_is_subject(const struct snapshot *fabric, const struct finding *finding, uint32_t port,
                        bool exactly);
