/* What the simulator needs from the real system. Both sets of headers see this file. */
#ifndef DARWIN_SIM_HOST_H
#define DARWIN_SIM_HOST_H

#include <stdint.h>

/* The value of PSTAT_SIM, or "" when it is not set. */
const char *sim_host_scenario(void);
uint64_t sim_host_monotonic_ns(void);
void sim_host_lock(void);
void sim_host_unlock(void);
void sim_host_at_exit(void (*check)(void));
_Noreturn void sim_host_sleep_forever(void);
_Noreturn void sim_host_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
