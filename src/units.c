#include "units.h"

#include <math.h>

struct value scaled(int64_t number, int64_t scale)
{
    int64_t product = 0;
    return __builtin_mul_overflow(number, scale, &product) ? absent(FAILED)
                                                           : integer_value(product);
}

struct value ticks_to_nanoseconds(uint64_t ticks, uint64_t ticks_per_second)
{
    if (ticks_per_second == 0 || ticks_per_second > INT64_MAX / SECOND ||
        ticks / ticks_per_second > INT64_MAX)
        return absent(FAILED);
    const uint64_t fraction = ticks % ticks_per_second * SECOND / ticks_per_second;
    return sum_of(scaled((int64_t)(ticks / ticks_per_second), SECOND), unsigned_value(fraction));
}

static struct value first_absent(struct value left, struct value right)
{
    return absent(is_present(left) ? right.state : left.state);
}

struct value sum_of(struct value left, struct value right)
{
    int64_t sum = 0;
    if (!is_present(left) || !is_present(right))
        return first_absent(left, right);
    return __builtin_add_overflow(left.integer, right.integer, &sum) ? absent(FAILED)
                                                                     : integer_value(sum);
}

struct value difference_of(struct value left, struct value right)
{
    int64_t difference = 0;
    if (!is_present(left) || !is_present(right))
        return first_absent(left, right);
    return __builtin_sub_overflow(left.integer, right.integer, &difference)
               ? absent(FAILED)
               : integer_value(difference);
}

void accumulate(struct value *sum, struct value amount)
{
    *sum = sum->state == UNREAD ? amount : sum_of(*sum, amount);
}

struct value ratio_of(struct value part, struct value whole, double scale)
{
    if (!is_present(part) || !is_present(whole))
        return first_absent(part, whole);
    if (whole.integer <= 0)
        return absent(NONE);
    return real_value(scale * (double)part.integer / (double)whole.integer);
}

int64_t nearest_integer(double real)
{
    if (real >= 0x1p63)
        return INT64_MAX;
    if (real <= -0x1p63)
        return -INT64_MAX;
    /* Adding a half first would itself round, from 2^52 up. */
    const int64_t whole = isnan(real) ? 0 : (int64_t)real;
    const double rest = real - (double)whole;
    return whole + (rest >= 0.5) - (rest <= -0.5);
}

const char *decimal_text(int64_t number, char digits[static DECIMAL_BYTES])
{
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    char *start = digits + DECIMAL_BYTES - 1;
    *start = '\0';
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (number < 0)
        *--start = '-';
    return start;
}
