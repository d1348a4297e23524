/* Local ports as FastFabric names them, "ADAPTER:PORT", each counted from 1 with 0 for any. */
#pragma once

#include "mad/local_port.h"

struct port_spec {
    unsigned adapter, port;
};

/* Both append to an array of struct port_spec, leaving out those that it has. */
bool port_specs_parse(GArray *specs, const char *text, GError **error);
bool port_specs_load(GArray *specs, const char *path, GError **error);

/* As "1:2". The caller frees it. */
char *port_spec_name(struct port_spec spec);

/* `ports` is from local_port_list(), and lends the request its adapter's name. */
bool port_spec_resolve(struct port_spec spec, const GArray *ports,
                       struct local_port_request *request, GError **error);

/* The reverse. A request that no port fits gives 0:0. */
struct port_spec port_spec_of(const struct local_port_request *request, const GArray *ports);
