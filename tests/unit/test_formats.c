/* The text file helper, the name map, the lists of roots and the Slurm writer. */
#include "cabling.h"
#include "formats/name_map.h"
#include "formats/roots.h"
#include "formats/text_file.h"
#include "formats/writers.h"

#include <string.h>
#include <unistd.h>

#define SMDB(engine, switches)                                                                     \
    "START_SMS\nRoutingEngine\nminhop\nEND_SMS\n"                                                  \
    "START_SM\nPortGUID , RoutingEngine\n0x11     , " engine "\nEND_SM\n"                          \
    "START_SWITCHES\nRank, NodeGUID\n" switches

static char *scratch_path;

/* The path of a file that holds these bytes until the next call. */
static const char *file_with_bytes(const char *bytes, size_t length)
{
    g_assert_true(g_file_set_contents(scratch_path, bytes, length, NULL));
    return scratch_path;
}

static const char *file_with(const char *text)
{
    return file_with_bytes(text, strlen(text));
}

static void assert_fails(GError **error, const char *pattern)
{
    g_assert_nonnull(*error);
    if (!g_pattern_match_simple(pattern, (*error)->message))
        g_assert_cmpstr((*error)->message, ==, pattern);
    g_clear_error(error);
}

static void test_lines(void)
{
    g_auto(TextFile) file = {0};
    g_assert_true(
        text_file_read(&file, file_with("\xef\xbb\xbfone\r\n\r\r\n  two \t\rthree"), 1, NULL));
    g_assert_cmpstr(text_file_next_line(&file), ==, "one");
    g_assert_cmpstr(text_file_next_line(&file), ==, "two");
    g_assert_cmpuint(file.line, ==, 3);
    g_assert_true(file.line_ended);
    g_assert_cmpstr(text_file_next_line(&file), ==, "three");
    g_assert_false(file.line_ended);
    g_assert_null(text_file_next_line(&file));

    GError *error = NULL;
    g_assert_false(text_file_fail(&file, &error, "found %s", "\033[2J"));
    assert_fails(&error, "*/formats-*:4: found \xef\xbf\xbd[2J");
}

static void assert_unreadable(const char *path, const char *pattern)
{
    g_auto(TextFile) file = {0};
    GError *error = NULL;
    g_assert_false(text_file_read(&file, path, 1, &error));
    assert_fails(&error, pattern);
}

static void test_unreadable_files(void)
{
    g_autofree char *large = g_strnfill((1 << 20) + 1, 'x');
    assert_unreadable(file_with(large), "*: larger than the limit of 1 MiB");
    assert_unreadable(file_with_bytes("\xff\xfe\0\0", 4), "*: not plain text*UTF-8");
    assert_unreadable(g_get_tmp_dir(), "*: Is a directory");
    assert_unreadable("no/such/file", "no/such/file: No such file*");
}

static void test_name_map(void)
{
    g_autoptr(GHashTable) names = name_map_load(file_with("# Rack 1\n"
                                                          "0x1 \"leaf #1\" # top\n"
                                                          "0X01 \"a later name\"\n"
                                                          "0000000000000002\tspine 1 # bare\n"
                                                          "0x3 \"\"\n"),
                                                NULL);
    g_autoptr(Snapshot) snapshot = snapshot_new();
    for (uint64_t guid = 1; guid <= 3; guid++)
        snapshot_add_node(snapshot, guid, NODE_SWITCH, 1);
    node_set_description(&snapshot->nodes[0], "SwitchX ", 8);
    node_set_description(&snapshot->nodes[2], "own", 3);

    name_map_apply(names, snapshot);
    g_assert_cmpstr(snapshot->nodes[0].name, ==, "leaf #1");
    g_assert_cmpstr(snapshot->nodes[0].description, ==, "SwitchX ");
    g_assert_cmpstr(snapshot->nodes[1].name, ==, "spine 1");
    g_assert_cmpstr(snapshot->nodes[2].name, ==, "own");

    name_map_apply(NULL, snapshot);
    g_assert_cmpstr(snapshot->nodes[0].name, ==, "SwitchX");
    g_assert_cmpstr(snapshot->nodes[1].name, ==, "0x0000000000000002");
}

static void test_bad_name_map(void)
{
    static const char *const lines[] = {"0x1",
                                        "0x1 \"open",
                                        "add leaf1",
                                        "0x1,leaf1",
                                        "0x1g \"leaf\"",
                                        "0x1 \"a\" \"b\"",
                                        "0x10000000000000000 \"wide\""};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strconcat("0x2 \"fine\"\n", lines[i], NULL);
        GError *error = NULL;
        g_assert_null(name_map_load(file_with(text), &error));
        assert_fails(&error, "*:2: expected a GUID and a name*");
    }
}

static void assert_roots(GArray *roots, const uint64_t *expected, size_t count)
{
    g_assert_nonnull(roots);
    g_assert_cmpmem(roots->data, roots->len * sizeof *expected, expected, count * sizeof *expected);
    g_array_unref(roots);
}

static void test_root_list(void)
{
    const char *path = file_with("# Spines\n0xA1\nS-00a2 # second\n00000000000000a3 spine3\n0xa1");
    assert_roots(roots_load_list(path, NULL), (uint64_t[]){0xa1, 0xa2, 0xa3}, 3);

    GError *error = NULL;
    g_assert_null(roots_load_list(file_with("0xa1\nface\n"), &error));
    assert_fails(&error, "*:2: expected one GUID*");
    g_assert_null(roots_load_list(file_with("0xa1 0xa2\n"), &error));
    assert_fails(&error, "*:1: expected one GUID*");
    g_assert_null(roots_load_list(file_with("# None yet\n"), &error));
    assert_fails(&error, "*: the file lists no GUID");
}

static void test_smdb(void)
{
    const char *path =
        file_with(SMDB("AR_UPDN", "0, 0xa1\n1, 0xb1\n255, 0xb2\nN/A, 0xb3\n0, 0xa2\nEND_SWITCHES"));
    assert_roots(roots_load_smdb(path, NULL), (uint64_t[]){0xa1, 0xa2}, 2);

    static const char *const refusals[][2] = {
        {SMDB("minhop", "0, 0xa1\nEND_SWITCHES"), "*:7: the routing engine is \"minhop\"*"},
        {SMDB("ftree", "255, 0xa1\nEND_SWITCHES"), "*: no switch has rank 0"},
        {SMDB("ftree", "top, 0xa1\nEND_SWITCHES"), "*:11: Rank is missing, not a number*"},
        {SMDB("ftree", "0, 0xa1\n"), "*:11: START_SWITCHES on line 9 has no END_SWITCHES*"},
        {"0xa1\n", "*no START_SM section*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        GError *error = NULL;
        g_assert_null(roots_load_smdb(file_with(refusals[i][0]), &error));
        assert_fails(&error, refusals[i][1]);
    }
}

enum { SPINE_A, SPINE_B, LEAF_A, LEAF_B, LEAF_C, SWITCH_COUNT, MAX_NODES = 16 };

static uint32_t add_named(struct snapshot *snapshot, enum node_type type, const char *name)
{
    return cabling_add_node(snapshot, type, name, MAX_NODES);
}

static void cable(struct snapshot *snapshot, uint32_t a, uint32_t b)
{
    snapshot_connect(snapshot, node_port(&snapshot->nodes[a], b + 1),
                     node_port(&snapshot->nodes[b], a + 1));
}

/* The Slurm file of a small tree with one more adapter, or NULL. The caller frees it. */
static char *slurm_with(const char *adapter, uint32_t adapter_switch, GError **error)
{
    static const int ranks[MAX_NODES] = {[LEAF_A] = 1, [LEAF_B] = 1, [LEAF_C] = 1};
    static const char *const switches[] = {"spine", "spine", "MF0;leaf-a:MQM8700/U1", "leaf b",
                                           "c"};
    g_autoptr(Snapshot) snapshot = snapshot_new();
    for (uint32_t node = 0; node < SWITCH_COUNT; node++)
        add_named(snapshot, NODE_SWITCH, switches[node]);
    for (uint32_t leaf = LEAF_A; leaf <= LEAF_C; leaf++) {
        cable(snapshot, leaf, SPINE_A);
        cable(snapshot, leaf, SPINE_B);
    }
    cable(snapshot, LEAF_A, add_named(snapshot, NODE_ADAPTER, "n10 mlx5_2"));
    cable(snapshot, LEAF_A, add_named(snapshot, NODE_ADAPTER, "n9 mlx5_0"));
    cable(snapshot, LEAF_B, add_named(snapshot, NODE_ADAPTER, "n11 mlx5_0"));
    cable(snapshot, LEAF_C, add_named(snapshot, NODE_AGGREGATION, "sharp"));
    cable(snapshot, adapter_switch, add_named(snapshot, NODE_ADAPTER, adapter));
    snapshot_seal(snapshot, 0);

    g_autofree char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    bool is_written = slurm_write(snapshot, ranks, out, error);
    fclose(out);
    g_assert_cmpint(is_written, ==, length > 0);
    return is_written ? g_strdup(strchr(text, '\n') + 1) : NULL;
}

static void test_slurm(void)
{
    g_autofree char *second_rail = slurm_with("n10 mlx5_10", LEAF_C, NULL);
    g_assert_cmpstr(second_rail, ==,
                    "SwitchName=leaf-a Nodes=n9,n10\n"
                    "SwitchName=leaf_b Nodes=n11\n"
                    "SwitchName=S-0000000000000001 Switches=leaf-a,leaf_b\n");

    g_autofree char *on_spine = slurm_with("admin HCA-1", SPINE_B, NULL);
    g_assert_true(g_str_has_suffix(
        on_spine,
        "SwitchName=S-0000000000000002-hosts Nodes=admin\n"
        "SwitchName=S-0000000000000002 Switches=S-0000000000000002-hosts,leaf-a,leaf_b\n"));
}

static void test_slurm_does_not_guess(void)
{
    GError *error = NULL;
    g_assert_null(slurm_with("n9 mlx5_0", LEAF_B, &error));
    assert_fails(&error, "2 adapters*share the name \"n9 mlx5_0\"*--node-name-map");

    static const char *const names[] = {"", "localhost mlx5_0", " mlx5_0", "a,b HCA-1",
                                        "MT4123 ConnectX6 Mellanox Technologies"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_assert_null(slurm_with(names[i], LEAF_B, &error));
        assert_fails(&error, "adapter 0x000000000000000a is called *, which names no host*");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_no_errno(close(g_file_open_tmp("formats-XXXXXX", &scratch_path, NULL)));
    g_test_add_func("/text-file/lines", test_lines);
    g_test_add_func("/text-file/unreadable", test_unreadable_files);
    g_test_add_func("/name-map/apply", test_name_map);
    g_test_add_func("/name-map/bad-lines", test_bad_name_map);
    g_test_add_func("/roots/list", test_root_list);
    g_test_add_func("/roots/smdb", test_smdb);
    g_test_add_func("/slurm/tree", test_slurm);
    g_test_add_func("/slurm/does-not-guess", test_slurm_does_not_guess);
    int status = g_test_run();
    unlink(scratch_path);
    g_free(scratch_path);
    return status;
}
