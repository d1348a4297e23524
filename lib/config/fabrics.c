#include "config/fabrics.h"

#include "model/error.h"

#include <string.h>

enum { MAX_FABRICS = 16 };

static bool finish_receivers(struct config *config, GError **error)
{
    if (config->webhook)
        alerting_add_receiver(&config->receivers, RECEIVER_WEBHOOK, config->webhook);
    if (config->alertmanager)
        alerting_add_receiver(&config->receivers, RECEIVER_ALERTMANAGER, config->alertmanager);
    if (alerting_finish_receivers(config->receivers, error))
        return true;
    if (config->path)
        g_prefix_error(error, "%s: ", config->path);
    return false;
}

static bool check_distinct(const GPtrArray *configs, const struct config *added, GError **error)
{
    if (added->fabrics)
        return error_set(error, "%s: only the main file may name further fabrics", added->path);
    for (unsigned i = 0; i < configs->len; i++) {
        const struct config *other = configs->pdata[i];
        if (strcmp(other->name, added->name) == 0)
            return error_set(error, "%s: two fabrics are named '%s'; give each a name", added->path,
                             added->name);
        if (!config_names_its_source(other) || !config_names_its_source(added))
            return error_set(
                error,
                "%s: where there are several fabrics, each must name its adapter or its opa_fe",
                config_names_its_source(other) ? added->path : other->path);
    }
    return true;
}

static void inherit(struct config *config, const struct config *first)
{
    if (!config->receivers && first->receivers)
        config->receivers = g_ptr_array_ref(first->receivers);
    if (!config->external_url)
        config->external_url = g_strdup(first->external_url);
}

static bool add_fabric(GPtrArray *configs, const char *name,
                       const struct config_override *overrides, GError **error)
{
    const struct config *first = configs->pdata[0];
    if (configs->len == MAX_FABRICS)
        return error_set(error, "%s: there may be at most %d fabrics", first->path, MAX_FABRICS);
    g_autoptr(GArray) shared = g_array_new(TRUE, TRUE, sizeof *overrides);
    for (; overrides && overrides->option; overrides++)
        if (g_str_has_suffix(overrides->setting, "interval"))
            g_array_append_vals(shared, overrides, 1);
    g_autofree char *folder = g_path_get_dirname(first->path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autoptr(Config) config = config_load(path, (struct config_override *)shared->data, error);
    if (!config || !check_distinct(configs, config, error) || !finish_receivers(config, error))
        return false;
    inherit(config, first);
    g_ptr_array_add(configs, g_steal_pointer(&config));
    return true;
}

GPtrArray *fabrics_load(const char *path, const struct config_override *overrides, GError **error)
{
    struct config *first = config_load(path, overrides, error);
    if (!first)
        return NULL;
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_unref);
    g_ptr_array_add(configs, first);
    if (!finish_receivers(first, error))
        return NULL;
    for (char **name = first->fabrics; name && *name; name++)
        if (!add_fabric(configs, *name, overrides, error))
            return NULL;
    return g_steal_pointer(&configs);
}
