#include "timing.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WORDS = 64, FEWEST_RUNS = 5 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Milliseconds from spawn to reaping; negative on failure. */
static double run_once(const char *line, int output, double *peak_mib)
{
    char *const copy = strdup(line);
    char *argv[MOST_WORDS + 1] = {0};
    char *rest = copy;
    for (size_t i = 0; i < MOST_WORDS && rest != NULL; i++)
        argv[i] = strsep(&rest, " ");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    pid_t child = 0;
    int status = 1;
    struct rusage usage = {0};
    const double start = now_ms();
    if (argv[0] != NULL && posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0)
        wait4(child, &status, 0, &usage);
    const double elapsed = now_ms() - start;
    posix_spawn_file_actions_destroy(&actions);
    free(copy);
    const double mib = (double)usage.ru_maxrss / 1024;
    *peak_mib = mib > *peak_mib ? mib : *peak_mib;
    return status == 0 ? elapsed : -1;
}

bool run_into(const char *line, const char *path)
{
    const int output = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    double peak_mib = 0;
    const bool good = output >= 0 && run_once(line, output, &peak_mib) >= 0;
    close(output);
    return good;
}

static int by_size(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

void time_in_turn(struct timing *timings, size_t count, double seconds)
{
    static double samples[MOST_COMMANDS][MOST_RUNS];
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (size_t i = 0; i < count; i++) /* once, untimed, to warm the caches */
        timings[i].failed = run_once(timings[i].line, null, &timings[i].peak_mib) < 0;
    const double end = now_ms() + 1e3 * seconds;
    size_t runs = 0;
    for (; runs < FEWEST_RUNS || (runs < MOST_RUNS && now_ms() < end); runs++) {
        /* The order shifts, since a command runs slower after a large one. */
        size_t order[MOST_COMMANDS];
        for (size_t i = 0; i < count; i++) {
            const size_t other = (size_t)random() % (i + 1);
            order[i] = i;
            order[i] = order[other];
            order[other] = i;
        }
        for (size_t i = 0; i < count; i++) {
            struct timing *const timing = &timings[order[i]];
            if (!timing->failed)
                samples[order[i]][runs] = run_once(timing->line, null, &timing->peak_mib);
        }
    }
    close(null);
    for (size_t i = 0; i < count; i++) {
        qsort(samples[i], runs, sizeof(double), by_size);
        timings[i].median_ms = samples[i][runs / 2];
        timings[i].failed |= samples[i][0] < 0;
    }
}
