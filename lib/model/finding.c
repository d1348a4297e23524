#include "model/finding.h"

#include "model/chassis.h"

#include <limits.h>

enum { IDENTITY_DIGITS = 16 };

const char *const severity_names[SEVERITY_COUNT] = {"info", "warning", "critical"};

static void clear_subject(void *subject)
{
    g_ref_string_release(((struct subject *)subject)->name);
}

static void clear_finding(void *pointer)
{
    struct finding *finding = pointer;
    g_free(finding->message);
    g_array_unref(finding->subjects);
}

struct finding *finding_ref(const struct finding *finding)
{
    return g_atomic_rc_box_acquire((struct finding *)finding);
}

void finding_unref(struct finding *finding)
{
    if (finding)
        g_atomic_rc_box_release_full(finding, clear_finding);
}

GPtrArray *findings_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
}

struct finding *findings_add(GPtrArray *findings, const char *rule, enum severity severity,
                             const char *format, ...)
{
    struct finding *finding = g_atomic_rc_box_new(struct finding);
    va_list arguments;
    va_start(arguments, format);
    *finding = (struct finding){
        .rule = rule,
        .severity = severity,
        .message = g_strdup_vprintf(format, arguments),
        .subjects = g_array_new(FALSE, FALSE, sizeof(struct subject)),
        .identifying_subjects = UINT_MAX,
    };
    va_end(arguments);
    g_array_set_clear_func(finding->subjects, clear_subject);
    g_ptr_array_add(findings, finding);
    return finding;
}

struct finding *findings_add_copy(GPtrArray *findings, const struct finding *finding)
{
    struct finding *copy =
        findings_add(findings, finding->rule, finding->severity, "%s", finding->message);
    copy->identifying_subjects = finding->identifying_subjects;
    for (unsigned i = 0; i < finding->subjects->len; i++) {
        const struct subject *subject = &g_array_index(finding->subjects, struct subject, i);
        finding_add_subject(copy, subject->guid, subject->port, subject->name);
    }
    return copy;
}

static int compare_worst_first(const void *left, const void *right)
{
    return (int)(*(struct finding *const *)right)->severity -
           (int)(*(struct finding *const *)left)->severity;
}

void findings_sort(GPtrArray *findings)
{
    g_ptr_array_sort(findings, compare_worst_first);
}

void findings_extend(GPtrArray *findings, const GPtrArray *more)
{
    for (unsigned i = 0; i < more->len; i++)
        g_ptr_array_add(findings, finding_ref(more->pdata[i]));
}

enum severity findings_worst(const GPtrArray *findings)
{
    enum severity worst = SEVERITY_INFO;
    for (unsigned i = 0; i < findings->len; i++)
        worst = MAX(worst, ((const struct finding *)findings->pdata[i])->severity);
    return worst;
}

void finding_add_subject(struct finding *finding, uint64_t guid, int port, const char *name)
{
    struct subject subject = {guid, port, g_ref_string_new(name)};
    g_array_append_val(finding->subjects, subject);
}

void finding_add_node(struct finding *finding, const struct snapshot *snapshot, uint32_t node)
{
    finding_add_subject(finding, snapshot->nodes[node].guid, SUBJECT_WHOLE_NODE,
                        snapshot->nodes[node].name);
}

void finding_add_port(struct finding *finding, const struct snapshot *snapshot, uint32_t port)
{
    const struct node *node = snapshot_node_of(snapshot, port);
    finding_add_subject(finding, node->guid, snapshot->ports[port].number, node->name);
}

void finding_add_link(struct finding *finding, const struct snapshot *snapshot, uint32_t port)
{
    uint32_t far = port_far_end(&snapshot->ports[port]);
    finding_add_port(finding, snapshot, port);
    if (far != NO_INDEX)
        finding_add_port(finding, snapshot, far);
}

bool finding_is_about(const struct finding *finding, uint64_t guid)
{
    for (unsigned i = 0; i < finding->subjects->len; i++)
        if (g_array_index(finding->subjects, struct subject, i).guid == guid)
            return true;
    return false;
}

uint32_t finding_subject_port(const struct snapshot *snapshot, const struct subject *subject)
{
    if (subject->port == SUBJECT_WHOLE_NODE)
        return NO_INDEX;
    return snapshot_recall_port(snapshot, (struct port_key){subject->guid, subject->port});
}

static int compare_subjects(const void *left, const void *right)
{
    const struct subject *a = left, *b = right;
    return a->guid != b->guid ? (a->guid < b->guid ? -1 : 1) : a->port - b->port;
}

char *finding_identity(const struct finding *finding)
{
    /* Sorted, so that a link is the same fault from either end. */
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct subject));
    g_array_append_vals(sorted, finding->subjects->data,
                        MIN(finding->subjects->len, finding->identifying_subjects));
    g_array_sort(sorted, compare_subjects);

    g_autoptr(GString) key = g_string_new(finding->rule);
    for (unsigned i = 0; i < sorted->len; i++) {
        const struct subject *subject = &g_array_index(sorted, struct subject, i);
        g_string_append_printf(key, " " GUID_FORMAT "/%d", subject->guid, subject->port);
        if (!subject->guid)
            g_string_append(key, subject->name);
    }
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, key->len);
    digest[IDENTITY_DIGITS] = '\0';
    return digest;
}

char *finding_port_text(const struct snapshot *snapshot, uint32_t port)
{
    g_autofree char *text = chassis_port_text(snapshot, port);
    return g_strdup_printf("%s %s", snapshot_node_of(snapshot, port)->name, text);
}

char *finding_link_text(const struct snapshot *snapshot, uint32_t port)
{
    uint32_t far_end = port_far_end(&snapshot->ports[port]);
    if (far_end == NO_INDEX)
        return finding_port_text(snapshot, port);
    g_autofree char *near = finding_port_text(snapshot, port);
    g_autofree char *far = finding_port_text(snapshot, far_end);
    return g_strconcat(near, " <-> ", far, NULL);
}
