/* An assertion that shows both texts when it fails. */
#pragma once

#include <glib.h>
#include <string.h>

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            g_assert_cmpstr(text, ==, part);                                                       \
    } while (0)
