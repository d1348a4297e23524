/*
 * Counters come from the manager's last sweep of the ports, its image, which is older than its list
 * of them. This follows images from one of our sweeps to the next: when each was taken, and which
 * ports it can speak for.
 */
#pragma once

#include "opa/protocol.h"

#include <glib.h>
#include <stdbool.h>

struct opa_images;

struct opa_images *opa_images_new(void);
void opa_images_free(struct opa_images *images);

/* Begins a sweep. `image` may be NULL. Fails if the manager has stopped making images. */
bool opa_images_advance(struct opa_images *images, const STL_PA_IMAGE_INFO_DATA *image,
                        int64_t now_us, GError **error);

/* The image's time on our clock. Only the differences between these are exact. */
int64_t opa_images_taken_us(const struct opa_images *images);

enum opa_tenure {
    OPA_PORT_SETTLED,
    OPA_PORT_NEW,       /* the image may be from before it came up */
    OPA_PORT_DISPLACED, /* the image may have another node's counters under its LID */
};

/* Call it for each port that is up, once a sweep. */
enum opa_tenure opa_images_note_port(struct opa_images *images, uint32_t lid, unsigned number,
                                     uint64_t node_guid);
