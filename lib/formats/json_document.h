/*
 * A JSON object too large for one tree, whose long arrays are parsed an element at a time. Its
 * members can be taken in any order. The file's current line follows what is being parsed.
 */
#pragma once

#include "formats/text_file.h"

#include <jansson.h>

struct json_document {
    struct text_file *file;
    GHashTable *members; /* private */
};

/* Finds the members of the object that makes up the rest of the file. */
bool json_document_open(struct json_document *document, struct text_file *file, GError **error);
void json_document_clear(struct json_document *document);

typedef struct json_document JsonDocument;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonDocument, json_document_clear)

/* A small member; null if it is absent, and NULL on an error. The caller owns it. */
json_t *json_document_get(struct json_document *document, const char *key, GError **error);

/* Calls `visit` with each element of a member, which must be there and be an array. */
bool json_document_each(struct json_document *document, const char *key,
                        bool (*visit)(void *context, const json_t *element, GError **error),
                        void *context, GError **error);
