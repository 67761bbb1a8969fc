#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "units.h"

enum { SMALLEST_CAPACITY = 120 };

char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->length <= more) {
        const size_t needed = buffer->length + more + 1;
        const size_t doubled = buffer->capacity > 0 ? 2 * buffer->capacity : SMALLEST_CAPACITY;
        buffer->capacity = needed > doubled ? needed : doubled;
        buffer->bytes = reallocate(buffer->bytes, buffer->capacity);
    }
    return buffer->bytes + buffer->length;
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    memset(buffer_reserve(buffer, count), byte, count);
    buffer->length += count;
}

void buffer_integer(struct buffer *buffer, int64_t number)
{
    char digits[DECIMAL_BYTES];
    buffer_add(buffer, decimal_text(number, digits));
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *const end = buffer_reserve(buffer, 0);
    const size_t room = buffer->capacity - buffer->length;
    const size_t length = (size_t)vsnprintf(end, room, format, arguments);
    if (length >= room)
        vsnprintf(buffer_reserve(buffer, length), length + 1, format, again);
    va_end(again);
    buffer->length += length;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->bytes;
}

struct span buffer_span(struct buffer *buffer)
{
    return (struct span){buffer_text(buffer), buffer->length};
}

const char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    const char *const text = arena_copy(arena, buffer->bytes, buffer->length);
    buffer_free(buffer);
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
