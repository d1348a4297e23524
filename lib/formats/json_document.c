#include "formats/json_document.h"

#include <string.h>

enum { MAX_MEMBERS = 256, MAX_VALUE_BYTES = 1 << 20 };

struct member {
    char *value;
    unsigned line;
};

static void skip_space(struct text_file *file)
{
    text_file_skip_to(file, file->next + strspn(file->next, " \t\r\n"));
}

static bool take(struct text_file *file, char mark)
{
    skip_space(file);
    if (*file->next != mark)
        return false;
    file->next++;
    return true;
}

static bool expect(struct text_file *file, char mark, GError **error)
{
    if (take(file, mark))
        return true;
    if (!*file->next)
        return text_file_fail(file, error, "the JSON stops here; the file is truncated");
    return text_file_fail(file, error, "bad JSON: expected '%c'", mark);
}

/* Parses the value that comes next, and moves past it. */
static json_t *parse_value(struct text_file *file, GError **error)
{
    skip_space(file);
    size_t length = MIN(file->end - file->next, MAX_VALUE_BYTES);
    json_error_t failure;
    json_t *value =
        json_loadb(file->next, length, JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY, &failure);
    text_file_skip_to(file, file->next + failure.position);
    if (value)
        return value;
    if (failure.position == MAX_VALUE_BYTES)
        text_file_fail(file, error, "past the limit of %d bytes in one value", MAX_VALUE_BYTES);
    else
        text_file_fail(file, error, "bad JSON: %s", failure.text);
    return NULL;
}

/* Where a member's value ends, going by brackets and quotes alone; or where the text does. */
static const char *find_value_end(const char *at)
{
    size_t depth = 0;
    for (bool in_string = false; *at; at++) {
        if (*at == '"')
            in_string = !in_string;
        else if (in_string)
            at += *at == '\\' && at[1];
        else if (*at == '{' || *at == '[')
            depth++;
        else if (!depth && (*at == ',' || *at == '}' || *at == ']'))
            break;
        else if (*at == '}' || *at == ']')
            depth--;
    }
    return at;
}

static bool find_member(struct json_document *document, GError **error)
{
    struct text_file *file = document->file;
    json_auto_t *key = parse_value(file, error);
    if (!key || !expect(file, ':', error))
        return false;
    if (!json_is_string(key) || g_hash_table_contains(document->members, json_string_value(key)))
        return text_file_fail(file, error, "bad JSON: a key is repeated, or is not a string");
    if (g_hash_table_size(document->members) == MAX_MEMBERS)
        return text_file_fail(file, error, "past the limit of %d members", MAX_MEMBERS);
    const struct member member = {file->next, file->line};
    g_hash_table_insert(document->members, g_strdup(json_string_value(key)),
                        g_memdup2(&member, sizeof member));
    text_file_skip_to(file, find_value_end(file->next));
    return true;
}

bool json_document_open(struct json_document *document, struct text_file *file, GError **error)
{
    *document = (struct json_document){
        file, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    file->line = 1;
    if (!expect(file, '{', error))
        return false;
    do {
        if (!find_member(document, error))
            return false;
    } while (take(file, ','));
    if (!expect(file, '}', error))
        return false;
    skip_space(file);
    return !*file->next || text_file_fail(file, error, "more text follows the JSON");
}

void json_document_clear(struct json_document *document)
{
    g_clear_pointer(&document->members, g_hash_table_unref);
}

static bool move_to(struct json_document *document, const char *key)
{
    const struct member *member = g_hash_table_lookup(document->members, key);
    document->file->line = member ? member->line : 1;
    if (member)
        document->file->next = member->value;
    return member;
}

json_t *json_document_get(struct json_document *document, const char *key, GError **error)
{
    return move_to(document, key) ? parse_value(document->file, error) : json_null();
}

bool json_document_each(struct json_document *document, const char *key,
                        bool (*visit)(void *context, const json_t *element, GError **error),
                        void *context, GError **error)
{
    struct text_file *file = document->file;
    if (!move_to(document, key) || !take(file, '['))
        return text_file_fail(file, error, "\"%s\" is missing or is not an array", key);
    if (take(file, ']'))
        return true;
    do {
        skip_space(file);
        unsigned first_line = file->line;
        json_auto_t *element = parse_value(file, error);
        unsigned last_line = file->line;
        file->line = first_line;
        if (!element || !visit(context, element, error))
            return false;
        file->line = last_line;
    } while (take(file, ','));
    return expect(file, ']', error);
}
