/* The same numbers in every run and on every system. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Marsaglia's xorshift. */
static inline uint64_t random_bits(void)
{
    static uint64_t state = UINT64_C(88172645463325252);
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static inline size_t random_below(size_t bound)
{
    return (size_t)(random_bits() % bound);
}

/* Of any magnitude and either sign, and half of the time next to a power of two. */
static inline int64_t random_integer(void)
{
    const size_t shift = random_below(64);
    const uint64_t size =
        random_below(2) ? random_bits() >> shift : (UINT64_C(1) << shift) + random_below(5) - 2;
    return (int64_t)(random_below(4) ? size : -size);
}
