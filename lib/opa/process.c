#include "opa/process.h"

#include "model/error.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 20, CHUNK_BYTES = 65536 };
/* For an abandoned reader to release its frozen image. */
static const int64_t GRACE_US = 500 * G_TIME_SPAN_MILLISECOND;

/* These go to a whole group. A reader that died of one would look like a lost manager. */
static void ignore_signals(void *unused)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        signal(signals[i], SIG_IGN);
}

static bool start(const char *const *arguments, GPid *pid, int *output, GError **error)
{
    const char *command[1 + OPA_ARGUMENT_COUNT + 1] = {"/proc/self/exe"};
    memcpy(command + 1, arguments, OPA_ARGUMENT_COUNT * sizeof *arguments);
    return g_spawn_async_with_pipes(NULL, (char **)command, NULL,
                                    G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD,
                                    ignore_signals, NULL, pid, NULL, output, NULL, error);
}

/* Returns false if the watcher ended it. */
static bool collect(int output, struct mad_watcher watcher, GByteArray *bytes)
{
    while (!watcher.proceed || watcher.proceed(watcher.data)) {
        if (poll(&(struct pollfd){output, POLLIN}, 1, POLL_MS) <= 0)
            continue;
        uint8_t chunk[CHUNK_BYTES];
        ssize_t length = read(output, chunk, sizeof chunk);
        if (length <= 0)
            return true;
        g_byte_array_append(bytes, chunk, length);
    }
    return false;
}

static int reap(GPid pid)
{
    int status = 0;
    int64_t deadline_us = g_get_monotonic_time() + GRACE_US;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline_us)
            kill(pid, SIGKILL);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    return status;
}

static bool split(const GByteArray *bytes, struct opa_records *tables)
{
    size_t at = 0;
    for (struct opa_records *table = tables; table < tables + OPA_TABLE_COUNT; table++) {
        if (bytes->len < at + sizeof table->size)
            return false;
        memcpy(&table->size, bytes->data + at, sizeof table->size);
        at += sizeof table->size;
        if (table->size > bytes->len - at)
            return false;
        table->bytes = bytes->data + at;
        at += table->size;
    }
    return true;
}

static void explain_death(int status, GError **error)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        error_set(error, "the connection to the manager hung (opa_timeout)");
    else
        error_set(error, "the process that reads it failed: %s",
                  WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it gave no result");
}

GByteArray *opa_process_run(const char *const *arguments, struct mad_watcher watcher,
                            struct opa_records tables[OPA_TABLE_COUNT], GError **error)
{
    GPid pid;
    int output;
    if (!start(arguments, &pid, &output, error))
        return NULL;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    bool has_ended = collect(output, watcher, bytes);
    close(output);
    int status = reap(pid);
    const struct opa_records *failure = &tables[OPA_FAILURE];
    if (!has_ended)
        error_set(error, "the sweep was interrupted");
    else if (!split(bytes, tables))
        explain_death(status, error);
    else if (failure->size)
        error_set(error, "%.*s", (int)failure->size, (const char *)failure->bytes);
    else
        return g_steal_pointer(&bytes);
    return NULL;
}
