/* What receivers are told: summaries, storms, silences, and an outbox that fills. */
#include "scene.h"

#include "daemon/alerts/desk.h"

#include <jansson.h>
#include <string.h>

#define WEBHOOK "webhook = \"http://127.0.0.1:9\"\n"

enum { MINUTE = 6, QUIET_PERIOD = 5 * MINUTE };

static struct outbox *outbox_of(const struct scene *scene, const char *receiver)
{
    return notifier_outbox(judge_desk(scene->judge)->notifier, receiver);
}

/* Empties the outbox, and spells its bodies as "firing x4, resolved x1" or by PagerDuty's actions.
 */
static char *deliver(struct scene *scene, const char *receiver)
{
    struct outbox *outbox = outbox_of(scene, receiver);
    struct store_batch *batch = store_batch_new(0);
    GString *text = g_string_new(NULL);
    while (outbox->posts.length) {
        json_auto_t *body =
            json_loads(((struct post *)g_queue_peek_head(&outbox->posts))->body, 0, NULL);
        const json_t *alerts = json_object_get(body, "alerts");
        const char *state = json_string_value(json_object_get(json_array_get(alerts, 0), "state"));
        g_string_append(text, text->len ? ", " : "");
        if (!alerts)
            g_string_append(text, json_string_value(json_object_get(body, "event_action")));
        else if (state)
            g_string_append_printf(text, "%s x%zu", state, json_array_size(alerts));
        else
            g_string_append(text, json_string_value(json_object_get(body, "summary")));
        outbox_pop(outbox, batch);
    }
    scene_keep(scene, batch);
    return g_string_free(text, FALSE);
}

#define assert_told(scene, receiver, expected)                                                     \
    do {                                                                                           \
        g_autofree char *told = deliver(scene, receiver);                                          \
        g_assert_cmpstr(told, ==, expected);                                                       \
    } while (0)

static void set_lanes(struct scene *scene, unsigned host, unsigned lanes)
{
    g_autofree char *name = g_strdup_printf("gpu%03u", host);
    scene_set_lanes(scene, name, 1, lanes);
}

static void add_pager(struct scene *scene, enum severity severity)
{
    alerting_add_receiver(&scene->config->receivers, RECEIVER_PAGERDUTY, "http://127.0.0.1:9");
    struct receiver *pager = scene->config->receivers->pdata[scene->config->receivers->len - 1];
    pager->name = g_strdup("pager");
    pager->severity = severity;
}

static void test_first_faults_are_one_summary(void)
{
    g_autoptr(Scene) scene = scene_new_tree(WEBHOOK);
    add_pager(scene, SEVERITY_WARNING);
    scene_add_store(scene);
    set_lanes(scene, 10, 2);
    set_lanes(scene, 20, 2);
    scene_sweep(scene);
    scene_restart(scene);
    scene_sweep(scene);
    assert_told(scene, "webhook", "firing x2");
    assert_told(scene, "pager", "trigger");

    set_lanes(scene, 10, 4);
    scene_restart(scene);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    assert_told(scene, "webhook", "resolved x1");
    assert_told(scene, "pager", "");
    set_lanes(scene, 20, 4);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    assert_told(scene, "pager", "resolve");
}

static void test_routing_by_severity(void)
{
    g_autoptr(Scene) scene = scene_new_tree(WEBHOOK);
    add_pager(scene, SEVERITY_CRITICAL);
    scene_sweep(scene);
    set_lanes(scene, 10, 2);
    scene_power(scene, "spine2-2", false);
    scene_sweep(scene);
    assert_told(scene, "webhook", "firing x1, firing x1");
    assert_told(scene, "pager", "trigger");
}

static void test_storm_ends_in_one_summary(void)
{
    g_autoptr(Scene) scene = scene_new_tree(WEBHOOK);
    scene_sweep(scene);
    for (unsigned host = 10; host < 30; host++) {
        set_lanes(scene, host, 2);
        scene_sweep(scene);
    }
    g_assert_cmpuint(outbox_of(scene, "webhook")->posts.length, ==, 8);
    g_free(deliver(scene, "webhook"));
    /* Something graver does not wait. */
    scene_power(scene, "spine3-3", false);
    scene_sweep(scene);
    assert_told(scene, "webhook", "firing x1");
    scene_sweep_times(scene, MINUTE);
    assert_told(scene, "webhook", "firing x12");
}

static void test_silence(void)
{
    g_autoptr(Scene) scene = scene_new_tree(WEBHOOK "reboot_grace = 0");
    scene_add_store(scene);
    scene_sweep(scene);
    g_assert_null(scene_act(
        scene, "POST", "/api/v1/silences", NULL,
        "{'hosts': 'gpu[010-012]', 'owner': 'op', 'reason': 'rack', 'duration_seconds': 600}"));
    scene_power(scene, "gpu010", false);
    set_lanes(scene, 11, 2);
    scene_counts(scene, "leaf0-2", 4)[COUNTER_RECEIVE_ERRORS] += 99;
    set_lanes(scene, 13, 2);
    scene_sweep(scene);
    scene_restart(scene);
    scene_sweep_times(scene, 9 * MINUTE);
    g_assert_cmpuint(scene_firing(scene, NULL), ==, 4);
    g_assert_cmpuint(scene_alert(scene, "counter-threshold")->silenced_by, ==, 1);
    assert_told(scene, "webhook", "firing x1");

    scene_sweep_times(scene, MINUTE);
    assert_told(scene, "webhook",
                "silence 1 (op: rack) has ended: leaf0-2 port 2 <-> gpu010 mlx5_0 port 1 did not "
                "come back, leaf0-2 port 3 "
                "<-> gpu011 mlx5_0 port 1 came back slower, at 2x NDR and not 4x NDR, firing x1, "
                "firing x1, firing x1");
}

static void test_acknowledgement_covers_only_what_fires(void)
{
    g_autoptr(Scene) scene = scene_new_tree(WEBHOOK);
    set_lanes(scene, 10, 2);
    scene_sweep(scene);
    g_assert_null(scene_act(scene, "POST", "/api/v1/silences", NULL,
                            "{'kind': 'acknowledgement', 'rule': 'link-slow', 'owner': 'op', "
                            "'reason': 'seen', 'duration_seconds': 9999}"));
    g_assert_cmpuint(scene_alert(scene, "link-slow")->acknowledged_by, ==, 1);
    set_lanes(scene, 10, 4);
    set_lanes(scene, 11, 2);
    scene_sweep_times(scene, QUIET_PERIOD + 1);
    assert_told(scene, "webhook", "firing x1, firing x1, resolved x1");
}

static void test_full_outbox_loses_no_standing_fault(void)
{
    g_autoptr(Scene) scene = scene_new_tree(
        WEBHOOK "resolve_after = 0\nrule { name = delivery-failing severity = info }");
    scene_sweep(scene);
    for (int i = 0; i < OUTBOX_LIMIT; i++)
        g_assert_null(scene_act(scene, "POST", "/api/v1/receivers/test", NULL, "{}"));
    struct outbox *outbox = outbox_of(scene, "webhook");
    outbox->shed = 0;
    set_lanes(scene, 10, 2);
    set_lanes(scene, 11, 2);
    scene_sweep(scene);
    set_lanes(scene, 11, 4);
    scene_sweep_times(scene, 2);
    g_assert_cmpuint(outbox->posts.length, ==, OUTBOX_LIMIT);
    assert_contains(scene_finding(scene, "delivery-failing")->message, "are shed, 1 so far");
    g_free(deliver(scene, "webhook"));
    scene_sweep(scene);
    assert_told(scene, "webhook", "firing x1");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/notifier/first-faults-are-one-summary", test_first_faults_are_one_summary);
    g_test_add_func("/notifier/routing-by-severity", test_routing_by_severity);
    g_test_add_func("/notifier/storm-ends-in-one-summary", test_storm_ends_in_one_summary);
    g_test_add_func("/notifier/silence", test_silence);
    g_test_add_func("/notifier/acknowledgement-covers-only-what-fires",
                    test_acknowledgement_covers_only_what_fires);
    g_test_add_func("/notifier/full-outbox-loses-no-standing-fault",
                    test_full_outbox_loses_no_standing_fault);
    return g_test_run();
}
