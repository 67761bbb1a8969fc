/* Bytes that grow. A zeroed buffer is empty. */
#pragma once

#include <stdint.h>

#include "memory.h"
#include "span.h"

struct buffer {
    char *bytes;
    size_t length, capacity;
};

/* Makes room for `more` bytes and a NUL after the end, and returns that end. */
char *buffer_reserve(struct buffer *buffer, size_t more);
void buffer_repeat(struct buffer *buffer, char byte, size_t count);
void buffer_integer(struct buffer *buffer, int64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* The contents with a NUL after them, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
struct span buffer_span(struct buffer *buffer);
/* Moves the contents into `arena` and frees the buffer. */
const char *buffer_finish(struct buffer *buffer, struct arena *arena);
void buffer_free(struct buffer *buffer);

/* Inline, so that a literal's length is known when compiling, and it is copied without a call. */
static inline void buffer_append(struct buffer *buffer, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    if (buffer->capacity - buffer->length <= length)
        buffer_reserve(buffer, length);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}
