/* fabwatch backup: a consistent copy of the database, while the daemon goes on writing. */
#include "commands.h"
#include "database_file.h"
#include "output.h"

#include <stdio.h>

enum exit_code command_backup(int argc, char **argv)
{
    const struct command_syntax syntax = {
        "Copy the database to a new file. The daemon may be running.", "FILE", 1};
    g_autoptr(GError) error = NULL;
    g_auto(Options) options = {0};
    g_autoptr(Database) database = database_file_open(&options, &syntax, argc, argv, &error);
    if (!database || !database_back_up(database, options.arguments[0], &error))
        return output_failure("%s", error->message);
    g_autofree char *from = g_filename_display_name(options.database);
    g_autofree char *to = g_filename_display_name(options.arguments[0]);
    if (options.json) {
        struct writer writer = output_json_begin();
        writer_string(&writer, "database", from);
        writer_string(&writer, "copy", to);
        output_json_end(&writer);
    } else {
        printf("Copied %s to %s\n", from, to);
    }
    return EXIT_CLEAN;
}
