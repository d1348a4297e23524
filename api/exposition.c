#include "api/exposition.h"

#include <string.h>

#define HEADING "# HELP "

struct part {
    char *label;
    struct body_source source;
    GString *text;
    size_t taken; /* of the text */
    bool more;
};

struct exposition {
    GPtrArray *own; /* the text of each family */
    GArray *parts;
    char *heading; /* of the bulk family being written, through the space after its name */
    unsigned part; /* whose series of it are being written */
};

static void clear_part(void *pointer)
{
    struct part *part = pointer;
    if (part->source.produce)
        part->source.free(part->source.state);
    body_free_text(part->text);
    g_free(part->label);
}

struct exposition *exposition_new(void)
{
    struct exposition *exposition = g_new0(struct exposition, 1);
    exposition->own = g_ptr_array_new_with_free_func(body_free_text);
    exposition->parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    g_array_set_clear_func(exposition->parts, clear_part);
    return exposition;
}

/* The next line, which does not end in a NUL; or NULL. */
static const char *peek(struct part *part)
{
    while (part->taken == part->text->len && part->more) {
        g_string_truncate(part->text, part->taken = 0);
        part->more = part->source.produce(part->source.state, part->text);
    }
    return part->taken < part->text->len ? part->text->str + part->taken : NULL;
}

static bool starts_with(const char *line, const char *start)
{
    return line && strncmp(line, start, strlen(start)) == 0;
}

static char *heading_of(const char *line)
{
    return g_strndup(line, strlen(HEADING) + strcspn(line + strlen(HEADING), " ") + 1);
}

static size_t take_line(struct part *part)
{
    size_t length = strcspn(part->text->str + part->taken, "\n") + 1;
    part->taken += length;
    return length;
}

/* Takes the HELP and TYPE lines, and copies them unless `out` is NULL. */
static void take_heading(struct part *part, GString *out)
{
    for (int i = 0; i < 2; i++) {
        const char *line = peek(part);
        size_t length = take_line(part);
        if (out)
            g_string_append_len(out, line, length);
    }
}

/* Returns false, and takes nothing, at the end of a family. */
static bool take_series(struct part *part, GString *out)
{
    const char *line = peek(part);
    if (!line || *line == '#')
        return false;
    size_t length = take_line(part), name = strcspn(line, "{ ");
    bool has_labels = line[name] == '{';
    g_string_append_len(out, line, name);
    g_string_append(out, part->label);
    g_string_append_c(out, has_labels ? ',' : '}');
    g_string_append_len(out, line + name + has_labels, length - name - has_labels);
    return true;
}

static gboolean has_heading(const void *family, const void *heading)
{
    return starts_with(((const GString *)family)->str, heading);
}

void exposition_add(struct exposition *exposition, const char *fabric, GString *own,
                    struct body_source bulk)
{
    struct part part = {g_strdup_printf("{fabric=\"%s\"", fabric), bulk, own};
    for (const char *line; (line = peek(&part));) {
        g_autofree char *heading = heading_of(line);
        unsigned index = exposition->own->len;
        bool known =
            g_ptr_array_find_with_equal_func(exposition->own, heading, has_heading, &index);
        if (!known)
            g_ptr_array_add(exposition->own, g_string_new(NULL));
        take_heading(&part, known ? NULL : exposition->own->pdata[index]);
        while (take_series(&part, exposition->own->pdata[index]))
            continue;
    }
    part.more = bulk.produce;
    g_array_append_val(exposition->parts, part);
}

/* Moves to the next fabric that has this family, or else to the first that has another. */
static bool advance(struct exposition *exposition, GString *out)
{
    struct part *parts = (struct part *)exposition->parts->data;
    while (exposition->heading && ++exposition->part < exposition->parts->len) {
        if (starts_with(peek(&parts[exposition->part]), exposition->heading)) {
            take_heading(&parts[exposition->part], NULL);
            return true;
        }
    }
    for (exposition->part = 0; exposition->part < exposition->parts->len; exposition->part++) {
        const char *line = peek(&parts[exposition->part]);
        if (line) {
            g_free(exposition->heading);
            exposition->heading = heading_of(line);
            take_heading(&parts[exposition->part], out);
            return true;
        }
    }
    return false;
}

static bool produce(void *state, GString *out)
{
    struct exposition *exposition = state;
    if (exposition->heading)
        return take_series(&g_array_index(exposition->parts, struct part, exposition->part), out) ||
               advance(exposition, out);
    for (unsigned i = 0; i < exposition->own->len; i++)
        g_string_append(out, ((GString *)exposition->own->pdata[i])->str);
    return advance(exposition, out);
}

static void free_exposition(void *state)
{
    struct exposition *exposition = state;
    g_ptr_array_unref(exposition->own);
    g_array_unref(exposition->parts);
    g_free(exposition->heading);
    g_free(exposition);
}

struct body_source exposition_body(struct exposition *exposition)
{
    return (struct body_source){produce, free_exposition, exposition};
}
