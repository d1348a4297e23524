#include "formats/text_file.h"

#include "model/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 18 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* As Excel saves "Unicode Text", and as PowerShell redirects. */
static bool is_utf16(const GString *text)
{
    return strncmp(text->str, "\xff\xfe", 2) == 0 || strncmp(text->str, "\xfe\xff", 2) == 0;
}

static bool fail_not_text(const struct text_file *file, GError **error)
{
    return text_file_fail(
        file, error, "not plain text: unpack it if it is compressed, or else save it as UTF-8");
}

static bool convert_utf16(const struct text_file *file, GString *text, GError **error)
{
    size_t length;
    g_autofree char *utf8 =
        g_convert(text->str, (gssize)text->len, "UTF-8", "UTF-16", NULL, &length, NULL);
    g_string_assign(text, utf8 ? utf8 : "");
    return (utf8 && text->len == length) || fail_not_text(file, error);
}

static bool read_stream(const struct text_file *file, FILE *stream, unsigned limit_mib,
                        GString *text, GError **error)
{
    while (!feof(stream)) {
        size_t used = text->len;
        g_string_set_size(text, used + CHUNK_BYTES);
        g_string_truncate(text, used + fread(text->str + used, 1, CHUNK_BYTES, stream));
        if (ferror(stream))
            return text_file_fail(file, error, "%s", g_strerror(errno));
        if (!is_utf16(text) && memchr(text->str + used, '\0', text->len - used))
            return fail_not_text(file, error);
        if (text->len > (size_t)limit_mib << 20)
            return text_file_fail(file, error, "larger than the limit of %u MiB", limit_mib);
    }
    return !is_utf16(text) || convert_utf16(file, text, error);
}

bool text_file_read(struct text_file *file, const char *path, unsigned limit_mib, GError **error)
{
    *file = (struct text_file){.path = path};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return text_file_fail(file, error, "%s", g_strerror(errno));
    GString *text = g_string_new(NULL);
    bool is_read = read_stream(file, stream, limit_mib, text, error);
    fclose(stream);

    file->end = text->str + text->len;
    file->next = file->text = g_string_free(text, FALSE);
    if (strncmp(file->text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        file->next += strlen(BYTE_ORDER_MARK);
    return is_read;
}

void text_file_clear(struct text_file *file)
{
    g_clear_pointer(&file->text, g_free);
}

char *text_file_next_line(struct text_file *file)
{
    while (file->next < file->end) {
        char *line = file->next, *stop = line + strcspn(line, "\r\n");
        /* A terminal's log can have several returns before one line feed. */
        file->next = stop + strspn(stop, "\r");
        file->next += *file->next == '\n';
        file->line++;
        file->line_ended = stop < file->end;
        *stop = '\0';
        if (*g_strstrip(line))
            return line;
    }
    return NULL;
}

void text_file_skip_to(struct text_file *file, const char *place)
{
    for (char *feed; (feed = memchr(file->next, '\n', place - file->next)); file->next = feed + 1)
        file->line++;
    file->next += place - file->next;
}

bool text_file_fail_at(const struct text_file *file, unsigned line, GError **error,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!line)
        return error_set(error, "%s: %s", file->path, message);
    return error_set(error, "%s:%u: %s", file->path, line, message);
}
