/* Ports are many and answer in no order, so their data is fetched while a request is under way. */
#pragma once

#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

/* A macro, because GCC drops the call to a function that does nothing but prefetch. */
#define PREFETCH(object)                                                                           \
    do {                                                                                           \
        const char *last_byte = (const char *)((object) + 1) - 1;                                  \
        for (const char *byte = (const char *)(object); byte < last_byte;                          \
             byte += CACHE_LINE_BYTES)                                                             \
            __builtin_prefetch(byte, 1);                                                           \
        __builtin_prefetch(last_byte, 1);                                                          \
    } while (0)
