#include "formats/plan.h"

#include "formats/load.h"
#include "formats/plan_readers.h"
#include "formats/scan.h"

#include <string.h>

enum { MAX_SLOT_NUMBER = 999 };

static bool scan_port_number(const char **at, int *number)
{
    uint64_t value;
    if (!scan_decimal(at, NODE_MAX_PORTS, &value))
        return false;
    *number = (int)value;
    return true;
}

/* "21", "Port 21", "P21", or "21.0" from a spreadsheet. */
static bool parse_number(const char *at, struct plan_end *end)
{
    int number;
    if (!scan_text(&at, "port"))
        scan_text(&at, "p");
    if (!scan_port_number(&at, &number))
        return false;
    if (*at == '.' || *at == ',')
        at += 1 + strspn(at + 1, "0");
    if (!*at)
        end->number = number;
    return !*at;
}

/* "Blade 16_Port 2/20". */
static bool parse_blade(const char *at, struct plan_end *end)
{
    uint64_t blade, chip;
    int number;
    if (!scan_text(&at, "blade") || !scan_decimal(&at, MAX_SLOT_NUMBER, &blade))
        return false;
    at += strspn(at, "_, ");
    if (!scan_text(&at, "port") || !scan_decimal(&at, MAX_SLOT_NUMBER, &chip) || !chip ||
        !scan_text(&at, "/") || !scan_port_number(&at, &number) || *at)
        return false;
    end->blade = blade;
    end->chip = chip;
    end->number = number;
    return true;
}

/* "6/1", "Port 6/1", "IB1/6/1" or "sw6p1". */
static bool parse_label(struct plan *plan, const char *at, struct plan_end *end)
{
    bool is_nvos = !scan_text(&at, "port") && !scan_text(&at, "ib") && scan_text(&at, "sw");
    g_autoptr(GString) label = g_string_new(NULL);
    uint64_t part;
    unsigned parts = 0;
    do {
        if (!scan_decimal(&at, MAX_SLOT_NUMBER, &part))
            return false;
        g_string_append_printf(label, "%s%u", parts++ ? "/" : "", (unsigned)part);
    } while (scan_text(&at, is_nvos ? "p" : "/"));
    if (*at || parts < 2)
        return false;
    end->label = plan_keep_text(plan, label->str);
    return true;
}

/* "mlx5_0", "mlx5_0/1", or with the host's name first, as an NDT has it. */
static void parse_device(struct plan *plan, struct plan_end *end)
{
    size_t length = strlen(end->name);
    bool repeats_name =
        g_ascii_strncasecmp(end->port, end->name, length) == 0 && end->port[length] == ' ';
    g_autofree char *device = g_strdup(end->port + (repeats_name ? length : 0));
    char *mark = strpbrk(device, "/:");
    if (mark && parse_number(mark + 1, end))
        *mark = '\0';
    end->device = plan_keep_text(plan, device);
}

struct plan_end plan_parse_end(struct plan *plan, const char *name, const char *port)
{
    struct plan_end end = {plan_keep_text(plan, name), plan_keep_text(plan, port),
                           .number = PLAN_ANY_PORT, .label = "", .device = ""};
    if (*end.port && !parse_number(end.port, &end) && !parse_blade(end.port, &end) &&
        !parse_label(plan, end.port, &end))
        parse_device(plan, &end);
    return end;
}

bool plan_add_entry(struct plan *plan, const struct text_file *file, const struct plan_entry *entry,
                    GError **error)
{
    if (plan->entries->len == PLAN_MAX_ENTRIES)
        return text_file_fail(file, error, "past the limit of %d entries in all plans",
                              PLAN_MAX_ENTRIES);
    g_autofree char *name = g_path_get_basename(file->path);
    g_autofree char *source =
        file->line ? g_strdup_printf("%s:%u", name, file->line) : g_strdup(name);
    struct plan_entry copy = *entry;
    copy.source = plan_keep_text(plan, source);
    copy.label = plan_keep_text(plan, entry->label);
    g_array_append_val(plan->entries, copy);
    return true;
}

static struct plan_end end_in_dump(struct plan *plan, const struct snapshot *dump, uint32_t port)
{
    const struct node *node = snapshot_node_of(dump, port);
    char number[4];
    g_snprintf(number, sizeof number, "%u", dump->ports[port].number);
    struct plan_end end = plan_parse_end(plan, *node->description ? node->name : NULL, number);
    end.node_guid = node->guid;
    end.type = node->type;
    return end;
}

static bool read_dump(struct plan *plan, struct text_file *file, GError **error)
{
    g_autoptr(Snapshot) dump = load_text(file, error);
    file->line = 0;
    for (uint32_t port = 0; dump && port < dump->port_count; port++) {
        if (!snapshot_starts_link(dump, port))
            continue;
        const struct plan_entry cable = {.ends = {end_in_dump(plan, dump, port),
                                                  end_in_dump(plan, dump, dump->ports[port].peer)}};
        if (!plan_add_entry(plan, file, &cable, error))
            return false;
    }
    return dump;
}

static bool read_any(struct plan *plan, struct text_file *file, GError **error)
{
    g_autoptr(GError) no_header = NULL;
    if (plan_xml_recognise(file))
        return plan_xml_read(plan, file, error);
    if (plan_csv_recognise(file, &no_header))
        return plan_csv_read(plan, file, error);
    if (load_recognises(file))
        return read_dump(plan, file, error);
    if (!text_file_next_line(file))
        return text_file_fail_at(file, 0, error, "the plan is empty");
    g_propagate_error(error, g_steal_pointer(&no_header));
    return false;
}

static bool read_file(struct plan *plan, const char *path, GError **error)
{
    g_auto(TextFile) file = {0};
    unsigned before = plan->entries->len;
    if (!text_file_read(&file, path, TEXT_FILE_LARGE_MIB, error) || !read_any(plan, &file, error))
        return false;
    return plan->entries->len > before ||
           text_file_fail_at(&file, 0, error, "the plan is empty: it lists no cable");
}

struct plan *plan_load(const char *const *paths, GError **error)
{
    g_autoptr(Plan) plan = plan_new();
    for (; *paths; paths++)
        if (!read_file(plan, *paths, error))
            return NULL;
    return g_steal_pointer(&plan);
}
