/* Arithmetic on measurements: absence passes through, and overflow is FAILED, never wrong. */
#pragma once

#include <stdint.h>

#include "value.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

enum { DECIMAL_BYTES = 21 };

struct value scaled(int64_t number, int64_t scale);
struct value ticks_to_nanoseconds(uint64_t ticks, uint64_t ticks_per_second);
struct value sum_of(struct value left, struct value right);
struct value difference_of(struct value left, struct value right);
/* Adds to a sum that starts out UNREAD. */
void accumulate(struct value *sum, struct value amount);
/* scale * part / whole, as a real; NONE if the whole is zero. */
struct value ratio_of(struct value part, struct value whole, double scale);
/* The nearest integer, held to the range of int64_t. */
int64_t nearest_integer(double real);
/* Returns a pointer into `digits`. */
const char *decimal_text(int64_t number, char digits[static DECIMAL_BYTES]);
