#include "analysis/plans.h"

#include "analysis/fastfabric.h"
#include "checks/drift/drift.h"
#include "checks/health/links.h"

#include <string.h>

char **plans_find(char *const *names, const char *port, bool required)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (; names && *names; names++) {
        g_autoptr(GString) name = g_string_new(*names);
        g_string_replace(name, "%P", port, 0);
        g_autofree char *path = fastfabric_find(name->str);
        if (required || g_file_test(path, G_FILE_TEST_EXISTS))
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

/* A link that is slow, and was not, has one fault. */
static const char *cause_of(const struct finding *finding)
{
    return strcmp(finding->rule, RULE_LINK_SLOW) == 0 ? RULE_LINK_RATE_CHANGED : finding->rule;
}

static char *describe_subject(const struct finding *finding, unsigned index)
{
    const struct subject *subject = &g_array_index(finding->subjects, struct subject, index);
    return g_strdup_printf("%s " GUID_FORMAT " %d", cause_of(finding), subject->guid,
                           subject->port);
}

static bool shares_a_subject(const struct finding *finding, GHashTable *subjects)
{
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        g_autofree char *subject = describe_subject(finding, i);
        if (g_hash_table_contains(subjects, subject))
            return true;
    }
    return false;
}

void plans_add_other_changes(GPtrArray *findings, const GPtrArray *faults, const GPtrArray *changes)
{
    g_autoptr(GHashTable) subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < faults->len; i++) {
        const struct finding *finding = faults->pdata[i];
        for (unsigned j = 0; finding->severity > SEVERITY_INFO && j < finding->subjects->len; j++)
            g_hash_table_add(subjects, describe_subject(finding, j));
    }
    for (unsigned i = 0; i < changes->len; i++)
        if (!shares_a_subject(changes->pdata[i], subjects))
            g_ptr_array_add(findings, finding_ref(changes->pdata[i]));
}
