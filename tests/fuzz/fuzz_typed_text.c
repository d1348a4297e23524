/* The small things that people type, in options and in URLs: times, GUIDs and names of nodes. */
#include "fuzz.h"
#include "model/lookup.h"
#include "model/text.h"
#include "sim/fat_tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct snapshot *fabric;
    if (!fabric)
        fabric = sim_fat_tree(4, 2, SPEED_NDR);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *clean = text_clean((const char *)data, size);
    fuzz_check_text(clean);

    int64_t wall_us;
    if (text_to_time(text, &wall_us)) {
        g_autofree char *spelled = text_from_time(wall_us);
        fuzz_check_text(spelled);
    }
    uint64_t guid;
    guid_parse(text, &guid);
    text_to_seconds(text);
    GError *error = NULL;
    uint32_t node = lookup_known_node(fabric, text, &error);
    fuzz_check_outcome(node == NO_INDEX ? NULL : &fabric->nodes[node], error);
    return 0;
}
