#include "client.h"

#include "config/config.h"
#include "config/token.h"
#include "model/error.h"
#include "model/hostlist.h"
#include "model/text.h"

#include <curl/curl.h>
#include <string.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 5, REQUEST_SECONDS = 60, MAX_ANSWER_BYTES = 1 << 30 };
enum { MAX_HOSTS_NAMED = 10 };

struct client {
    const struct options *options;
    char *url;
    CURL *curl;
    long status;
    GPtrArray *texts;
    const char *token_file, *ca_file; /* NULL unless the user names them */
    char *read_token;                 /* NULL until the daemon has asked for one */
};

static char *default_url(const struct options *options, GError **error)
{
    if (g_getenv("FABWATCH_URL"))
        return g_strdup(g_getenv("FABWATCH_URL"));
    const char *path = options->config ? options->config : config_default_path();
    return config_read_url(path, error);
}

static struct client *client_new(const struct options *options, GError **error)
{
    char *url = options->url ? g_strdup(options->url) : default_url(options, error);
    if (!url)
        return NULL;
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    struct client *client = g_new(struct client, 1);
    *client =
        (struct client){options, url, curl_easy_init(), 0, g_ptr_array_new_with_free_func(g_free)};
    client->token_file =
        options->token_file ? options->token_file : g_getenv("FABWATCH_TOKEN_FILE");
    client->ca_file = options->ca_file ? options->ca_file : g_getenv("FABWATCH_CA_FILE");
    return client;
}

struct client *client_open(struct options *options, const struct command_syntax *syntax, int argc,
                           char **argv, GError **error)
{
    return options_parse(options, syntax, INPUT_DAEMON, argc, argv, error)
               ? client_new(options, error)
               : NULL;
}

void client_free(struct client *client)
{
    curl_easy_cleanup(client->curl);
    g_ptr_array_unref(client->texts);
    g_free(client->read_token);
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
    if (client->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, client->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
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
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(error,
                  "the certificate of %s is not trusted, is out of date or is for another name. "
                  "--ca-file names its issuer's",
                  client->url);
    else if (result == CURLE_SSL_CACERT_BADFILE && client->ca_file)
        error_set(error, "cannot read PEM certificates from %s", client->ca_file);
    else if (result != CURLE_OK)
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

static bool is_proved(struct client *client, const json_t *identity, const char *token,
                      const char *challenge)
{
    g_autofree char *url = connected_url(client), *proof = token_proof(token, url, challenge);
    return token_equal(proof, client_text(client, identity, "proof")) ||
           token_equal(proof, client_text(client, identity, "read_proof"));
}

/* The user's, or else the one that the daemon names. */
static const char *token_path(struct client *client, const json_t *identity, bool for_change,
                              GError **error)
{
    if (client->token_file)
        return client->token_file;
    const char *reader = client_text(client, identity, "read_token_file");
    const char *admin = client_text(client, identity, "token_file");
    const char *path =
        for_change || (access(reader, R_OK) != 0 && access(admin, R_OK) == 0) ? admin : reader;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return path;
    error_set(error,
              "%s needs the token in %s. Run this as the daemon's user or as root, "
              "or give --token-file",
              for_change ? "a change" : "reading", path);
    return NULL;
}

/*
 * Any local user can listen on a free port and wait for an administrator's token. A certificate is
 * proof enough only for a file that the user chose: a listener could name any file at all.
 */
static char *proven_token(struct client *client, bool for_change, GError **error)
{
    if (client->token_file && g_ascii_strncasecmp(client->url, "https:", strlen("https:")) == 0)
        return token_read(client->token_file, error);
    g_autofree char *challenge = token_random();
    g_autofree char *query =
        path_of(client, "identity", (const char *[]){"challenge", challenge, NULL});
    json_auto_t *identity = exchange(client, &(struct call){"GET", query}, error);
    const char *path = identity ? token_path(client, identity, for_change, error) : NULL;
    if (!path)
        return NULL;
    g_autofree char *token = token_read(path, error);
    if (!token) {
        g_prefix_error(error, "%s needs the daemon's token: ", for_change ? "a change" : "reading");
        return NULL;
    }
    if (is_proved(client, identity, token, challenge))
        return g_steal_pointer(&token);
    error_set(error,
              "what listens at %s is not the daemon that owns %s, so it was not given the token",
              client->url, path);
    return NULL;
}

static json_t *get(struct client *client, const char *path, GError **error)
{
    json_t *value =
        exchange(client, &(struct call){"GET", path, .token = client->read_token}, error);
    if (client->status != HTTP_UNAUTHORIZED || client->read_token)
        return value;
    g_clear_error(error);
    client->read_token = proven_token(client, false, error);
    return client->read_token
               ? exchange(client, &(struct call){"GET", path, .token = client->read_token}, error)
               : NULL;
}

json_t *client_get(struct client *client, const char *resource, const char *const *query,
                   GError **error)
{
    g_autofree char *path = path_of(client, resource, query);
    return get(client, path, error);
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
        page = get(client, next, error);
    }
    return NULL;
}

json_t *client_change(struct client *client, const char *method, const char *resource,
                      const json_t *body, GError **error)
{
    g_autofree char *token = proven_token(client, true, error);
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

double client_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *client_place(struct client *client, const json_t *place)
{
    const char *name = client_text(client, place, "name");
    if (!json_object_get(place, "port"))
        return name;
    char *text = g_strdup_printf("%s port %.0f", name, client_number(place, "port"));
    g_ptr_array_add(client->texts, text);
    return text;
}

char *client_unknown_hosts(const json_t *answer)
{
    const json_t *hosts = json_object_get(answer, "unknown_hosts");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (json_is_string(json_array_get(hosts, i)))
            g_ptr_array_add(names,
                            text_clean(json_string_value(json_array_get(hosts, i)), G_MAXSSIZE));
    return names->len ? hostlist_abridge(names, MAX_HOSTS_NAMED) : NULL;
}

void client_print(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
}
