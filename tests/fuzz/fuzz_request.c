/*
 * Paths, parameters, headers and forms, sent to our own server on loopback. The input is a method
 * and a path, then lines of headers; after an empty line comes the body. The word TOKEN stands for
 * the admin token, which also reads.
 */
#include "api/server.h"
#include "fuzz.h"
#include "sim/fat_tree.h"
#include "tests/unit/scene.h"

#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

enum { MAX_INPUT_BYTES = 4096 };

static struct scene *scene;
static struct server *server;
static char *database, *token_path;
static struct sockaddr_in address;

static void stop(void)
{
    server_free(server);
    unlink(token_path);
    scene_free(scene);
}

static bool accept_change(void *context, const void *action, struct change *change, GError **error)
{
    writer_raw(&change->reply, NULL, "{}");
    return true;
}

/* A fabric with routes, history, a baseline, an alert, a silence and a mark. */
static void make_history(void)
{
    scene->reads_tables = true;
    scene_add_store(scene);
    scene_add_traffic(scene);
    scene_sweep_times(scene, 2);
    scene_act(scene, "POST", "/api/v1/baseline", NULL, "{}");
    scene_act(scene, "POST", "/api/v1/marks", NULL, "{'name':'m'}");
    scene_act(scene, "POST", "/api/v1/silences", NULL,
              "{'rule':'link-slow','owner':'a','reason':'b','duration_seconds':600}");
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 3));
    scene_sweep_times(scene, 3);
}

static void start(void)
{
    static const struct change_route routes[] = {{"POST", "/change/{name}"}, {0}};
    scene = scene_new(sim_fat_tree(4, 2, SPEED_NDR),
                      "listen = \"127.0.0.1:0\" http { allowed_origins = {\"https://a.test\"} }");
    make_history();
    scene->view->database_path = database = scene_database_path(scene);
    token_path = g_build_filename(scene->folder, "read-token", NULL);
    g_file_set_contents_full(token_path, "a-token-that-only-reads", -1, 0, 0600, NULL);
    scene->config->http.read_token_file = g_strdup(token_path);
    server = server_new(scene->config, NULL);
    server_publish(server, view_ref(scene->view));
    g_assert_true(server_start(server, (struct site){.token_path = "token", .token = "TOKEN"},
                               (struct change_desk){routes, accept_change}, NULL));
    int port;
    g_assert_true(g_uri_split_network(server_url(server), 0, NULL, NULL, &port, NULL));
    address = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    atexit(stop);
}

/* HTTP/1.0, so that the answer is not in chunks and ends with the connection. */
static GString *spell_request(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\n\n", 2);
    g_auto(GStrv) lines = g_strsplit(parts[0], "\n", 0);
    const char *body = parts[1] ? parts[1] : "";
    GString *request = g_string_new(NULL);
    g_string_printf(request, "%s HTTP/1.0\r\nContent-Length: %zu\r\n", lines[0], strlen(body));
    for (char **line = lines + 1; *line && **line; line++)
        g_string_append_printf(request, "%s\r\n", *line);
    /* The first of two headers is the one that counts. */
    g_string_append_printf(request, "Authorization: Bearer TOKEN\r\n\r\n%s", body);
    return request;
}

static GString *exchange(const GString *request)
{
    int client = socket(AF_INET, SOCK_STREAM, 0);
    /* A reset, so that millions of connections do not use up the ports. */
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    g_assert_no_errno(connect(client, (struct sockaddr *)&address, sizeof address));
    send(client, request->str, request->len, MSG_NOSIGNAL);
    GString *answer = g_string_new(NULL);
    char piece[1 << 14];
    for (ssize_t length; (length = recv(client, piece, sizeof piece, 0)) > 0;)
        if (strstr(g_string_append_len(answer, piece, length)->str, "text/event-stream\r\n"))
            break;
    close(client);
    return answer;
}

static void check_answer(const char *answer)
{
    const char *body = strstr(answer, "\r\n\r\n");
    g_autofree char *head = body ? g_strndup(answer, body - answer) : NULL;
    if (!head || !body[4] || !strstr(head, "json\r\n") || strstr(head, "gzip"))
        return;
    json_auto_t *value = json_loads(body, JSON_DECODE_INT_AS_REAL, NULL);
    if (!value)
        g_error("not JSON: %s", answer);
    if (json_object_get(value, "detail"))
        fuzz_check_text(json_string_value(json_object_get(value, "detail")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    /* These would leave libmicrohttpd waiting for more, and that is its own parsing. */
    if (size > MAX_INPUT_BYTES || !g_ascii_isalpha(*text) || strchr(text, '\r') ||
        strcasestr(text, "transfer-enc") || strcasestr(text, "keep-alive") ||
        strcasestr(text, "content-length"))
        return 0;
    if (!server)
        start();
    g_autoptr(GString) request = spell_request(text);
    g_autoptr(GString) answer = exchange(request);
    check_answer(answer->str);
    return 0;
}
