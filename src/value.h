/* A measurement, or the reason why there is none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* UNREAD is zero, so that zeroed memory is never a reading. */
enum state { UNREAD, PRESENT, UNLIMITED, NONE, DENIED, UNSUPPORTED, GONE, TIMEOUT, FAILED };

struct list {
    size_t count;
    const char *items[];
};

/* The field's unit says which member holds it. Text and lists belong to the snapshot. */
struct value {
    enum state state;
    union {
        int64_t integer;
        double real;
        const char *text;
        const struct list *list;
    };
};

static inline struct value absent(enum state reason)
{
    return (struct value){.state = reason};
}

static inline struct value integer_value(int64_t integer)
{
    return (struct value){.state = PRESENT, .integer = integer};
}

static inline struct value unsigned_value(uint64_t number)
{
    return number <= INT64_MAX ? integer_value((int64_t)number) : absent(FAILED);
}

static inline struct value real_value(double real)
{
    return (struct value){.state = PRESENT, .real = real};
}

static inline struct value text_value(const char *text)
{
    return (struct value){.state = PRESENT, .text = text};
}

static inline struct value list_value(const struct list *list)
{
    return (struct value){.state = PRESENT, .list = list};
}

static inline bool is_present(struct value value)
{
    return value.state == PRESENT;
}

/* Whether a read was refused or broke off, as opposed to finding that there is no such thing. */
static inline bool is_unreadable(enum state state)
{
    return state == DENIED || state == GONE || state == TIMEOUT || state == FAILED;
}

static inline bool is_text(struct value value, const char *text)
{
    return is_present(value) && strcmp(value.text, text) == 0;
}

static inline int64_t integer_or(struct value value, int64_t otherwise)
{
    return is_present(value) ? value.integer : otherwise;
}

static inline bool is_positive(struct value value)
{
    return integer_or(value, 0) > 0;
}
