/* The JSON of nodes, ports, links and findings: the same in files, on the terminal and over HTTP.
 */
#pragma once

#include "formats/json_writer.h"
#include "model/finding.h"

#include <stdio.h>

/* The "format" and "version" members of a snapshot file. */
#define JSON_SNAPSHOT_FORMAT "fabwatch-snapshot"
enum { JSON_SNAPSHOT_VERSION = 1 };

/* Each writes one object, as an element of an array or as a whole document. */
void json_model_node(struct writer *writer, const struct snapshot *snapshot, uint32_t node);
void json_model_port(struct writer *writer, const struct snapshot *snapshot, uint32_t port);
void json_model_link(struct writer *writer, const struct snapshot *snapshot, uint32_t port);

/* A port by its node's GUID and name and its number; null for NO_INDEX. */
void json_model_end(struct writer *writer, const char *key, const struct snapshot *snapshot,
                    uint32_t port);

/* Members of an object that the caller has opened. */
void json_model_finding_members(struct writer *writer, const struct finding *finding);
void json_model_port_members(struct writer *writer, const struct snapshot *snapshot,
                             uint32_t index);
void json_model_subject_members(struct writer *writer, const struct subject *subject);
void json_model_counters(struct writer *writer, const char *key, const struct reading *reading,
                         enum fabric_kind kind);
void json_model_managers(struct writer *writer, const char *key, const struct snapshot *snapshot);
void json_model_subjects(struct writer *writer, const char *key, const GArray *subjects);
void json_model_findings(struct writer *writer, const char *key, const GPtrArray *findings);

/* A whole snapshot file. The caller checks the stream for errors. */
void json_model_write_snapshot(const struct snapshot *snapshot, FILE *out);
