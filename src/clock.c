#include "clock.h"

#include "units.h"

int64_t nanoseconds_of(struct timespec time)
{
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

int64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return nanoseconds_of(now);
}

int64_t clock_wall(void)
{
    return clock_read(CLOCK_REALTIME);
}

int64_t clock_monotonic(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

void clock_sleep_until(int64_t monotonic_deadline)
{
    for (int64_t left; (left = monotonic_deadline - clock_monotonic()) > 0;) {
        const struct timespec pause = timespec_of(left);
        nanosleep(&pause, NULL);
    }
}
