/*
 * Omni-Path fabrics, read from their manager through libopamgt.
 *
 * That library can block for ever in a connect or in half a reply, is not safe in threads, and
 * aborts on a descriptor above 1023. So each sweep runs this program again as a reader, which asks
 * the manager, writes the answers to a pipe and exits. No connection outlives a sweep.
 */
#pragma once

#include "mad/local_port.h"
#include "mad/transport.h"
#include "opa/endpoint.h"

/* Out of band if the endpoint has an address, and otherwise through a port. Copies both. */
struct mad_transport *opa_transport_new(const struct opa_endpoint *endpoint,
                                        const struct local_port_request *request);

/* main() calls this first. It returns unless the process was started as a reader. */
void opa_reader_take_over(int argc, char **argv);
