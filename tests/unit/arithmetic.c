/* Conversions against 128-bit arithmetic, and printed amounts against the values they stand for. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "output/format.h"
#include "support/random.h"
#include "units.h"

#ifdef __SIZEOF_INT128__
typedef __int128 wide;

enum { ROUNDS = 100000 };

static bool is_exact_or_failed(struct value value, wide truth)
{
    return truth >= INT64_MIN && truth <= INT64_MAX ? is_present(value) && value.integer == truth
                                                    : value.state == FAILED;
}

Test(arithmetic, a_result_is_exact_or_failed)
{
    for (int i = 0; i < ROUNDS; i++) {
        const long long a = random_integer();
        const long long b = random_integer();
        const struct value left = integer_value(a);
        const struct value right = integer_value(b);
        cr_assert(is_exact_or_failed(scaled(a, b), (wide)a * b), "%lld * %lld", a, b);
        cr_assert(is_exact_or_failed(sum_of(left, right), (wide)a + b), "%lld + %lld", a, b);
        cr_assert(is_exact_or_failed(difference_of(left, right), (wide)a - b), "%lld - %lld", a, b);
        cr_assert(is_exact_or_failed(unsigned_value((uint64_t)a), (uint64_t)a), "%lld", a);
    }
}

Test(arithmetic, absence_passes_through)
{
    const struct value one = integer_value(1);
    for (enum state reason = UNLIMITED; reason <= FAILED; reason++) {
        cr_assert_eq(sum_of(one, absent(reason)).state, reason);
        cr_assert_eq(difference_of(absent(reason), one).state, reason);
        cr_assert_eq(ratio_of(one, absent(reason), 1).state, reason);
    }
    cr_assert_not(is_present(ratio_of(one, integer_value(0), 1)));
}

Test(arithmetic, ticks_become_nanoseconds_at_every_rate)
{
    static const uint64_t rates[] = {1, 100, 1024, 19200000, 24000000, 1000000000};
    for (int i = 0; i < ROUNDS; i++) {
        const unsigned long long ticks = (uint64_t)random_integer();
        const unsigned long long rate = rates[random_below(COUNT_OF(rates))];
        cr_assert(
            is_exact_or_failed(ticks_to_nanoseconds(ticks, rate), (wide)ticks * SECOND / rate),
            "%llu ticks at %llu Hz", ticks, rate);
    }
    cr_assert_eq(ticks_to_nanoseconds(1, 0).state, FAILED);
}

Test(arithmetic, a_real_becomes_the_nearest_integer)
{
    for (int i = 0; i < ROUNDS; i++) {
        const double real = (double)random_integer() / (double)(1 << random_below(4));
        cr_assert(fabs(real) >= 0x1p63 || nearest_integer(real) == llround(real), "%f", real);
    }
    cr_assert_eq(nearest_integer(INFINITY), INT64_MAX);
    cr_assert_leq(nearest_integer(-1e300), -INT64_MAX);
    cr_assert_eq(nearest_integer(NAN), 0);
}

Test(arithmetic, digits_are_read_exactly_or_refused)
{
    for (int i = 0; i < ROUNDS; i++) {
        const long long head = random_integer() / 8;
        const int last = (int)random_below(10);
        char text[32];
        char digits[DECIMAL_BYTES];
        snprintf(text, sizeof text, "%lld", head);
        cr_assert(strcmp(decimal_text(head, digits), text) == 0, "%s", text);
        snprintf(text, sizeof text, "%lld%d", head, last);
        const wide truth = (wide)head * 10 + (head < 0 ? -last : last);
        const int64_t scale = i % 2 ? 1 : KIB;
        cr_assert(truth == INT64_MIN ||
                      is_exact_or_failed(span_number(span_of(text), scale), truth * scale),
                  "%s", text);
    }
}

static const struct unit_name {
    const char *name;
    int64_t worth;
} unit_names[] = {{" B", 1},           {" KiB", KIB},       {" MiB", MIB},
                  {" GiB", MIB << 10}, {" TiB", MIB << 20}, {" PiB", MIB << 30},
                  {" EiB", MIB << 40}, {" s", SECOND},      {" ms", MILLISECOND},
                  {"", SECOND}};

/* Whether the value is within half of the last printed digit. */
static bool stands_for(const char *text, int64_t value, bool exactly)
{
    const bool negative = *text == '-';
    wide digits = 0;
    wide divisor = 1;
    bool after_point = false;
    for (text += negative; *text != ' ' && *text != '\0'; text++) {
        divisor *= after_point ? 10 : 1;
        after_point |= *text == '.';
        digits = *text == '.' ? digits : digits * 10 + (*text - '0');
    }
    for (const struct unit_name *unit = unit_names; unit < unit_names + COUNT_OF(unit_names);
         unit++) {
        const wide gap = (negative ? -digits : digits) * unit->worth - value * divisor;
        if (strcmp(text, unit->name) == 0)
            return 2 * (gap < 0 ? -gap : gap) <= (exactly ? 0 : unit->worth);
    }
    return false;
}

Test(arithmetic, a_printed_amount_stands_for_its_value)
{
    struct buffer out = {0};
    for (int i = 0; i < ROUNDS; i++) {
        const long long amount = random_integer();
        const enum unit unit = i % 2 ? UNIT_BYTES : UNIT_SECONDS;
        out.length = 0;
        format_value(&out, unit, integer_value(amount));
        const char *const text = buffer_text(&out);
        cr_assert(stands_for(text, amount, false), "%lld as %s", amount, text);
        const double shown = fabs(strtod(text, NULL));
        cr_assert(unit != UNIT_BYTES || (shown < 1024 && (shown >= 1 || amount == 0)), "%s", text);

        out.length = 0;
        format_bare(&out, UNIT_SECONDS, integer_value(amount));
        cr_assert(stands_for(buffer_text(&out), amount, true), "%lld as %s", amount, out.bytes);
    }
    buffer_free(&out);
}
#endif
