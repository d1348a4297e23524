#include "config/arguments.h"

#include "model/error.h"

#include <string.h>

static bool is_given_a_value(const GOptionEntry *flag, char *const *argv)
{
    g_autofree char *prefix = g_strconcat("--", flag->long_name, "=", NULL);
    for (char *const *word = argv + 1; *word && strcmp(*word, "--") != 0; word++)
        if (g_str_has_prefix(*word, prefix))
            return true;
    return false;
}

bool arguments_parse(GOptionContext *context, const GOptionEntry *const *tables, size_t table_count,
                     int *argc, char ***argv, GError **error)
{
    for (size_t i = 0; i < table_count; i++) {
        if (!tables[i])
            continue;
        for (const GOptionEntry *entry = tables[i]; entry->long_name; entry++)
            if (entry->arg == G_OPTION_ARG_NONE && is_given_a_value(entry, *argv))
                return error_set(error, "--%s takes no value; leave it out to turn it off",
                                 entry->long_name);
        g_option_context_add_main_entries(context, tables[i], NULL);
    }
    return g_option_context_parse(context, argc, argv, error);
}
