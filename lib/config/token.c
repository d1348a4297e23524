#include "config/token.h"

#include "formats/text_file.h"
#include "model/error.h"

#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

enum { RANDOM_BYTES = 32, MIN_TOKEN_LENGTH = 16, PRIVATE_MODE = 0600 };

char *token_read(const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, 1, error))
        return NULL;
    const char *line = text_file_next_line(&file);
    if (!line)
        text_file_fail_at(&file, 0, error, "the file is empty");
    return g_strdup(line);
}

char *token_random(void)
{
    guchar bytes[RANDOM_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("the kernel gave no random numbers");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
}

char *token_read_private(const char *path, const char *remedy, GError **error)
{
    struct stat status;
    g_autofree char *token = token_read(path, error);
    if (token && (stat(path, &status) != 0 || status.st_mode & S_IRWXO ||
                  strlen(token) < MIN_TOKEN_LENGTH)) {
        error_set(error, "the token in %s is short, or open to every user. %s", path, remedy);
        return NULL;
    }
    return g_steal_pointer(&token);
}

char *token_read_or_make(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return token_read_private(path, "Delete the file, and a new one will be made", error);
    g_autofree char *token = token_random(), *line = g_strconcat(token, "\n", NULL);
    if (!g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, PRIVATE_MODE,
                                  error))
        return NULL;
    return g_steal_pointer(&token);
}

bool token_equal(const char *a, const char *b)
{
    /* Under a fresh key, where the digests first differ tells nothing. */
    g_autofree char *key = token_random();
    g_autofree char *first = token_proof(key, "", a), *second = token_proof(key, "", b);
    return strcmp(first, second) == 0;
}

char *token_proof(const char *token, const char *url, const char *challenge)
{
    g_autofree char *message = g_strconcat(url, " ", challenge, NULL);
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)token, strlen(token),
                                     message, -1);
}
