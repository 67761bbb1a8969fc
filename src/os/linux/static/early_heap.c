/*
 * For the static binaries alone, which are linked with --wrap for these four functions. musl's
 * malloc maps and unmaps pages for each size that it meets, which is slow beside a plain
 * report. So the first allocations come from one block, and are never given back.
 */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The largest has room for the scratch space of json_memory.c. */
enum { HEAP_BYTES = 256 * 1024, LARGEST_BYTES = 100 * 1024, HEADER_BYTES = 16 };

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
void __wrap_free(void *block);

static _Alignas(HEADER_BYTES) char heap[HEAP_BYTES];
static atomic_size_t used;

static bool is_early(const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap < HEAP_BYTES;
}

/* The bytes are zero, since none is used twice. */
static void *take_early(size_t size)
{
    if (size > LARGEST_BYTES || used >= HEAP_BYTES)
        return NULL;
    const size_t room = HEADER_BYTES + (size | (HEADER_BYTES - 1)) + 1;
    const size_t start = atomic_fetch_add(&used, room);
    if (start + room > HEAP_BYTES)
        return NULL;
    memcpy(heap + start, &size, sizeof size);
    return heap + start + HEADER_BYTES;
}

void *__wrap_malloc(size_t size)
{
    void *const block = take_early(size);
    return block != NULL ? block : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    size_t total = 0;
    void *const block = __builtin_mul_overflow(count, size, &total) ? NULL : take_early(total);
    return block != NULL ? block : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!is_early(block))
        return block == NULL ? __wrap_malloc(size) : __real_realloc(block, size);
    size_t old_size = 0;
    memcpy(&old_size, (const char *)block - HEADER_BYTES, sizeof old_size);
    void *const moved = __wrap_malloc(size);
    return moved != NULL ? memcpy(moved, block, old_size < size ? old_size : size) : NULL;
}

void __wrap_free(void *block)
{
    if (!is_early(block))
        __real_free(block);
}
