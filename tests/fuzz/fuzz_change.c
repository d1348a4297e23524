/* The bodies of changes. Each line of the input is given to every action, and then a sweep runs. */
#include "daemon/actions.h"
#include "fuzz.h"
#include "sim/fat_tree.h"
#include "tests/unit/scene.h"

enum { MAX_BODIES = 4 };

static void try_every_action(struct scene *scene, const char *body)
{
    g_autofree char *text = g_strdelimit(g_strdup(body), "'", '"');
    json_auto_t *object = json_loads(text, 0, NULL);
    if (!json_is_object(object))
        return;
    const char *name = json_string_value(json_object_get(object, "name"));
    for (const struct change_route *route = action_routes; route->method; route++) {
        const char *refusal =
            scene_act(scene, route->method, route->pattern, name ? name : "2", body);
        if (refusal)
            fuzz_check_text(refusal);
    }
    scene_sweep(scene);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    if (*text != '{')
        return 0;
    g_auto(GStrv) bodies = g_strsplit(text, "\n", MAX_BODIES);
    g_autoptr(Scene) scene = scene_new(sim_fat_tree(4, 2, SPEED_NDR), NULL);
    scene_sweep(scene);
    sim_unplug(scene->sim, scene_port(scene, "leaf1-1", 3));
    scene_sweep(scene);
    for (char **body = bodies; *body; body++)
        try_every_action(scene, *body);
    return 0;
}
