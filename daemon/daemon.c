#include "daemon/daemon.h"

#include "config/fabrics.h"
#include "config/token.h"
#include "daemon/actions.h"
#include "daemon/monitor.h"
#include "daemon/service.h"
#include "daemon/state_path.h"
#include "model/error.h"

#include <curl/curl.h>
#include <event2/thread.h>
#include <signal.h>

enum { ON_HANGUP, ON_TERMINATE, ON_INTERRUPT, SIGNAL_COUNT };

struct daemon {
    const struct daemon_options *options;
    struct state_path state;
    char *token;
    struct server *server;
    GPtrArray *monitors; /* in the order of the configurations */
    GHashTable *by_name;
    struct event_base *loop;
    struct event *signals[SIGNAL_COUNT];
};

static bool apply_change(void *daemon, const void *action, struct change *change, GError **error)
{
    return monitor_apply(g_hash_table_lookup(((struct daemon *)daemon)->by_name, change->fabric),
                         action, change, error);
}

static bool check_reloadable(const struct daemon *daemon, const GPtrArray *configs, GError **error)
{
    for (unsigned i = 0; i < configs->len; i++) {
        const struct config *fresh = configs->pdata[i];
        const char *fixed =
            configs->len != daemon->monitors->len
                ? "fabrics"
                : config_needs_restart(monitor_config(daemon->monitors->pdata[i]), fresh);
        if (fixed)
            return error_set(error, "%s: a change to %s needs a restart", fresh->path, fixed);
    }
    return true;
}

static void on_hangup(evutil_socket_t number, short what, void *pointer)
{
    struct daemon *daemon = pointer;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) configs =
        fabrics_load(daemon->options->config_path, daemon->options->overrides, &error);
    bool accepted = configs && check_reloadable(daemon, configs, &error);
    for (unsigned i = 0; i < daemon->monitors->len; i++)
        monitor_configure(daemon->monitors->pdata[i], accepted ? configs->pdata[i] : NULL);
    if (accepted)
        g_message("reloaded the configuration");
    else
        g_warning("keeping the old configuration: %s", error->message);
}

static void on_stop(evutil_socket_t number, short what, void *daemon)
{
    event_base_loopbreak(((struct daemon *)daemon)->loop);
}

static bool make_loop(struct daemon *daemon, GError **error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || evthread_use_pthreads() != 0 ||
        !(daemon->loop = event_base_new()))
        return error_set(error, "cannot start the event loop");
    daemon->signals[ON_HANGUP] = evsignal_new(daemon->loop, SIGHUP, on_hangup, daemon);
    daemon->signals[ON_TERMINATE] = evsignal_new(daemon->loop, SIGTERM, on_stop, daemon);
    daemon->signals[ON_INTERRUPT] = evsignal_new(daemon->loop, SIGINT, on_stop, daemon);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        evsignal_add(daemon->signals[i], NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then one more way for a disk to be full */
    return true;
}

static bool start_monitors(struct daemon *daemon, const GPtrArray *configs, GError **error)
{
    for (unsigned i = 0; i < configs->len; i++) {
        const struct config *config = configs->pdata[i];
        const char *named = i ? config->database : daemon->state.database;
        g_autofree char *database =
            named ? g_strdup(named) : state_path_beside(&daemon->state, config->name);
        struct monitor *monitor = monitor_start(
            config,
            &(struct monitor_setup){daemon->loop, daemon->server, database, daemon->options->demo,
                                    daemon->options->demo_file},
            error);
        if (!monitor) {
            if (configs->len > 1)
                g_prefix_error(error, "fabric %s: ", config->name);
            return false;
        }
        g_ptr_array_add(daemon->monitors, monitor);
        g_hash_table_insert(daemon->by_name, g_strdup(config->name), monitor);
    }
    return true;
}

static bool start(struct daemon *daemon, GError **error)
{
    const struct daemon_options *options = daemon->options;
    g_autoptr(GPtrArray) configs = fabrics_load(options->config_path, options->overrides, error);
    const struct config *first = configs ? configs->pdata[0] : NULL;
    if (!first || !make_loop(daemon, error) || !(daemon->server = server_new(first, error)) ||
        !state_path_prepare(&daemon->state, first->database, options->demo, error) ||
        !start_monitors(daemon, configs, error) ||
        !(daemon->token = token_read_or_make(daemon->state.token, error)))
        return false;
    struct site site = {daemon->state.token, daemon->token};
    if (!server_start(daemon->server, site,
                      (struct change_desk){action_routes, apply_change, daemon}, error))
        return false;
    g_message("listening on %s, storing in %s", server_url(daemon->server), daemon->state.database);
    return true;
}

static void stop(struct daemon *daemon)
{
    server_free(daemon->server);
    g_ptr_array_unref(daemon->monitors);
    g_hash_table_unref(daemon->by_name);
    for (int i = 0; i < SIGNAL_COUNT; i++)
        g_clear_pointer(&daemon->signals[i], event_free);
    g_clear_pointer(&daemon->loop, event_base_free);
    state_path_clear(&daemon->state);
    g_free(daemon->token);
}

bool daemon_run(const struct daemon_options *options, GError **error)
{
    struct daemon daemon = {
        options, .monitors = g_ptr_array_new_with_free_func((GDestroyNotify)monitor_stop),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    bool started = start(&daemon, error);
    if (started) {
        struct service *service = service_start(daemon.loop, daemon.monitors);
        event_base_dispatch(daemon.loop);
        service_stop(service);
        g_message("stopping");
    }
    stop(&daemon);
    return started;
}
