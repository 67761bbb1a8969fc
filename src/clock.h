/* The reader's own clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

int64_t nanoseconds_of(struct timespec time);
struct timespec timespec_of(int64_t nanoseconds);
int64_t clock_read(clockid_t clock);
int64_t clock_wall(void);
int64_t clock_monotonic(void);
void clock_sleep_until(int64_t monotonic_deadline);
