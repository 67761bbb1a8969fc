/* The simulated Mac of tests/darwin_sim, whose README gives every figure that these tests expect.
 */
#pragma once

#include "support/staging.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define EACH(item, array) \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT_OF(array); item++)

#define CLION "62913"
#define CLION_PATH "/Applications/CLion.app/Contents/MacOS/clion"
#define CLION_FOOTPRINT INT64_C(1825361101)
#define EVERYTHING "--all", "--threads", "--fds", "--maps", "--tree"

/* Sets the scenario of the runs that follow. */
void simulate(const char *scenario);
/*
 * Each word of `facts` is KEY=VALUE, with ~ for a space in VALUE, or KEY!REASON for one that is
 * absent. A fraction must agree to its last digit, and a list is compared as compact JSON.
 */
void expect(json_t *json, const char *facts);
/* The same for the row whose `column` is `value`. */
void expect_row(json_t *report, const char *table, const char *column, const char *value,
                const char *facts);
void expect_text(const char *text, const char *part);
