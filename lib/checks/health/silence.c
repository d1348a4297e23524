#include "checks/health/silence.h"

#include "checks/health/links.h"
#include "model/hostlist.h"
#include "model/text.h"

#include <string.h>

enum { MAX_LINKS_NAMED = 10 };

struct silence *silence_new(void)
{
    struct silence *silence = g_atomic_rc_box_new0(struct silence);
    silence->covered = port_key_table_new(g_free);
    return silence;
}

struct silence *silence_ref(const struct silence *silence)
{
    return g_atomic_rc_box_acquire((struct silence *)silence);
}

static void clear(void *pointer)
{
    struct silence *silence = pointer;
    char *texts[] = {silence->owner, silence->reason, silence->scope,
                     silence->rule,  silence->alert,  silence->outcome};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_hash_table_unref(silence->covered);
}

void silence_unref(struct silence *silence)
{
    if (silence)
        g_atomic_rc_box_release_full(silence, clear);
}

GPtrArray *silences_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)silence_unref);
}

void silence_cover(struct silence *silence, struct covered covered)
{
    struct covered *copy = g_memdup2(&covered, sizeof covered);
    g_hash_table_replace(silence->covered, &copy->key, copy);
}

void silence_cover_selection(struct silence *silence, const struct snapshot *fabric,
                             const struct selection *selection)
{
    silence->scope = g_strdup(selection->description);
    for (unsigned i = 0; i < selection->nodes->len; i++)
        silence_cover(
            silence,
            (struct covered){{fabric->nodes[g_array_index(selection->nodes, uint32_t, i)].guid}});
    for (unsigned i = 0; i < selection->ports->len; i++) {
        uint32_t port = g_array_index(selection->ports, uint32_t, i);
        bool leads =
            fabric->ports[port].peer != NO_INDEX && snapshot_leading_end(fabric, port) == port;
        silence_cover(
            silence, (struct covered){snapshot_port_key(fabric, port),
                                      leads ? links_working_rate(fabric, port) : (struct rate){0}});
    }
}

static bool covers(const struct silence *silence, const struct subject *subject)
{
    return g_hash_table_contains(silence->covered, &(struct port_key){subject->guid}) ||
           (subject->port > 0 &&
            g_hash_table_contains(silence->covered,
                                  &(struct port_key){subject->guid, subject->port}));
}

bool silence_applies(const struct silence *silence, const struct alert *alert)
{
    const struct finding *finding = alert->finding;
    if (silence->ended_at_us ||
        (silence->is_acknowledgement && alert->started_at_us > silence->created_at_us) ||
        (silence->rule && !g_pattern_match_simple(silence->rule, finding->rule)) ||
        (silence->alert && strcmp(silence->alert, alert->id) != 0))
        return false;
    for (unsigned i = 0; i < MIN(finding->subjects->len, finding->identifying_subjects); i++)
        if (covers(silence, &g_array_index(finding->subjects, struct subject, i)))
            return true;
    return !silence->scope;
}

/* How a link is worse than it was, or NULL. A device that was replaced is judged from the far end.
 */
static char *describe_loss(const struct snapshot *fabric, uint32_t port, struct rate before)
{
    g_autofree char *link = finding_link_text(fabric, port);
    if (fabric->ports[port].peer == NO_INDEX)
        return port < fabric->port_count || fabric->ports[port].lost_peer != NO_INDEX
                   ? g_strconcat(link, " did not come back", NULL)
                   : NULL;
    struct rate rate = links_working_rate(fabric, port);
    if (rate_gbps(rate) >= rate_gbps(before))
        return NULL;
    g_autofree char *now = rate_describe(rate), *then = rate_describe(before);
    return g_strdup_printf("%s came back slower, at %s and not %s", link, now, then);
}

static char *describe_outcome(const struct silence *silence, const struct snapshot *fabric,
                              GArray *worse)
{
    if (!fabric)
        return g_strdup("the fabric could not be seen, so its links were not checked");
    g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);
    unsigned links = 0;
    for (uint32_t port = 0; port < fabric->known_port_count; port++) {
        struct port_key key = snapshot_port_key(fabric, port);
        const struct covered *covered = g_hash_table_lookup(silence->covered, &key);
        if (!covered || !covered->rate.lanes)
            continue;
        char *loss = describe_loss(fabric, port, covered->rate);
        links++;
        if (loss) {
            g_ptr_array_add(losses, loss);
            g_array_append_val(worse, port);
        }
    }
    if (losses->len)
        return hostlist_abridge(losses, MAX_LINKS_NAMED);
    return links ? g_strdup_printf("its %u link%s came back as before", links, text_plural(links))
                 : g_strdup("it covered no link that was up");
}

struct silence *silence_end(const struct silence *silence, const struct snapshot *fabric,
                            int64_t wall_us, GPtrArray *bodies)
{
    g_autoptr(GArray) worse = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct silence *ended = silence_new();
    *ended = (struct silence){silence->id,
                              silence->is_acknowledgement,
                              g_strdup(silence->owner),
                              g_strdup(silence->reason),
                              g_strdup(silence->scope),
                              g_strdup(silence->rule),
                              g_strdup(silence->alert),
                              describe_outcome(silence, fabric, worse),
                              silence->created_at_us,
                              silence->expires_at_us,
                              wall_us,
                              ended->covered};
    struct finding *body =
        findings_add(bodies, "silence-ended", worse->len ? SEVERITY_WARNING : SEVERITY_INFO,
                     "%s %" PRIu64 " (%s: %s) has ended: %s",
                     ended->is_acknowledgement ? "acknowledgement" : "silence", ended->id,
                     ended->owner, ended->reason, ended->outcome);
    for (unsigned i = 0; i < worse->len; i++)
        finding_add_link(body, fabric, g_array_index(worse, uint32_t, i));
    return ended;
}
