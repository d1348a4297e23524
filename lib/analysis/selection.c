#include "analysis/selection.h"

#include "model/error.h"

enum { MAX_INTERVAL_SECONDS = 86400 };

static const struct {
    const char *name;
    unsigned reports;
} known_reports[] = {
    {"none", 0},
    {"errors", REPORT_ERRORS},
    {"slowlinks", REPORT_SLOW_LINKS},
    {"misconfiglinks", REPORT_LIMITED_LINKS},
    {"misconnlinks", REPORT_MISMATCHED_LINKS},
    {"slowconfiglinks", REPORT_SLOW_LINKS | REPORT_LIMITED_LINKS},
    {"slowconnlinks", REPORT_SLOW_LINKS | REPORT_LIMITED_LINKS | REPORT_MISMATCHED_LINKS},
    {"verify*", REPORT_PLAN},
    /* These only list the fabric, as the links and comps files do. */
    {"links", 0},
    {"comps", 0},
};

static bool select_report(struct report_selection *selection, const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_reports); i++) {
        if (g_pattern_match_simple(known_reports[i].name, name)) {
            selection->reports |= known_reports[i].reports;
            return true;
        }
    }
    return error_set(error,
                     "there is no report '%s'; choose errors, slowlinks, misconfiglinks, "
                     "misconnlinks, slowconfiglinks, slowconnlinks or verifylinks",
                     name);
}

bool selection_parse(struct report_selection *selection, const char *options, GError **error)
{
    g_auto(GStrv) reports = NULL, words = NULL;
    gboolean clear = FALSE, ignored_flag;
    int seconds = 0, ignored_number;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_STRING_ARRAY, &reports},
        {"clear", 'C', 0, G_OPTION_ARG_NONE, &clear},
        {"clearall", 'a', 0, G_OPTION_ARG_NONE, &clear},
        {"interval", 'i', 0, G_OPTION_ARG_INT, &seconds},
        {"interval-as-in-the-manual", 'I', 0, G_OPTION_ARG_INT, &seconds},
        /* These change how opareport fetches or prints, and not what it finds. */
        {"stats", 's', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"persist", 'P', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"pmadirect", 'M', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"allports", 'A', 0, G_OPTION_ARG_NONE, &ignored_flag},
        {"detail", 'd', 0, G_OPTION_ARG_INT, &ignored_number},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    /* getopt takes "-oerrors", and GLib does not. */
    g_autoptr(GRegex) attached = g_regex_new("(?<!\\S)(-[oiId])(?=\\S)", G_REGEX_RAW, 0, NULL);
    g_autofree char *spaced = g_regex_replace(attached, options, -1, 0, "\\1 ", 0, NULL);
    g_autofree char *command = g_strconcat("opareport ", spaced, NULL);
    if (!g_shell_parse_argv(command, NULL, &words, error) ||
        !g_option_context_parse_strv(context, &words, error))
        return false;
    if (words[1])
        return error_set(error, "unexpected '%s'", words[1]);
    if (seconds < 0 || seconds > MAX_INTERVAL_SECONDS)
        return error_set(error, "the interval must be from 0 to %d seconds", MAX_INTERVAL_SECONDS);

    *selection = (struct report_selection){0, clear, seconds * G_TIME_SPAN_SECOND};
    for (char **name = reports; name && *name; name++)
        if (!select_report(selection, *name, error))
            return false;
    return selection->reports ||
           error_set(error, "it selects no report that judges health; add -o errors -o slowlinks");
}
