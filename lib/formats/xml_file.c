#include "formats/xml_file.h"

#include "formats/scan.h"

#include <expat.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 16, NO_FIELD = -1 };

struct xml_record {
    struct reader *reader;
    const struct xml_schema *schema;
    uint64_t present;             /* a bit for each field */
    size_t start[XML_MAX_FIELDS]; /* in reader->texts */
    size_t texts_before;
};

struct reader {
    struct text_file *file;
    XML_Parser parser;
    void *context;
    const char *origin; /* plus the parser's byte index, gives the place in the file */
    const char
        *ignored_at;   /* the start tag of the last element that was neither record nor field */
    GString *texts;    /* of the open records' fields, each ending with a NUL */
    size_t text_start; /* of the field being gathered */
    /* The first stands for the document. */
    struct xml_record records[XML_MAX_DEPTH + 1];
    unsigned open_records;
    unsigned depth_in_record; /* open elements inside the innermost record */
    bool is_gathering, is_complete;
    GError *error;
};

static void note_line(struct reader *reader)
{
    const char *place = reader->origin + XML_GetCurrentByteIndex(reader->parser);
    if (place > reader->file->next)
        text_file_skip_to(reader->file, place);
}

/* Keeps the first failure, and stops the parser. */
#define fail(reader, ...)                                                                          \
    do {                                                                                           \
        note_line(reader);                                                                         \
        if (!(reader)->error)                                                                      \
            text_file_fail((reader)->file, &(reader)->error, __VA_ARGS__);                         \
        XML_StopParser((reader)->parser, XML_FALSE);                                               \
    } while (0)

const char *xml_text(const struct xml_record *record, unsigned field)
{
    return record->present >> field & 1 ? record->reader->texts->str + record->start[field] : NULL;
}

static const char *skip_space(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

bool xml_has(const struct xml_record *record, unsigned field)
{
    const char *text = xml_text(record, field);
    return text && *skip_space(text);
}

uint64_t xml_number(struct xml_record *record, unsigned field, uint64_t maximum)
{
    if (!xml_has(record, field))
        return 0;
    const char *text = skip_space(xml_text(record, field)), *at = text;
    bool is_hex = text[0] == '0' && g_ascii_tolower(text[1]) == 'x';
    uint64_t value;
    if ((is_hex ? scan_hex : scan_decimal)(&at, maximum, &value) && !*skip_space(at))
        return value;
    fail(record->reader, "%s in this <%s> is '%s', and not a number up to %" G_GUINT64_FORMAT,
         record->schema->fields[field], record->schema->name, text, maximum);
    return 0;
}

uint64_t xml_required_number(struct xml_record *record, unsigned field, uint64_t maximum)
{
    if (!xml_has(record, field))
        fail(record->reader, "this <%s> has no %s", record->schema->name,
             record->schema->fields[field]);
    return xml_number(record, field, maximum);
}

static bool same_name(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static int find_field(const struct xml_schema *schema, const char *name, bool is_attribute)
{
    for (const char *const *field = schema->fields; field && *field; field++)
        if ((**field == '@') == is_attribute && same_name(*field + is_attribute, name))
            return (int)(field - schema->fields);
    return NO_FIELD;
}

static const struct xml_schema *find_record(const struct xml_schema *const *records,
                                            const char *name)
{
    for (; records && *records; records++)
        if (same_name((*records)->name, name))
            return *records;
    return NULL;
}

static void on_text(void *data, const char *text, int length)
{
    struct reader *reader = data;
    if (reader->texts->len - reader->text_start + length > XML_MAX_TEXT_BYTES)
        fail(reader, "a text is longer than the limit of %d bytes", XML_MAX_TEXT_BYTES);
    else
        g_string_append_len(reader->texts, text, length);
}

static void begin_text(struct reader *reader, struct xml_record *record, int field)
{
    if (record->present >> field & 1)
        fail(reader, "this <%s> has %s twice", record->schema->name, record->schema->fields[field]);
    record->present |= UINT64_C(1) << field;
    reader->text_start = record->start[field] = reader->texts->len;
    reader->is_gathering = true;
    XML_SetCharacterDataHandler(reader->parser, on_text);
}

static void end_text(struct reader *reader)
{
    if (!reader->is_gathering)
        return;
    g_string_append_c(reader->texts, '\0');
    reader->is_gathering = false;
    XML_SetCharacterDataHandler(reader->parser, NULL);
}

static void open_record(struct reader *reader, const struct xml_schema *schema,
                        const char **attributes)
{
    struct xml_record *record = &reader->records[reader->open_records++];
    record->reader = reader;
    record->schema = schema;
    record->present = 0;
    record->texts_before = reader->texts->len;
    for (; *attributes; attributes += 2) {
        int field = find_field(schema, attributes[0], true);
        if (field == NO_FIELD)
            continue;
        begin_text(reader, record, field);
        on_text(reader, attributes[1], (int)strlen(attributes[1]));
        end_text(reader);
    }
    int own_text = find_field(schema, ".", false);
    if (own_text != NO_FIELD)
        begin_text(reader, record, own_text);
}

static void close_record(struct reader *reader)
{
    struct xml_record *record = &reader->records[--reader->open_records];
    g_autoptr(GError) error = NULL;
    note_line(reader);
    if (record->schema->take && !record->schema->take(reader->context, record, &error) &&
        !reader->error)
        reader->error = g_steal_pointer(&error);
    g_string_truncate(reader->texts, record->texts_before);
    /* A terminal's log goes on with a prompt. */
    reader->is_complete = reader->open_records == 1;
    if (reader->error || reader->is_complete)
        XML_StopParser(reader->parser, XML_FALSE);
}

static void on_start(void *data, const char *name, const char **attributes)
{
    struct reader *reader = data;
    struct xml_record *record = &reader->records[reader->open_records - 1];
    if (reader->open_records + reader->depth_in_record > XML_MAX_DEPTH)
        fail(reader, "elements are nested deeper than the limit of %d", XML_MAX_DEPTH);
    else if (reader->is_gathering)
        fail(reader, "<%s> stands where only text can", name);
    if (reader->error)
        return;
    if (reader->depth_in_record) {
        reader->depth_in_record++;
        return;
    }
    const struct xml_schema *schema = find_record(record->schema->records, name);
    if (schema) {
        open_record(reader, schema, attributes);
    } else if (reader->open_records == 1) {
        fail(reader, "this XML is a <%s>, and not a <%s>", name, record->schema->records[0]->name);
    } else {
        int field = find_field(record->schema, name, false);
        reader->depth_in_record = 1;
        if (field != NO_FIELD)
            begin_text(reader, record, field);
        else
            reader->ignored_at = reader->origin + XML_GetCurrentByteIndex(reader->parser);
    }
}

static void on_end(void *data, const char *name)
{
    struct reader *reader = data;
    if (reader->error)
        return;
    end_text(reader);
    if (reader->depth_in_record)
        reader->depth_in_record--;
    else
        close_record(reader);
}

static void on_document_type(void *data, const char *name, const char *system_id,
                             const char *public_id, int has_subset)
{
    struct reader *reader = data;
    fail(reader, "a DOCTYPE is not allowed here; remove it");
}

static void explain_syntax_error(struct reader *reader, bool is_at_end)
{
    const char *cause = XML_ErrorString(XML_GetErrorCode(reader->parser));
    if (is_at_end)
        fail(reader, "the XML ends early; the file is truncated");
    else
        fail(reader, "not valid XML: %s", cause);
}

/* Shortens the chunk to end with the first of these tags, and returns that tag; or NULL. */
static const char *cut_at_bulk(const char *chunk, int *length, const char *const *tags)
{
    const char *first = NULL;
    for (; tags && *tags; tags++) {
        const char *found = memmem(chunk, *length, *tags, strlen(*tags));
        if (found) {
            first = *tags;
            *length = (int)(found + strlen(*tags) - chunk);
        }
    }
    return first;
}

/* How far it is to the element's end tag; 0 if finding that would take a parser. */
static size_t bulk_length(const struct reader *reader, const char *content, const char *tag)
{
    const char *name = tag + 1;
    const char *found =
        memmem(content, MIN(reader->file->end - content, CHUNK_BYTES), name, strlen(name));
    if (!found || found - content < 2 || strncmp(found - 2, "</", 2) != 0)
        return 0;
    size_t length = found - 2 - content;
    return memchr(content, '!', length) || memchr(content, '?', length) ? 0 : length;
}

static void parse(struct reader *reader, const char *const *bulk)
{
    /* Expat starts an unfinished tag afresh with each chunk, so such chunks must be few and long.
     */
    ptrdiff_t unfinished = 0;
    for (const char *at = reader->origin; !reader->error && !reader->is_complete;) {
        int length = (int)MIN(reader->file->end - at, CHUNK_BYTES);
        const char *tag = unfinished > 0 ? NULL : cut_at_bulk(at, &length, bulk);
        if (XML_Parse(reader->parser, at, length, !length) != XML_STATUS_OK && !reader->is_complete)
            explain_syntax_error(reader, !length);
        at += length;
        unfinished = at - reader->origin - XML_GetCurrentByteIndex(reader->parser);
        if (!reader->is_complete && unfinished > XML_MAX_TAG_MIB << 20)
            fail(reader, "a tag or comment is longer than the limit of %d MiB", XML_MAX_TAG_MIB);
        if (tag && reader->ignored_at == at - strlen(tag)) {
            size_t skipped = bulk_length(reader, at, tag);
            at += skipped;
            reader->origin += skipped;
        }
    }
}

static bool opens(const char *text, const char *name)
{
    size_t length = strlen(name);
    return *text == '<' && strncmp(text + 1, name, length) == 0 &&
           (text[length + 1] == '>' || g_ascii_isspace(text[length + 1]));
}

static bool opens_any(const char *text, const struct xml_schema *const *roots)
{
    while (*roots && !opens(text, (*roots)->name))
        roots++;
    return *roots;
}

bool xml_file_starts(const char *line, const struct xml_schema *const *roots)
{
    return opens(line, "?xml") || opens_any(line, roots);
}

bool xml_file_has_root(const struct text_file *file, const struct xml_schema *const *roots)
{
    const char *at = file->next, *end = at + MIN(file->end - at, CHUNK_BYTES);
    while ((at = memchr(at, '<', end - at)) && !opens_any(at, roots))
        at++;
    return at;
}

/* Progress messages and a shell's prompt may stand above it. */
static const char *find_start(const char *text, const struct xml_schema *const *roots)
{
    for (const char *line = text; *(line = skip_space(line)); line += strcspn(line, "\r\n"))
        if (xml_file_starts(line, roots) || strncmp(line, "<!", 2) == 0)
            return line;
    return text;
}

bool xml_file_read(struct text_file *file, const struct xml_schema *const *roots, void *context,
                   GError **error)
{
    const struct xml_schema document = {.records = roots};
    g_autoptr(GString) texts = g_string_new(NULL);
    struct reader reader = {file,
                            XML_ParserCreate(NULL),
                            context,
                            find_start(file->next, roots),
                            .texts = texts,
                            .records[0].schema = &document,
                            .open_records = 1};
    file->line = 1;
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_document_type);
    parse(&reader, roots[0]->bulk);
    XML_ParserFree(reader.parser);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}
