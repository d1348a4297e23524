/* The times given to an Omni-Path manager's images, whatever its clock does. */
#include "opa/images.h"

enum { PERIOD_SECONDS = 10, SWEEPS = 5000 };

static int64_t see(struct opa_images *images, int64_t start_seconds, int64_t now_us)
{
    STL_PA_IMAGE_INFO_DATA image = {.sweepStart = start_seconds, .imageInterval = PERIOD_SECONDS};
    g_assert_true(opa_images_advance(images, &image, now_us, NULL));
    return opa_images_taken_us(images);
}

static void test_intervals_are_the_managers_whenever_we_look(void)
{
    struct opa_images *images = opa_images_new();
    const int64_t period_us = PERIOD_SECONDS * G_TIME_SPAN_SECOND;
    int64_t now_us = period_us, first_us = see(images, 1000 + PERIOD_SECONDS, now_us);
    int64_t last_number = 1, start = 1000 + PERIOD_SECONDS;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        now_us += g_test_rand_int_range(1, 4 * period_us);
        int64_t number = now_us / period_us;
        if (number != last_number)
            start = 1000 + number * PERIOD_SECONDS + g_test_rand_bit();
        last_number = number;
        g_assert_cmpint(see(images, start, now_us), ==, first_us + (number - 1) * period_us);
    }
    opa_images_free(images);
}

static void test_a_stepped_clock_gives_way_to_ours(void)
{
    struct opa_images *images = opa_images_new();
    see(images, 100000, 0);
    g_assert_cmpint(see(images, 103600, 11 * G_TIME_SPAN_SECOND), ==, 11 * G_TIME_SPAN_SECOND);
    g_assert_cmpint(see(images, 90000, 22 * G_TIME_SPAN_SECOND), ==, 22 * G_TIME_SPAN_SECOND);
    g_assert_cmpint(see(images, 90010, 30 * G_TIME_SPAN_SECOND), ==, 32 * G_TIME_SPAN_SECOND);
    opa_images_free(images);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/opa-images/intervals", test_intervals_are_the_managers_whenever_we_look);
    g_test_add_func("/opa-images/stepped-clock", test_a_stepped_clock_gives_way_to_ours);
    return g_test_run();
}
