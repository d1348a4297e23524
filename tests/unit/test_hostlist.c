/* Slurm's lists of hosts. */
#include "model/hostlist.h"

static void test_expansion(void)
{
    static const char *const cases[][2] = {
        {"gpu[008-010,7],login1", "gpu008, gpu009, gpu010, gpu7, login1"},
        {" r[1-2]n[9-10]-ib x", "r1n9-ib, r1n10-ib, r2n9-ib, r2n10-ib, x"},
        {"a[2-1]"},
        {"a[1"},
        {"a]"},
        {"a[]"},
        {"a[1,]"},
        {"a[x]"},
        {","},
        {"a[0-999][0-999]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) names = hostlist_expand(cases[i][0], NULL);
        g_autofree char *text = names ? hostlist_abridge(names, 10) : NULL;
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/hostlist/expansion", test_expansion);
    return g_test_run();
}
