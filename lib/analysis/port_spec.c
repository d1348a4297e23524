#include "analysis/port_spec.h"

#include "analysis/fastfabric.h"
#include "formats/scan.h"
#include "formats/text_file.h"
#include "model/error.h"
#include "model/text.h"

#include <string.h>

enum { MAX_FILE_MIB = 1, MAX_FILES = 64, MAX_SPECS = 256 };

static bool add(GArray *specs, struct port_spec spec, GError **error)
{
    for (unsigned i = 0; i < specs->len; i++)
        if (memcmp(&g_array_index(specs, struct port_spec, i), &spec, sizeof spec) == 0)
            return true;
    if (specs->len == MAX_SPECS)
        return error_set(error, "past the limit of %d ports", MAX_SPECS);
    g_array_append_val(specs, spec);
    return true;
}

bool port_specs_parse(GArray *specs, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n,;\"", 0);
    for (char **word = words; *word && **word != '#'; word++) {
        const char *at = *word;
        uint64_t adapter, port;
        if (!*at)
            continue;
        if (!scan_decimal(&at, UINT8_MAX, &adapter) || !scan_text(&at, ":") ||
            !scan_decimal(&at, NODE_MAX_PORTS, &port) || *at) {
            g_autofree char *shown = text_clean(*word, G_MAXSSIZE);
            return error_set(
                error, "'%s' is not a port; write ADAPTER:PORT, as 1:2, with 0 for any", shown);
        }
        if (!add(specs, (struct port_spec){adapter, port}, error))
            return false;
    }
    return true;
}

static bool load(GArray *specs, const char *path, unsigned *files_read, GError **error)
{
    g_auto(TextFile) file = {0};
    if (!text_file_read(&file, path, MAX_FILE_MIB, error))
        return false;
    for (const char *line; (line = text_file_next_line(&file));) {
        g_autoptr(GError) cause = NULL;
        if (!scan_text(&line, "include")) {
            port_specs_parse(specs, line, &cause);
        } else if (++*files_read > MAX_FILES) {
            error_set(&cause, "more than %d files are included: does one include itself?",
                      MAX_FILES);
        } else {
            line += strspn(line, " \t");
            g_autofree char *name = g_strndup(line, strcspn(line, " \t"));
            g_autofree char *included = fastfabric_find(name);
            if (!g_file_test(included, G_FILE_TEST_IS_REGULAR))
                error_set(&cause, "there is no file '%s' to include", name);
            else if (!load(specs, included, files_read, error))
                return false;
        }
        if (cause)
            return text_file_fail(&file, error, "%s", cause->message);
    }
    return true;
}

bool port_specs_load(GArray *specs, const char *path, GError **error)
{
    unsigned files_read = 0;
    return load(specs, path, &files_read, error);
}

char *port_spec_name(struct port_spec spec)
{
    return g_strdup_printf("%u:%u", spec.adapter, spec.port);
}

static bool starts_adapter(const GArray *ports, unsigned index)
{
    const struct local_port *port = &g_array_index(ports, struct local_port, index);
    return !index || strcmp(port->adapter, port[-1].adapter) != 0;
}

bool port_spec_resolve(struct port_spec spec, const GArray *ports,
                       struct local_port_request *request, GError **error)
{
    *request = (struct local_port_request){.number = spec.port ? (int)spec.port : LOCAL_PORT_ANY};
    if (!spec.adapter && !spec.port)
        return true;
    unsigned adapters = 0;
    for (unsigned i = 0; i < ports->len; i++) {
        const struct local_port *port = &g_array_index(ports, struct local_port, i);
        adapters += starts_adapter(ports, i);
        if (spec.adapter ? adapters == spec.adapter : i + 1 == spec.port) {
            request->adapter = port->adapter;
            request->kind = local_port_kind(port->adapter);
            request->number = spec.adapter ? request->number : port->number;
            return true;
        }
    }
    return error_set(error, "there is no such port: this host has %u adapter%s with %u port%s",
                     adapters, text_plural(adapters), ports->len, text_plural(ports->len));
}

struct port_spec port_spec_of(const struct local_port_request *request, const GArray *ports)
{
    bool any_number = request->number == LOCAL_PORT_ANY;
    unsigned adapters = 0;
    for (unsigned i = 0; i < ports->len && (request->adapter || !any_number); i++) {
        const struct local_port *port = &g_array_index(ports, struct local_port, i);
        adapters += starts_adapter(ports, i);
        if ((!request->adapter || strcmp(request->adapter, port->adapter) == 0) &&
            (any_number || request->number == port->number))
            return (struct port_spec){adapters, any_number ? 0 : port->number};
    }
    return (struct port_spec){0};
}
