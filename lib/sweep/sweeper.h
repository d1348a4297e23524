/*
 * Makes snapshots of a fabric, each from the one before. A sweeper and its transport belong to one
 * thread, which sends and receives every MAD.
 */
#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

struct sweep_settings {
    struct mad_limits smp, pma;
    unsigned service_level;
    int64_t verify_period_us; /* every cable is checked in full within this time */
    int64_t forget_after_us;  /* how long an absent node or a lost link is remembered */
    GHashTable *names;        /* a node name map, or NULL */
    char **exclude;           /* globs of names, or GUIDs, whose counters are not read; or NULL */
};

extern const struct sweep_settings sweep_default_settings;

enum sweep_part { SWEEP_LINKS = 1, SWEEP_COUNTERS = 2 };

struct sweep_stats {
    struct mad_stats mads[MAD_CHANNEL_COUNT]; /* running totals */
    double link_seconds, counter_seconds;     /* of the last pass of each kind; they overlap */
    unsigned silent_devices;
};

struct sweeper;

/*
 * Borrows the transport and the settings. `remembered`, if not NULL, is the last snapshot of an
 * earlier run: totals carry on from it, and its links count as having been up.
 */
struct sweeper *sweeper_new(struct mad_transport *transport, const struct sweep_settings *settings,
                            const struct snapshot *remembered);
void sweeper_free(struct sweeper *sweeper);
void sweeper_configure(struct sweeper *sweeper, const struct sweep_settings *settings);

typedef struct sweeper Sweeper;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweeper, sweeper_free)

/*
 * `parts` is a mask of enum sweep_part; links are read regardless when the last known cannot be
 * trusted. Returns NULL if we are blind, with the cause, or if the watcher ended the sweep.
 */
struct snapshot *sweeper_sweep(struct sweeper *sweeper, unsigned parts, int64_t wall_us,
                               struct mad_watcher watcher, GError **error);

/* Forgets the lost links of these ports, given as struct port_key: they are not coming back. */
void sweeper_forget_links(struct sweeper *sweeper, const GArray *ports);

/* From now on, reads counters only at the ports given to this function, and at their peers. */
void sweeper_focus(struct sweeper *sweeper, struct port_key port);

/* For the time between sweeps: tries silent devices, so that the next sweep can read them. */
void sweeper_probe_silent(struct sweeper *sweeper, struct mad_watcher watcher);

/* For passes between sweeps, which so share its window and its counts. Borrowed. NULL on
 * a fabric that is read through its manager, without MADs. */
struct mad_engine *sweeper_smp_engine(struct sweeper *sweeper);

/* May be called from the watcher. */
struct sweep_stats sweeper_stats(const struct sweeper *sweeper);
