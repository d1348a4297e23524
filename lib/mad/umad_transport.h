/* The transport for a real port, through libibumad. It never opens issm, which advertises an SM. */
#pragma once

#include "mad/local_port.h"
#include "mad/transport.h"

enum { UMAD_TRANSPORT_FIND_PKEY = -1 };

/*
 * Opens nothing until it is prepared. The first port that it opens is the only one that it will
 * ever reopen, because another may be on another fabric. `pkey_index` overrides the lookup of the
 * management partition.
 */
struct mad_transport *umad_transport_new(const struct local_port_request *request, int pkey_index);
