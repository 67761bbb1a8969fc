#include "memory.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_BLOCK_BYTES = 1800, LARGEST_BLOCK_BYTES = 1 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t capacity, used;
    uint64_t words[];
};

static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;

static void *checked(void *block)
{
    if (block == NULL) {
        fputs("pstat: out of memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return block;
}

void *allocate_zeroed(size_t count, size_t size)
{
    return checked(calloc(count > 0 ? count : 1, size));
}

void *reallocate(void *block, size_t size)
{
    return checked(realloc(block, size > 0 ? size : 1));
}

static size_t next_capacity(const struct arena_block *newest, size_t size)
{
#ifdef PSTAT_EXACT_ALLOCATIONS /* a block each, so that a sanitizer sees overruns */
    (void)newest;
    return size;
#else
    size_t capacity = newest == NULL ? FIRST_BLOCK_BYTES : 2 * newest->capacity;
    if (capacity > LARGEST_BLOCK_BYTES)
        capacity = LARGEST_BLOCK_BYTES;
    return size > capacity ? size : capacity;
#endif
}

void *arena_allocate(struct arena *arena, size_t size)
{
    pthread_mutex_lock(&arena_lock);
    struct arena_block *block = arena->newest;
    if (block == NULL || block->used + size > block->capacity) {
        const size_t capacity = next_capacity(block, size);
        block = reallocate(NULL, sizeof *block + capacity);
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    void *const bytes = (char *)block->words + block->used;
    block->used += (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
    pthread_mutex_unlock(&arena_lock);
    return memset(bytes, 0, size);
}

char *arena_copy(struct arena *arena, const char *bytes, size_t length)
{
    char *const copy = arena_allocate(arena, length + 1);
    return length > 0 ? memcpy(copy, bytes, length) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *const text = arena_allocate(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->newest != NULL) {
        struct arena_block *const block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
