#include "formats/roots.h"

#include "formats/scan.h"
#include "formats/sections.h"
#include "model/guid.h"
#include "model/text.h"

struct roots {
    struct text_file file;
    GArray *guids;
    GHashTable *seen;
    bool has_engine;
};

static void add_root(struct roots *roots, uint64_t guid)
{
    if (g_hash_table_add(roots->seen, GUID_KEY(guid)))
        g_array_append_val(roots->guids, guid);
}

static GArray *load(const char *path, unsigned limit_mib, bool (*read)(struct roots *, GError **),
                    GError **error)
{
    g_autoptr(GArray) guids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) seen = guid_table_new(NULL);
    struct roots roots = {.guids = guids, .seen = seen};
    bool is_read = text_file_read(&roots.file, path, limit_mib, error) && read(&roots, error);
    text_file_clear(&roots.file);
    return is_read ? g_steal_pointer(&guids) : NULL;
}

static bool read_list(struct roots *roots, GError **error)
{
    for (const char *at; (at = text_file_next_line(&roots->file));) {
        if (scan_is_done(at))
            continue;
        /* OpenSM ignores what follows a GUID, and people put names there. */
        uint64_t guid, second;
        if (!scan_guid(&at, &guid) || (*at && *at != '#' && !g_ascii_isspace(*at)) ||
            scan_guid(&at, &second))
            return text_file_fail(&roots->file, error,
                                  "expected one GUID, as in 0x0002c90300a00000, or a comment that "
                                  "starts with #");
        add_root(roots, guid);
    }
    return roots->guids->len || text_file_fail_at(&roots->file, 0, error, "the file lists no GUID");
}

GArray *roots_load_list(const char *path, GError **error)
{
    return load(path, TEXT_FILE_SMALL_MIB, read_list, error);
}

enum { SM_ENGINE };
enum { SWITCH_GUID, SWITCH_RANK };

static bool read_sm(void *context, const struct row *row, GError **error)
{
    static const char *const engines[] = {"ftree", "ar_ftree", "updn", "ar_updn"};
    struct roots *roots = context;
    const char *engine = row_text(row, SM_ENGINE);
    roots->has_engine = true;
    return text_index(engines, G_N_ELEMENTS(engines), engine) >= 0 ||
           text_file_fail(&roots->file, error,
                          "the routing engine is \"%.32s\", which has no roots; only ftree, "
                          "ar_ftree, updn and ar_updn rank switches",
                          engine);
}

static bool read_switch(void *context, const struct row *row, GError **error)
{
    if (row_has(row, SWITCH_RANK) && row_number(row, SWITCH_RANK, UINT32_MAX) == 0)
        add_root(context, row_number(row, SWITCH_GUID, UINT64_MAX));
    return true;
}

static bool read_smdb(struct roots *roots, GError **error)
{
    static const char *const sm_columns[] = {[SM_ENGINE] = "RoutingEngine", NULL};
    static const char *const switch_columns[] = {
        [SWITCH_GUID] = "NodeGUID", [SWITCH_RANK] = "Rank", NULL};
    static const struct section sections[] = {
        {"SM", sm_columns, 1, true, read_sm},
        {"SWITCHES", switch_columns, 2, true, read_switch},
    };
    if (!sections_read(&roots->file, sections, G_N_ELEMENTS(sections), roots, error))
        return false;
    if (!roots->has_engine)
        return text_file_fail_at(&roots->file, 0, error, "the SM section names no routing engine");
    return roots->guids->len || text_file_fail_at(&roots->file, 0, error, "no switch has rank 0");
}

GArray *roots_load_smdb(const char *path, GError **error)
{
    return load(path, TEXT_FILE_LARGE_MIB, read_smdb, error);
}
