/* Allocation. Running out of memory ends the program with a message and exit 1. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void *allocate_zeroed(size_t count, size_t size);
void *reallocate(void *block, size_t size);

/* Owns many small allocations and frees them together. Threads may share one. */
struct arena {
    struct arena_block *newest;
};

/* The bytes are zeroed. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *bytes, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);
