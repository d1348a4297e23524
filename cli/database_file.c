#include "database_file.h"

#include "config/config.h"

struct database *database_file_open(struct options *options, const struct command_syntax *syntax,
                                    int argc, char **argv, GError **error)
{
    if (!options_parse(options, syntax, INPUT_DATABASE, argc, argv, error))
        return NULL;
    if (!options->database)
        options->database =
            config_read_database(options->config ? options->config : config_default_path(), error);
    return options->database ? database_open_reader(options->database, error) : NULL;
}
