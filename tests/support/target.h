/* Real processes whose figures a test has arranged. */
#pragma once

#include "support/run.h"

/*
 * Forks a process in a session of its own, with only descriptors 0 to 2 open (on /dev/null), and
 * runs `arrange` (if not NULL) there. Returns when that has returned, or has called target_ready.
 * The process then sleeps, and its whole group is killed when the test ends.
 */
pid_t start_target(void (*arrange)(void));
/* The same for a program. Returns once it has been executed. */
pid_t start_program(const char *const argv[]);
#define START(...) start_program((const char *const[]){__VA_ARGS__, NULL})
/* Kills and reaps it now. */
void stop_target(pid_t pid);
/* Returns when ps shows that state letter for it. */
void wait_for_state(pid_t pid, char letter);

/* The rest is for `arrange`, where Criterion's assertions do not work. */
void target_ready(void);
/* Fails the test, or skips it, unless the condition holds. */
void target_needs(bool condition);
void target_skips_unless(bool condition);
/* Numbers that the target and the test both see. */
extern volatile int64_t *shared_numbers;
enum { SHARED_NUMBERS = 64 };

void start_thread(void *(*run)(void *), void *argument);
void *sleep_forever(void *unused);
void *spin_forever(void *unused);
/* Uses this much more CPU time on the calling thread. */
void burn_cpu(double seconds);
/* Maps private memory and dirties each page. */
char *touch_memory(size_t bytes);
