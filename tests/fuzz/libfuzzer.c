/* What libFuzzer calls. $FUZZ_TARGET names the target. */
#include <stdlib.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t capacity);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *const name = getenv("FUZZ_TARGET");
    target_named(span_of(name != NULL ? name : ""))((struct span){(const char *)bytes, length});
    return 0;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Most inputs are text, where changing bytes at random seldom makes a number at a limit. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t capacity, unsigned seed)
{
    static const char edges[] =
        "0 1 -1 2147483647 -2147483648 4294967295 922337203685 9223372036 9007199254740991 "
        "-9007199254740991 9223372036854775807 -9223372036854775807 -9223372036854775808 "
        "9223372036854775808 18446744073709551615 ffffffffffffffff 1e308 -1e308 0.000000001 null";
    enum { EDGES = 20 };
    const struct span edge = span_word(span_of(edges), (size_t)rand_r(&seed) % EDGES);
    size_t start = length > 0 ? (size_t)rand_r(&seed) % length : 0;
    while (start < length && (!is_digit(bytes[start]) || (start > 0 && is_digit(bytes[start - 1]))))
        start++;
    size_t end = start;
    while (end < length && (is_digit(bytes[end]) || bytes[end] == '.'))
        end++;
    const size_t new_length = length - (end - start) + edge.length;
    if (rand_r(&seed) % 2 == 0 || start == end || new_length > capacity)
        return LLVMFuzzerMutate(bytes, length, capacity);
    memmove(bytes + start + edge.length, bytes + end, length - end);
    memcpy(bytes + start, edge.at, edge.length);
    return new_length;
}
