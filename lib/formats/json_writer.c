#include "formats/json_writer.h"

#include "model/text.h"

#include <math.h>
#include <string.h>

/* g_string_set_size(), without the call where there is room: a long list makes millions. */
static inline void resize(GString *text, size_t length)
{
    if (length < text->allocated_len)
        text->str[text->len = length] = '\0';
    else
        g_string_set_size(text, length);
}

/* Writes the comma and the key, and returns room for `length` bytes of value. */
static inline char *start_value(struct writer *writer, const char *key, size_t length)
{
    size_t key_length = key ? strlen(key) : 0, used = writer->out->len;
    resize(writer->out, used + writer->needs_comma + (key ? key_length + 3 : 0) + length);
    char *at = writer->out->str + used;
    if (writer->needs_comma)
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = mempcpy(mempcpy(at, key, key_length), "\":", 2);
    }
    writer->needs_comma = true;
    return at;
}

static void open_container(struct writer *writer, const char *key, char bracket)
{
    *start_value(writer, key, 1) = bracket;
    writer->needs_comma = false;
}

static void close_container(struct writer *writer, char bracket)
{
    g_string_append_c(writer->out, bracket);
    writer->needs_comma = true;
}

void writer_open_object(struct writer *writer, const char *key)
{
    open_container(writer, key, '{');
}

void writer_close_object(struct writer *writer)
{
    close_container(writer, '}');
}

void writer_open_array(struct writer *writer, const char *key)
{
    open_container(writer, key, '[');
}

void writer_close_array(struct writer *writer)
{
    close_container(writer, ']');
}

void writer_raw_length(struct writer *writer, const char *key, const char *json, size_t length)
{
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): start_value() terminates it */
    memcpy(start_value(writer, key, length), json, length);
}

void writer_raw(struct writer *writer, const char *key, const char *json)
{
    writer_raw_length(writer, key, json, strlen(json));
}

void writer_string(struct writer *writer, const char *key, const char *text)
{
    if (!text) {
        writer_raw(writer, key, "null");
        return;
    }
    size_t plain = 0;
    while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    char *at = start_value(writer, key, plain + 1);
    *at = '"';
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): as above */
    memcpy(at + 1, text, plain);
    for (text += plain; *text; text++) {
        if ((unsigned char)*text < ' ') {
            g_string_append_printf(writer->out, "\\u%04x", *text);
            continue;
        }
        if (*text == '"' || *text == '\\')
            g_string_append_c(writer->out, '\\');
        g_string_append_c(writer->out, *text);
    }
    g_string_append_c(writer->out, '"');
}

void writer_strings(struct writer *writer, const char *key, const GPtrArray *texts)
{
    writer_open_array(writer, key);
    for (unsigned i = 0; i < texts->len; i++)
        writer_string(writer, NULL, texts->pdata[i]);
    writer_close_array(writer);
}

void writer_integer(struct writer *writer, const char *key, uint64_t value)
{
    /* Not printf, which would take most of the time of a long list. */
    char digits[20], *end = digits + sizeof digits, *first = end;
    do
        *--first = '0' + value % 10;
    while (value /= 10);
    writer_raw_length(writer, key, first, end - first);
}

void writer_boolean(struct writer *writer, const char *key, bool value)
{
    writer_raw(writer, key, value ? "true" : "false");
}

void writer_guid(struct writer *writer, const char *key, uint64_t guid)
{
    char text[] = "\"0x0000000000000000\"";
    for (char *digit = text + sizeof text - 3; guid; guid >>= 4)
        *digit-- = "0123456789abcdef"[guid & 0xf];
    writer_raw_length(writer, key, text, sizeof text - 1);
}

void writer_number(struct writer *writer, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (value >= 0 && value < 1e12 && value == floor(value))
        writer_integer(writer, key, value);
    else
        writer_raw(writer, key,
                   isfinite(value) ? g_ascii_formatd(text, sizeof text, "%.12g", value) : "null");
}

void writer_known_integer(struct writer *writer, const char *key, uint64_t value)
{
    if (value)
        writer_integer(writer, key, value);
    else
        writer_raw(writer, key, "null");
}

void writer_known_guid(struct writer *writer, const char *key, uint64_t guid)
{
    if (guid)
        writer_guid(writer, key, guid);
    else
        writer_raw(writer, key, "null");
}

void writer_time(struct writer *writer, const char *key, int64_t wall_us)
{
    g_autofree char *text = wall_us ? text_from_time(wall_us) : NULL;
    writer_string(writer, key, text);
}

void writer_new_line(struct writer *writer)
{
    open_container(writer, NULL, '\n');
}
