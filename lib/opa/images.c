#include "opa/images.h"

#include "model/error.h"
#include "model/guid.h"

enum { USUAL_INTERVAL_SECONDS = 10, IMAGES_UNTIL_STALLED = 3, STALL_MARGIN_SECONDS = 2 };
/* The next image may already be under way when a port is first listed. */
enum { IMAGES_UNTIL_SETTLED = 2 };

struct tenant {
    uint64_t guid;
    uint64_t last_sweep;    /* in which it was listed */
    uint64_t settled_image; /* the first that surely has it */
    enum opa_tenure tenure; /* until then */
};

struct opa_images {
    uint64_t sweep, image; /* how many of each we have seen */
    int64_t start_seconds; /* of the image, on the manager's clock */
    int64_t taken_us, first_seen_us;
    GHashTable *tenants; /* by LID and port number */
};

struct opa_images *opa_images_new(void)
{
    struct opa_images *images = g_new0(struct opa_images, 1);
    images->tenants = guid_table_new(g_free);
    return images;
}

void opa_images_free(struct opa_images *images)
{
    g_hash_table_unref(images->tenants);
    g_free(images);
}

static int64_t interval_seconds(const STL_PA_IMAGE_INFO_DATA *image)
{
    return image->imageInterval ? image->imageInterval : USUAL_INTERVAL_SECONDS;
}

/* The longest for which an image is the newest, if the manager is well. */
static int64_t lifetime_us(const STL_PA_IMAGE_INFO_DATA *image)
{
    return IMAGES_UNTIL_STALLED *
               MAX(interval_seconds(image) * G_USEC_PER_SEC, (int64_t)image->sweepDuration) +
           STALL_MARGIN_SECONDS * G_TIME_SPAN_SECOND;
}

/* Our own clock stands in where the manager's has been stepped. */
static int64_t place_in_time(const struct opa_images *images, const STL_PA_IMAGE_INFO_DATA *image,
                             int64_t now_us)
{
    int64_t seconds = (uint32_t)image->sweepStart - images->start_seconds;
    /* Starts are in whole seconds, so a steady period can seem one longer or shorter. */
    int64_t period = interval_seconds(image), steady = (seconds + period / 2) / period * period;
    if (steady && ABS(seconds - steady) == 1)
        seconds = steady;
    int64_t taken_us = images->taken_us + seconds * G_USEC_PER_SEC;
    return images->image && seconds > 0 && ABS(taken_us - now_us) <= lifetime_us(image) ? taken_us
                                                                                        : now_us;
}

bool opa_images_advance(struct opa_images *images, const STL_PA_IMAGE_INFO_DATA *image,
                        int64_t now_us, GError **error)
{
    if (!image || !images->image || (uint32_t)image->sweepStart != images->start_seconds) {
        images->taken_us = image ? place_in_time(images, image, now_us) : now_us;
        images->start_seconds = image ? (uint32_t)image->sweepStart : 0;
        images->first_seen_us = now_us;
        images->image++;
    } else if (now_us - images->first_seen_us > lifetime_us(image)) {
        return error_set(error,
                         "the performance manager has stalled: it should read the ports every "
                         "%" PRId64 " s, but its counters stay the same",
                         interval_seconds(image));
    }
    images->sweep++;
    return true;
}

int64_t opa_images_taken_us(const struct opa_images *images)
{
    return images->taken_us;
}

enum opa_tenure opa_images_note_port(struct opa_images *images, uint32_t lid, unsigned number,
                                     uint64_t node_guid)
{
    uint64_t key = (uint64_t)lid << CHAR_BIT | number;
    struct tenant *tenant = g_hash_table_lookup(images->tenants, GUID_KEY(key));
    if (!tenant) {
        tenant = g_memdup2(&(struct tenant){node_guid}, sizeof *tenant);
        g_hash_table_insert(images->tenants, GUID_KEY(key), tenant);
    }
    if (tenant->guid != node_guid || tenant->last_sweep + 1 < images->sweep) {
        tenant->tenure = tenant->guid == node_guid ? OPA_PORT_NEW : OPA_PORT_DISPLACED;
        tenant->settled_image = images->image + IMAGES_UNTIL_SETTLED;
    }
    tenant->guid = node_guid;
    tenant->last_sweep = images->sweep;
    return images->image < tenant->settled_image ? tenant->tenure : OPA_PORT_SETTLED;
}
