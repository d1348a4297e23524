/*
 * Reads XML as records, with no tree: an element that a schema names is handed over as it closes,
 * with the text of its fields. Other elements are ignored. A document type is refused, so no entity
 * is ever expanded or fetched.
 */
#pragma once

#include "formats/text_file.h"

#include <stdint.h>

enum { XML_MAX_FIELDS = 40, XML_MAX_DEPTH = 32, XML_MAX_TEXT_BYTES = 4096, XML_MAX_TAG_MIB = 1 };

struct xml_record;

struct xml_schema {
    const char *name;
    /* Optional. Records inside this one have been taken already. */
    bool (*take)(void *context, struct xml_record *record, GError **error);
    /*
     * Names of child elements that hold text, ending with NULL. "@name" is an attribute, and "."
     * the element's own text.
     */
    const char *const *fields;
    const struct xml_schema *const *records; /* those inside it, ending with NULL */
    /*
     * Optional, in the first root: start tags, as "<Name>", of ignored elements that make up much
     * of a file. Their content is passed over without being parsed.
     */
    const char *const *bulk;
};

#define XML_FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define XML_RECORDS(...) ((const struct xml_schema *const[]){__VA_ARGS__, NULL})

/* Whether the line starts with an XML declaration, or opens one of these elements. */
bool xml_file_starts(const char *line, const struct xml_schema *const *roots);

/* Whether a tag near the top of the file opens one of these elements. */
bool xml_file_has_root(const struct text_file *file, const struct xml_schema *const *roots);

/* The file's current line follows the record being taken. */
bool xml_file_read(struct text_file *file, const struct xml_schema *const *roots, void *context,
                   GError **error);

/* Fields go by their place in the schema's list. */

/* Borrowed until `take` returns; NULL if the field is absent. */
const char *xml_text(const struct xml_record *record, unsigned field);

/* Whether the field is there and not blank. */
bool xml_has(const struct xml_record *record, unsigned field);

/*
 * Decimal, or hexadecimal after "0x"; 0 if absent or blank. Any other text, or a number past the
 * maximum, gives 0 and fails the file once `take` returns.
 */
uint64_t xml_number(struct xml_record *record, unsigned field, uint64_t maximum);

/* As above, but it must be there. */
uint64_t xml_required_number(struct xml_record *record, unsigned field, uint64_t maximum);
