/* The process: its event loop, its signals, the server, and a monitor for each fabric. */
#pragma once

#include "config/config.h"

struct daemon_options {
    const char *config_path; /* or NULL */
    const struct config_override *overrides;
    bool demo;
    const char *demo_file; /* or NULL */
};

/* Returns true after SIGTERM or SIGINT, and false if it could not start. */
bool daemon_run(const struct daemon_options *options, GError **error);
