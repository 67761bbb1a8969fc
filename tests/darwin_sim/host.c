/* The only file compiled against the Linux headers. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include "host.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

const char *sim_host_scenario(void)
{
    const char *const text = getenv("PSTAT_SIM");
    return text ? text : "";
}

uint64_t sim_host_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void sim_host_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void sim_host_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void sim_host_at_exit(void (*check)(void))
{
    if (atexit(check) != 0)
        sim_host_abort("cannot register the exit check");
}

void sim_host_sleep_forever(void)
{
    for (;;)
        pause();
}

void sim_host_abort(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("darwin_sim: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}
