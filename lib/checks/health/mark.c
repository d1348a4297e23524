#include "checks/health/mark.h"

#include "checks/health/links.h"

const char *const mark_verdict_names[MARK_VERDICT_COUNT] = {"pass", "too-little-traffic", "unknown",
                                                            "fail"};

struct mark *mark_new(void)
{
    struct mark *mark = g_atomic_rc_box_new0(struct mark);
    mark->totals = g_array_new(FALSE, FALSE, sizeof(struct marked_total));
    return mark;
}

struct mark *mark_ref(const struct mark *mark)
{
    return g_atomic_rc_box_acquire((struct mark *)mark);
}

static void clear(void *pointer)
{
    struct mark *mark = pointer;
    g_free(mark->name);
    g_free(mark->owner);
    g_free(mark->scope);
    g_array_unref(mark->totals);
}

void mark_unref(struct mark *mark)
{
    if (mark)
        g_atomic_rc_box_release_full(mark, clear);
}

GPtrArray *marks_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)mark_unref);
}

static bool is_marked(enum counter counter)
{
    return counter == COUNTER_RECEIVE_DATA ||
           counter_table[counter].kind == COUNTER_KIND_LINK_ERROR;
}

static void take_port(struct mark *mark, const struct snapshot *fabric, uint32_t port)
{
    const struct reading *reading = &fabric->readings[port];
    struct marked_total first = {snapshot_port_key(fabric, port),
                                 reading_is_fresh(reading) ? COUNTER_TRANSMIT_DATA : COUNTER_COUNT};
    g_array_append_val(mark->totals, first);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        struct marked_total total = {first.key, counter, reading_total(reading, counter)};
        if (total.total && is_marked(counter))
            g_array_append_val(mark->totals, total);
    }
}

void mark_take(struct mark *mark, const struct snapshot *fabric, const struct selection *selection)
{
    mark->scope = g_strdup(selection->description);
    uint32_t count = mark->scope ? selection->ports->len : fabric->port_count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t port = mark->scope ? g_array_index(selection->ports, uint32_t, i) : i;
        uint32_t leading = snapshot_leading_end(fabric, port);
        if (links_leads_a_cable(fabric, leading, port_far_end(&fabric->ports[leading])))
            take_port(mark, fabric, port);
    }
}

static enum mark_verdict judge_counters(const struct reading *reading, const uint64_t *marked,
                                        GString *why)
{
    bool saturated = false;
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_table[counter].kind != COUNTER_KIND_LINK_ERROR)
            continue;
        saturated |= reading->state[counter] == COUNTER_SATURATED;
        if (reading_total(reading, counter) > marked[counter])
            g_string_append_printf(why, "%s%s rose by %" PRIu64, why->len ? ", " : "",
                                   counter_table[counter].name,
                                   reading_total(reading, counter) - marked[counter]);
    }
    if (why->len)
        return MARK_FAIL;
    if (reading_is_fresh(reading) && !saturated)
        return MARK_PASS;
    g_string_append(why,
                    saturated ? "an error counter is saturated" : "its counters cannot be read");
    return MARK_UNKNOWN;
}

static double bytes_since(const struct reading *reading, const uint64_t *marked)
{
    return ((double)reading_total(reading, COUNTER_RECEIVE_DATA) - marked[COUNTER_RECEIVE_DATA]) *
           counter_table[COUNTER_RECEIVE_DATA].scale;
}

static enum mark_verdict judge_port(const struct mark *mark, const struct snapshot *fabric,
                                    uint32_t port, const uint64_t *marked, GString *why)
{
    if (fabric->ports[port].peer == NO_INDEX) {
        g_string_append(why, "its link is down");
        return MARK_FAIL;
    }
    if (links_is_slow(fabric, port)) {
        g_string_append(why, "its link is slow");
        return MARK_FAIL;
    }
    if (!marked) {
        g_string_append(why, "its counters could not be read when the mark was made");
        return MARK_UNKNOWN;
    }
    const struct reading *reading = &fabric->readings[port];
    enum mark_verdict verdict = judge_counters(reading, marked, why);
    return verdict == MARK_PASS && bytes_since(reading, marked) < mark->minimum_bytes
               ? MARK_TOO_LITTLE_TRAFFIC
               : verdict;
}

static void explain_traffic(const struct mark *mark, double bytes, GString *why)
{
    g_autofree char *received = g_format_size(MAX(bytes, 0)),
                    *needed = g_format_size(mark->minimum_bytes);
    g_string_append_printf(why, "it has received %s of the %s needed", received, needed);
}

struct mark_result mark_judge(const struct mark *mark, const struct snapshot *fabric, unsigned most,
                              GPtrArray *findings)
{
    struct mark_result result = {MARK_PASS};
    g_autoptr(GString) why = g_string_new(NULL);
    const struct marked_total *next = (struct marked_total *)mark->totals->data;
    for (unsigned left = mark->totals->len; left;) {
        const struct marked_total *first = next++;
        uint64_t marked[COUNTER_COUNT] = {0};
        for (; --left && port_key_compare(next->key, first->key) == 0; next++)
            marked[next->counter % COUNTER_COUNT] = next->total;
        /* A device that has been replaced is judged from the far end. */
        uint32_t port = snapshot_recall_port(fabric, first->key);
        if (port == NO_INDEX ||
            (port >= fabric->port_count && fabric->ports[port].lost_peer == NO_INDEX))
            continue;
        enum mark_verdict verdict =
            judge_port(mark, fabric, port, first->counter == COUNTER_COUNT ? NULL : marked,
                       g_string_truncate(why, 0));
        result.verdict = MAX(result.verdict, verdict);
        if (result.ports[verdict]++ >= most || verdict == MARK_PASS)
            continue;
        if (verdict == MARK_TOO_LITTLE_TRAFFIC)
            explain_traffic(mark, bytes_since(&fabric->readings[port], marked), why);
        g_autofree char *where = finding_port_text(fabric, port);
        finding_add_link(findings_add(findings, mark_verdict_names[verdict],
                                      verdict == MARK_FAIL ? SEVERITY_WARNING : SEVERITY_INFO,
                                      "%s: %s", where, why->str),
                         fabric, port);
    }
    if (result.verdict == MARK_PASS && !result.ports[MARK_PASS])
        result.verdict = MARK_UNKNOWN;
    findings_sort(findings);
    g_ptr_array_set_size(findings, MIN(findings->len, most));
    return result;
}
