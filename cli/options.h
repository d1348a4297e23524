/* The options that every command takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct options {
    char *adapter;
    int port; /* -1 when not given */
    char *opa_fe;
    gboolean opa_no_tls;
    char *from;
    gboolean demo;
    char *config;
    char *node_name_map;
    gboolean json;
    char *url, *token_file, *ca_file, *fabric;
    char *database;
    char **arguments; /* ends in NULL */
};

struct command_syntax {
    const char *summary;
    const char *argument_names; /* as "NODE"; NULL for none */
    unsigned argument_count;
    const GOptionEntry *entries; /* the command's own, or NULL */
    unsigned optional_arguments; /* that may follow the others */
};

/* What a command works on, which decides the options that it shares with others. */
enum command_input { INPUT_FABRIC, INPUT_FILES, INPUT_DAEMON, INPUT_DATABASE };

/* Prints help and exits if asked to. */
bool options_parse(struct options *options, const struct command_syntax *syntax,
                   enum command_input input, int argc, char **argv, GError **error);
void options_clear(struct options *options);

typedef struct options Options;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)
