#include "client.h"

#include "config/config.h"
#include "config/token.h"
#include "model/error.h"
#include "model/text.h"

#include <curl/curl.h>
#include <string.h>

enum { CONNECT_SECONDS = 5, REQUEST_SECONDS = 60, MAX_ANSWER_BYTES = 1 << 30 };

struct client {
    const struct options *options;
    char *url;
    CURL *curl;
    long status;
    GPtrArray *texts;
};

static char *default_url(const struct options *options, GError **error)
{
    if (g_getenv("FABWATCH_URL"))
        return g_strdup(g_getenv("FABWATCH_URL"));
    const char *path = options->config ? options->config : config_default_path();
    struct listen_address address;
    return config_read_listen(path, &address, error) ? g_strconcat("http://", address.text, NULL)
                                                     : NULL;
}

struct client *client_new(const struct options *options, GError **error)
{
    char *url = options->url ? g_strdup(options->url) : default_url(options, error);
    if (!url)
        return NULL;
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    struct client *client = g_new(struct client, 1);
    *client =
        (struct client){options, url, curl_easy_init(), 0, g_ptr_array_new_with_free_func(g_free)};
    return client;
}

void client_free(struct client *client)
{
    curl_easy_cleanup(client->curl);
    g_ptr_array_unref(client->texts);
    g_free(client->url);
    g_free(client);
}

static size_t collect(char *bytes, size_t size, size_t count, void *answer)
{
    return g_string_append_len(answer, bytes, size * count)->len <= MAX_ANSWER_BYTES ? size * count
                                                                                     : 0;
}

struct call {
    const char *method, *path, *body, *token;
};

static CURLcode perform(struct client *client, const struct call *call, GString *answer)
{
    CURL *curl = client->curl;
    g_autofree char *url = g_strconcat(client->url, call->path, NULL);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    if (call->body) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
        curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    }
    if (call->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, call->token);
    }
    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    client->status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &client->status);
    return result;
}

static json_t *exchange(struct client *client, const struct call *call, GError **error)
{
    g_autoptr(GString) answer = g_string_new(NULL);
    CURLcode result = perform(client, call, answer);
    json_auto_t *value = json_loadb(answer->str, answer->len, 0, NULL);
    const char *detail = client_text(client, value, "detail");
    if (result != CURLE_OK)
        error_set(error,
                  "cannot ask the daemon at %s: %s. Is fabwatchd running? --url names another",
                  client->url, curl_easy_strerror(result));
    else if (client->status / 100 != 2 && *detail)
        error_set(error, "%s", detail);
    else if (client->status / 100 != 2 || !json_is_object(value))
        error_set(error, "%s does not answer as fabwatchd does (status %ld)", client->url,
                  client->status);
    else
        return json_incref(value);
    return NULL;
}

static void append_parameter(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, NULL, FALSE);
}

static char *path_of(const struct client *client, const char *resource, const char *const *query)
{
    GString *path = g_string_new("/api/v1/");
    g_string_append(path, resource);
    for (; query && *query; query += 2)
        append_parameter(path, query[0], query[1]);
    append_parameter(path, "fabric", client->options->fabric);
    return g_string_free(path, FALSE);
}

json_t *client_get(struct client *client, const char *resource, const char *const *query,
                   GError **error)
{
    g_autofree char *path = path_of(client, resource, query);
    return exchange(client, &(struct call){"GET", path}, error);
}

json_t *client_get_all(struct client *client, const char *resource, const char *const *query,
                       GError **error)
{
    json_auto_t *items = json_array();
    for (json_auto_t *page = client_get(client, resource, query, error); page;) {
        json_array_extend(items, json_object_get(page, "items"));
        g_autofree char *next = g_strdup(json_string_value(json_object_get(page, "next")));
        if (!next || *next != '/')
            return json_incref(items);
        json_decref(page);
        page = exchange(client, &(struct call){"GET", next}, error);
    }
    return NULL;
}

/* Where the last request really went, as the daemon spells its own address. */
static char *connected_url(const struct client *client)
{
    const char *address = NULL, *scheme = NULL;
    long port = 0;
    curl_easy_getinfo(client->curl, CURLINFO_SCHEME, &scheme);
    curl_easy_getinfo(client->curl, CURLINFO_PRIMARY_IP, &address);
    curl_easy_getinfo(client->curl, CURLINFO_PRIMARY_PORT, &port);
    g_autofree char *lower = g_ascii_strdown(scheme, -1);
    return g_uri_join(0, lower, NULL, address, port, "", NULL, NULL);
}

/* Any local user can listen on a free port and wait for an administrator's token. */
static char *proven_token(struct client *client, GError **error)
{
    g_autofree char *challenge = token_random();
    json_auto_t *identity =
        client_get(client, "identity", (const char *[]){"challenge", challenge, NULL}, error);
    if (!identity)
        return NULL;
    const char *path = client->options->token_file ? client->options->token_file
                                                   : client_text(client, identity, "token_file");
    if (!client->options->token_file && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error,
                  "a change needs the token in %s. Run this as the daemon's user or as root, "
                  "or give --token-file",
                  path);
        return NULL;
    }
    g_autofree char *token = token_read(path, error);
    if (!token) {
        g_prefix_error(error, "a change needs the daemon's token: ");
        return NULL;
    }
    g_autofree char *url = connected_url(client), *proof = token_proof(token, url, challenge);
    if (token_equal(proof, client_text(client, identity, "proof")))
        return g_steal_pointer(&token);
    error_set(error,
              "what listens at %s is not the daemon that owns %s, so it was not given the token",
              client->url, path);
    return NULL;
}

json_t *client_change(struct client *client, const char *method, const char *resource,
                      const json_t *body, GError **error)
{
    g_autofree char *token = proven_token(client, error);
    g_autofree char *path = path_of(client, resource, NULL),
                    *text = body ? json_dumps(body, 0) : NULL;
    return token ? exchange(client, &(struct call){method, path, text ? text : "{}", token}, error)
                 : NULL;
}

long client_status(const struct client *client)
{
    return client->status;
}

char *client_resource(const char *collection, const char *name)
{
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    return g_strconcat(collection, "/", escaped, NULL);
}

const char *client_text(struct client *client, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    char *clean = text_clean(text ? text : "", G_MAXSSIZE);
    g_ptr_array_add(client->texts, clean);
    return clean;
}

void client_print(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
}
