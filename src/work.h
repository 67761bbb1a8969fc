/*
 * Runs items of work on threads that can be abandoned. This is both the guard against reads that
 * hang and the way that large jobs spread over several CPUs.
 *
 * Every call that might stall stands between work_enter_call and work_leave_call, writes only to
 * the stack or work_buffer(), and is made with no lock held. If it stalls, its thread never comes
 * back from work_leave_call, so whatever the thread was filling in can be taken over safely.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "buffer.h"

struct work {
    size_t count;
    /* How many items are worth another thread. */
    size_t items_per_thread;
    /* A small job may run on the calling worker; a stall then belongs to the caller's item. */
    bool may_run_in_place;
    void *context;
    void (*run)(void *context, size_t item);
    /* The item stalled, or was given up. Returns whether to run it again. May be NULL. */
    bool (*stalled)(void *context, size_t item);
};

void work_set_timeout(int64_t nanoseconds);
/* Returns when every item has run or stalled. */
void work_run(const struct work *work);

void work_enter_call(void);
void work_leave_call(void);
/* False where no thread could be started, so that a stall would be a hang. */
bool work_is_guarded(void);
/* Scratch space of the calling worker, emptied by this call. */
struct buffer *work_buffer(void);
