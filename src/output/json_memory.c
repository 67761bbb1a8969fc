/*
 * A report is many small blocks that die together, and musl's malloc takes one lock for all
 * threads. So blocks come from the thread's scratch space while it lasts.
 */
#include "output/json_memory.h"

#include <jansson.h>
#include <stdlib.h>

#include "work.h"

#ifdef PSTAT_EXACT_ALLOCATIONS /* few enough that a sanitizer sees both kinds of block */
enum { SCRATCH_BYTES = 512 };
#else
enum { SCRATCH_BYTES = 96 * 1024 };
#endif

static _Thread_local struct {
    char *bytes;
    size_t used, live_blocks;
} scratch;

static void *allocate(size_t size)
{
    if (scratch.live_blocks == 0) {
        scratch.bytes = buffer_reserve(work_buffer(), SCRATCH_BYTES);
        scratch.used = 0;
    }
    if (size >= SCRATCH_BYTES - scratch.used)
        return reallocate(NULL, size);
    void *const block = scratch.bytes + scratch.used;
    scratch.used += (size | (sizeof(uint64_t) - 1)) + 1;
    scratch.live_blocks++;
    return block;
}

static void release(void *block)
{
    if (scratch.live_blocks > 0 && (uintptr_t)block - (uintptr_t)scratch.bytes < SCRATCH_BYTES)
        scratch.live_blocks--;
    else
        free(block);
}

void json_start(void)
{
    json_set_alloc_funcs(allocate, release);
}
