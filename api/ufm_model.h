/*
 * The fabric in the JSON of UFM's REST API. A system is a switch, or a host with all its adapters,
 * and is numbered as its first node. What only a managed switch can tell is left out or "N/A".
 */
#pragma once

#include "api/view.h"
#include "formats/json_writer.h"

#define UFM_GUID_FORMAT "%016" PRIx64

extern const char *const ufm_severity_names[SEVERITY_COUNT];

struct ufm;

/* Borrows the view, which must have a snapshot. view_ufm() keeps one. */
struct ufm *ufm_new(struct view *view);
void ufm_free(struct ufm *ufm);

struct view *ufm_view(const struct ufm *ufm);

uint32_t ufm_system_of(const struct ufm *ufm, uint32_t node);
const char *ufm_system_type(const struct node *node);

/* By GUID or name; NO_INDEX if there is none. */
uint32_t ufm_find_system(const struct ufm *ufm, const char *text);

/* Differs whenever a system, a port or a link does, and costs far less than writing them. */
uint32_t ufm_digest(const struct ufm *ufm);

void ufm_write_system(struct writer *writer, const struct ufm *ufm, uint32_t system);
void ufm_write_port(struct writer *writer, const struct ufm *ufm, uint32_t port);
void ufm_write_link(struct writer *writer, const struct ufm *ufm, uint32_t port);
