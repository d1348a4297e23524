/* The sums of recent errors that rules judge. */
#include "checks/health/error_window.h"

enum { HOUR = 360 }; /* sweeps, 10 s apart */

/* However increases are merged with age, a window's sum is close, and the day's is exact. */
static void test_sums(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
    struct error_window *window = error_window_new();
    uint64_t day = 0, hour = 0;
    const int sweeps = 23 * HOUR;
    for (int sweep = 1; sweep <= sweeps; sweep++) {
        struct error_increase increase = {
            {1, 1}, COUNTER_SYMBOL_ERROR, g_rand_int_range(random, 0, 100)};
        error_window_add(window, &increase, sweep * 10 * G_TIME_SPAN_SECOND, 0);
        error_window_advance(window, sweep * 10 * G_TIME_SPAN_SECOND);
        day += increase.amount;
        hour += sweep > sweeps - HOUR ? increase.amount : 0;
    }
    struct port_key port = {1, 1};
    g_assert_cmpuint(error_window_sum(window, port, COUNTER_SYMBOL_ERROR, G_TIME_SPAN_DAY), ==,
                     day);
    g_assert_cmpfloat_with_epsilon(
        (double)error_window_sum(window, port, COUNTER_SYMBOL_ERROR, G_TIME_SPAN_HOUR), hour,
        hour * 0.04);
    error_window_advance(window, 2 * G_TIME_SPAN_DAY);
    g_assert_false(error_window_has(window, port));
    error_window_free(window);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/error-window/sums", test_sums);
    return g_test_run();
}
