#include "fuzz.h"

#include "formats/json_model.h"
#include "formats/load.h"
#include "formats/writers.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A few bytes can declare hundreds of ports, and writing them all would leave no time to fuzz. */
enum { MAX_PORTS_TO_WRITE = 300 };

const char *fuzz_file(const void *data, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    g_assert_no_errno(ftruncate(descriptor, 0));
    g_assert_no_errno(pwrite(descriptor, data, size, 0));
    return path;
}

void fuzz_check_text(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_null(strpbrk(text, "\n\r\033"));
}

void fuzz_check_outcome(const void *result, GError *error)
{
    g_assert_true(!result != !error);
    if (!error)
        return;
    fuzz_check_text(error->message);
    g_error_free(error);
}

static char *written(void (*write)(const struct snapshot *, FILE *),
                     const struct snapshot *snapshot)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    write(snapshot, out);
    fclose(out);
    return text;
}

static void check_round_trip(void (*write)(const struct snapshot *, FILE *),
                             const struct snapshot *snapshot, bool is_exact)
{
    g_autofree char *text = written(write, snapshot);
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) again = load_snapshot(fuzz_file(text, strlen(text)), &error);
    g_assert_no_error(error);
    g_assert_cmpuint(snapshot_census(again).links, ==, snapshot_census(snapshot).links);
    if (is_exact) {
        g_autofree char *text_again = written(write, again);
        g_assert_cmpstr(text, ==, text_again);
    }
}

static void write_slurm(const struct snapshot *snapshot, FILE *out)
{
    g_autofree int *ranks = g_new(int, snapshot->node_count);
    for (uint32_t node = 0; node < snapshot->node_count; node++)
        ranks[node] = (int)(snapshot->nodes[node].guid % 4) - 1;
    slurm_write(snapshot, ranks, out, NULL);
}

int fuzz_reader(bool (*read)(struct draft *draft, GError **error), const uint8_t *data, size_t size)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, fuzz_file(data, size), TEXT_FILE_SMALL_MIB, NULL))
        return 0;
    GError *error = NULL;
    g_auto(Draft) draft = draft_begin(&file);
    g_autoptr(Snapshot) snapshot = read(&draft, &error) ? draft_finish(&draft, &error) : NULL;
    fuzz_check_outcome(snapshot, error);
    if (!snapshot || snapshot->known_port_count > MAX_PORTS_TO_WRITE)
        return 0;

    check_round_trip(json_model_write_snapshot, snapshot, true);
    if (snapshot_census(snapshot).links)
        check_round_trip(ibnetdiscover_write, snapshot, false);
    g_free(written(dot_write, snapshot));
    g_free(written(link_csv_write, snapshot));
    g_free(written(write_slurm, snapshot));
    return 0;
}
