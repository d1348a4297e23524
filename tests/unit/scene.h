/* The daemon's sweeper and judge on a simulated fabric and a fast clock, with no thread. */
#pragma once

#include "contains.h"
#include "daemon/judge.h"
#include "sim/sim.h"

/* Each link pass also asks the SA something, which counts among the PMA queries. */
enum { SCENE_SA_QUERIES = 1 };

struct scene {
    int64_t clock_us;
    int64_t wall_offset_us; /* change it to step the wall clock */
    struct sim *sim;
    struct config *config; /* may be changed until the next sweep */
    struct sweeper *sweeper;
    struct rounds *rounds;
    bool reads_tables;
    int64_t table_slice_us; /* how long it may do so after each sweep; 0 for no limit */
    struct judge *judge;
    char *folder;        /* NULL unless the scene stores */
    struct store *store; /* likewise */

    /* As of the last sweep. */
    struct view *view;
    const struct snapshot *seen;
    GArray *events; /* of every sweep so far */
    uint64_t smps, pmas;
    double seconds;
};

/* Takes over the fabric. `settings` is the text of a configuration file, or NULL. */
struct scene *scene_new(struct snapshot *fabric, const char *settings);

/* On sim_fat_tree(8, 4): 64 hosts, 16 leaves, 16 spines and 8 cores, at 4x NDR. */
struct scene *scene_new_tree(const char *settings);
void scene_free(struct scene *scene);

typedef struct scene Scene;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* From now on sweeps are stored. Call it before the first. */
void scene_add_store(struct scene *scene);
char *scene_database_path(const struct scene *scene);

/* Forgets all but the database, as a restart does. */
void scene_restart(struct scene *scene);

/* One interval passes, and then the daemon's cycle runs once. */
void scene_sweep(struct scene *scene);
void scene_sweep_parts(struct scene *scene, unsigned parts);
void scene_sweep_times(struct scene *scene, unsigned count);

/* Stores a batch as the daemon would, frees it, and refreshes the view. */
void scene_keep(struct scene *scene, struct store_batch *batch);

/* Makes a change as the API does. Single quotes in the body stand for double. NULL on success. */
const char *scene_act(struct scene *scene, const char *method, const char *pattern,
                      const char *subject, const char *body);

/* Every port sends at half its rate. */
void scene_add_traffic(struct scene *scene);

/* Off takes all of a node's links down; on clears its counters and brings them back. */
void scene_power(struct scene *scene, const char *node, bool on);
void scene_replug(struct scene *scene, const char *node, unsigned number);

/* Two of the simulator's ports, on different cables, exchange their peers. */
void scene_swap_cables(struct scene *scene, uint32_t a, uint32_t b);

/* The link retrains at that width, at NDR. */
void scene_set_lanes(struct scene *scene, const char *node, unsigned number, uint8_t lanes);

/* A port's index in the simulator, and its node's traits there. */
uint32_t scene_port(const struct scene *scene, const char *node, unsigned number);
struct sim_node *scene_node(const struct scene *scene, const char *node);
uint64_t *scene_counts(const struct scene *scene, const char *node, unsigned number);

/* The same port as last swept. It must be known. */
uint32_t scene_seen_port(const struct scene *scene, const char *node, unsigned number);
const struct reading *scene_reading(const struct scene *scene, const char *node, unsigned number);

/* How many there are now of a rule; of any rule above info, for NULL. */
unsigned scene_findings(const struct scene *scene, const char *rule);
unsigned scene_firing(const struct scene *scene, const char *rule);
unsigned scene_events(const struct scene *scene, const char *type);

/* The only one of its rule. */
const struct finding *scene_finding(const struct scene *scene, const char *rule);
const struct alert *scene_alert(const struct scene *scene, const char *rule);

/* That the last sweep has exactly the simulator's links, at their rates. */
void scene_assert_topology(const struct scene *scene);
