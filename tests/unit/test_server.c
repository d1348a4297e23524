/* The HTTP server on loopback, with views that the test publishes itself. */
#include "api/exposition.h"
#include "api/server.h"
#include "model/text.h"
#include "scene.h"
#include "sim/fat_tree.h"

#include <curl/curl.h>
#include <string.h>

struct rig {
    struct scene *east, *west;
    struct server *server;
    GString *answer;
};

static bool name_fabric(void *context, const void *action, struct change *change, GError **error)
{
    writer_string(&change->reply, NULL, change->fabric);
    return true;
}

static void publish(struct rig *rig, const struct scene *scene)
{
    server_publish(rig->server, view_ref(scene->view));
}

static void set_up(struct rig *rig, const void *unused)
{
    static const struct change_route routes[] = {{"POST", "/change"}, {0}};
    rig->east = scene_new_tree("name = east\nlisten = \"127.0.0.1:0\"");
    rig->west = scene_new_tree("name = west");
    rig->server = server_new(rig->east->config, NULL);
    rig->answer = g_string_new(NULL);
    scene_set_lanes(rig->west, "leaf0-0", 5, 2);
    scene_sweep(rig->east);
    scene_sweep(rig->west);
    publish(rig, rig->east);
    publish(rig, rig->west);
    g_assert_true(server_start(rig->server, (struct site){.token_path = "", .token = "secret"},
                               (struct change_desk){routes, name_fabric}, NULL));
}

static void tear_down(struct rig *rig, const void *unused)
{
    server_free(rig->server);
    scene_free(rig->east);
    scene_free(rig->west);
    g_string_free(rig->answer, TRUE);
}

static size_t collect(char *bytes, size_t size, size_t count, void *answer)
{
    g_string_append_len(answer, bytes, size * count);
    return size * count;
}

static const char *ask(struct rig *rig, const char *method, const char *path, long expected)
{
    g_autofree char *url = g_strconcat(server_url(rig->server), path, NULL);
    CURL *curl = curl_easy_init();
    long status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, "secret");
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, g_string_truncate(rig->answer, 0));
    g_assert_cmpint(curl_easy_perform(curl), ==, CURLE_OK);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    g_assert_cmpint(status, ==, expected);
    return rig->answer->str;
}

static void test_fabrics_are_not_mixed(struct rig *rig, const void *unused)
{
    assert_contains(ask(rig, "GET", "/api/v1/links", 400), "east, west");
    assert_contains(ask(rig, "GET", "/api/v1/links?fabric=north", 400), "east, west");
    assert_contains(ask(rig, "GET", "/api/v1/findings?fabric=west", 200), "link-slow");
    g_assert_null(strstr(ask(rig, "GET", "/api/v1/findings?fabric=east", 200), "link-slow"));
    assert_contains(ask(rig, "GET", "/api/v1/links?fabric=west&limit=1", 200),
                    "links?fabric=west&");
    assert_contains(ask(rig, "POST", "/change", 400), "east, west");
    assert_contains(ask(rig, "POST", "/change?fabric=west", 200), "west");
    publish(rig, rig->east);
    json_auto_t *fabrics = json_loads(ask(rig, "GET", "/api/v1/fabrics", 200), 0, NULL);
    const char *first = NULL, *second = NULL;
    g_assert_cmpint(
        json_unpack(fabrics, "{s:[{s:s},{s:s}!]}", "items", "fabric", &first, "fabric", &second),
        ==, 0);
    g_assert_cmpstr(first, ==, "east");
    g_assert_cmpstr(second, ==, "west");
}

static void test_one_blind_fabric_is_not_ready(struct rig *rig, const void *unused)
{
    ask(rig, "GET", "/readyz", 200);
    rig->west->view->vitals.seeing = false;
    publish(rig, rig->west);
    assert_contains(ask(rig, "GET", "/readyz", 503), "west: ");
    ask(rig, "GET", "/readyz?fabric=east", 200);
    assert_contains(ask(rig, "GET", "/metrics", 200), "fabwatch_up{fabric=\"west\"} 0\n");
}

static void test_metrics_keep_each_family_together(struct rig *rig, const void *unused)
{
    g_auto(GStrv) lines = g_strsplit(ask(rig, "GET", "/metrics?detail=core", 200), "\n", 0);
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *family = "";
    unsigned east = 0, west = 0;
    for (char **line = lines; **line; line++) {
        if (g_str_has_prefix(*line, "# TYPE ")) {
            char *name = g_strdelimit(g_strdup(*line + strlen("# TYPE ")), " ", '\0');
            g_assert_true(g_hash_table_add(families, name));
            family = name;
        } else if (**line != '#') {
            g_assert_true(g_str_has_prefix(*line, family));
            g_assert_true(g_str_has_prefix(*line + strlen(family), "{fabric=\""));
            east += g_str_has_prefix(*line, "infiniband_hca_info{fabric=\"east\",guid=");
            west += g_str_has_prefix(*line, "infiniband_hca_info{fabric=\"west\",guid=");
        }
    }
    g_assert_cmpuint(east, ==, 64);
    g_assert_cmpuint(west, ==, 64);
    g_assert_null(strstr(ask(rig, "GET", "/metrics?fabric=east", 200), "\"west\""));
}

#define FAMILY(name) "# HELP " name " Help.\n# TYPE " name " gauge\n"

static void test_fabrics_of_different_kinds_are_joined(void)
{
    struct exposition *exposition = exposition_new();
    exposition_add(exposition, "a", g_string_new(FAMILY("up") "up 0\n"), (struct body_source){0});
    exposition_add(exposition, "b", g_string_new(FAMILY("up_to") "up_to 2\n" FAMILY("up") "up 1\n"),
                   body_from_text(g_string_new(FAMILY("both") FAMILY("ib") "ib{x=\"{ \"} 3\n")));
    exposition_add(exposition, "c", g_string_new(NULL),
                   body_from_text(g_string_new(FAMILY("both") "both 4\n" FAMILY("opa") "opa 5\n")));
    g_autoptr(GString) text = body_collect(exposition_body(exposition));
    static const char *const families[] = {
        FAMILY("up") "up{fabric=\"a\"} 0\nup{fabric=\"b\"} 1\n",
        FAMILY("up_to") "up_to{fabric=\"b\"} 2\n",
        FAMILY("both") "both{fabric=\"c\"} 4\n",
        FAMILY("ib") "ib{fabric=\"b\",x=\"{ \"} 3\n",
        FAMILY("opa") "opa{fabric=\"c\"} 5\n",
        NULL,
    };
    g_autofree char *expected = g_strjoinv("", (char **)families);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_a_wildcard_address_is_named_by_the_host(void)
{
    struct listen_address address;
    g_assert_true(http_parse_listen("[::]:8315", &address, NULL));
    g_autofree char *url = http_local_url(&(struct http_settings){.tls_key = "key"}, &address);
    g_autofree char *expected = g_strdup_printf("https://%s:8315", g_get_host_name());
    g_assert_cmpstr(url, ==, expected);
}

/* Each page's finding is repaired before the next page is asked for. */
static void test_paging_holds_while_the_list_changes(struct rig *rig, const void *unused)
{
    enum { SLOW_LINKS = 4 };
    for (unsigned port = 1; port <= SLOW_LINKS; port++)
        scene_set_lanes(rig->east, "leaf0-0", port, 2);
    g_autofree char *path = g_strdup("/api/v1/findings?fabric=east&rule=link-slow&limit=1");
    unsigned seen = 0;
    while (path) {
        scene_sweep(rig->east);
        publish(rig, rig->east);
        json_auto_t *page = json_loads(ask(rig, "GET", path, 200), 0, NULL);
        int port = 0;
        json_unpack(page, "{s:[{s:[{s:i}]}]}", "items", "subjects", "port", &port);
        g_assert_cmpint(port, >, 0);
        g_assert_false(seen & 1U << port);
        seen |= 1U << port;
        scene_set_lanes(rig->east, "leaf0-0", port, 4);
        g_free(path);
        path = g_strdup(json_string_value(json_object_get(page, "next")));
    }
    g_assert_cmpint(__builtin_popcount(seen), ==, SLOW_LINKS);
}

static void test_a_history_has_a_limit_of_points(struct rig *rig, const void *unused)
{
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 2, SPEED_NDR), "name = east interval = 1h");
    scene_add_store(scene);
    scene_sweep_times(scene, 30);
    g_autofree char *database = scene_database_path(scene),
                    *to = text_from_time(scene->seen->taken_at_us);
    scene->view->database_path = database;
    publish(rig, scene);
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_printf(path,
                    "/api/v1/ports/" GUID_FORMAT "/1/history?fabric=east&step=1&to=%s&last=100000",
                    scene->seen->nodes[0].guid, to);
    json_auto_t *history = json_loads(ask(rig, "GET", path->str, 200), 0, NULL);
    g_assert_cmpuint(json_array_size(json_object_get(history, "points")), ==, 100000);
    path->str[path->len - 1] = '1';
    assert_contains(ask(rig, "GET", path->str, 400), "100000 points");
    /* Its readers must close before the scene can remove its database. */
    g_clear_pointer(&rig->server, server_free);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/server/fabrics", struct rig, NULL, set_up, test_fabrics_are_not_mixed, tear_down);
    g_test_add("/server/ready", struct rig, NULL, set_up, test_one_blind_fabric_is_not_ready,
               tear_down);
    g_test_add("/server/metrics", struct rig, NULL, set_up, test_metrics_keep_each_family_together,
               tear_down);
    g_test_add("/server/paging", struct rig, NULL, set_up, test_paging_holds_while_the_list_changes,
               tear_down);
    g_test_add("/server/points", struct rig, NULL, set_up, test_a_history_has_a_limit_of_points,
               tear_down);
    g_test_add_func("/server/kinds", test_fabrics_of_different_kinds_are_joined);
    g_test_add_func("/server/wildcard", test_a_wildcard_address_is_named_by_the_host);
    return g_test_run();
}
