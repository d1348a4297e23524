/* For the commands that read the database itself, whether or not a daemon is using it. */
#pragma once

#include "options.h"
#include "store/database.h"

/* Parses the command line, and opens --db, or else the database that the daemon would use. */
struct database *database_file_open(struct options *options, const struct command_syntax *syntax,
                                    int argc, char **argv, GError **error);
