/*
 * A snapshot while a file is read into it. A dump tells of each link from both ends, so readers
 * record what each end claims, and links are made only when every claim is answered. That is how a
 * dump that is cut short or damaged is told from a small fabric.
 *
 * Errors name the file's current line.
 */
#pragma once

#include "formats/text_file.h"
#include "model/snapshot.h"

struct draft {
    struct text_file *file;
    struct snapshot *snapshot;
    GArray *claims; /* private */
};

struct draft draft_begin(struct text_file *file);
void draft_clear(struct draft *draft);

typedef struct draft Draft;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

/*
 * Adds a node with the GUIDs, IDs, type and port count of `identity`, and returns its index or
 * NO_INDEX. The ports of a switch are down until the file says otherwise.
 */
uint32_t draft_add_node(struct draft *draft, const struct node *identity, const char *description,
                        size_t description_length, GError **error);

/* The index of a port of a node that has been added, or NO_INDEX. */
uint32_t draft_find_port(const struct draft *draft, struct port_key key, GError **error);

/* Records that a link is up from this port to one that may come later in the file. */
bool draft_claim_link(struct draft *draft, uint32_t port, struct port_key far, GError **error);

/* Both ends' claims, for formats that list a link once, after its nodes. */
bool draft_add_link(struct draft *draft, struct port_key a, struct port_key b, GError **error);

/* If the file has counters, a linked port that it gave none for is one that did not answer. */
void draft_expect_readings(struct draft *draft);

/* Where the port claims to lead, or NULL. */
const struct port_key *draft_claimed_end(const struct draft *draft, uint32_t port);

bool draft_add_manager(struct draft *draft, struct manager manager, GError **error);

/* Fails if no link has been claimed, for formats in which that is the mark of a fragment. */
bool draft_require_links(const struct draft *draft, GError **error);

/* Makes the links and hands over the sealed snapshot, or returns NULL. */
struct snapshot *draft_finish(struct draft *draft, GError **error);
