/*
 * Whole sweeps, judged, of a small fabric whose replies the input spoils. Afterwards the replies
 * are honest again, and the fabric must come to be seen as it is.
 */
#include "fuzz.h"
#include "sim/fat_tree.h"
#include "tests/unit/meddler.h"
#include "tests/unit/scene.h"

enum { SPOILED_SWEEPS = 3, HONEST_SWEEPS = 3 };

/* The input is a list of these. */
struct edit {
    uint8_t replies_to_skip, offset, value;
};

struct script {
    const struct edit *next, *end;
    unsigned skipped;
};

static void spoil(void *pointer, struct mad_packet *reply)
{
    struct script *script = pointer;
    for (; script->next < script->end && script->skipped == script->next->replies_to_skip;
         script->next++) {
        reply->bytes[script->next->offset] = script->next->value;
        script->skipped = 0;
    }
    script->skipped++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct edit *edits = (const struct edit *)data;
    struct script script = {edits, edits + size / sizeof *edits};
    struct meddler meddler;
    g_autoptr(Scene) scene =
        scene_new(sim_fat_tree(4, 2, SPEED_NDR), "verify_period = 1\ntable_interval = 10");
    scene->reads_tables = true;
    meddler_attach(&meddler, scene->sim, spoil, &script);
    scene_sweep_times(scene, SPOILED_SWEEPS);
    script.end = script.next;
    scene_sweep_times(scene, HONEST_SWEEPS);
    scene_assert_topology(scene);
    return 0;
}
