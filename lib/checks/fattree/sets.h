/* Disjoint sets of the numbers below a count. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each number starts alone. The caller frees the result. */
static inline uint32_t *sets_new(uint32_t count)
{
    uint32_t *sets = g_new(uint32_t, count + 1);
    for (uint32_t member = 0; member <= count; member++)
        sets[member] = member;
    return sets;
}

/* The member that stands for this one's set. */
static inline uint32_t sets_find(uint32_t *sets, uint32_t member)
{
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

static inline void sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
    uint32_t joined = sets_find(sets, b);
    sets[sets_find(sets, a)] = joined;
}
