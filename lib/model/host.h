/* Hosts. The fabric knows only adapters, which by custom are named "HOST DEVICE". */
#pragma once

#include "model/finding.h"

/* The first word of an adapter's name; NULL if it has only its factory name. The caller frees it.
 */
char *host_name(const struct node *node);

/* The hosts among a finding's subjects, each once and in order; an unnamed one by its GUID. */
GPtrArray *host_names_in(const struct snapshot *snapshot, const struct finding *finding);

/* The hosts of a snapshot, absent ones included. It borrows the snapshot. */
struct hosts;

struct hosts *hosts_new(const struct snapshot *snapshot);
void hosts_free(struct hosts *hosts); /* accepts NULL */

typedef struct hosts Hosts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hosts, hosts_free)

/* Both return the host's adapters, as a borrowed array of uint32_t node indexes. */

/* Case and domain are ignored. NULL if there is no such host. */
const GArray *hosts_find(const struct hosts *hosts, const char *name);

/* Adapters that name no host go together by their system GUID. NULL for any other kind of node. */
const GArray *hosts_of_adapter(const struct hosts *hosts, uint32_t node);
