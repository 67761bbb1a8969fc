/* Scanning of borrowed bytes, which may hold NULs. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "value.h"

struct span {
    const char *at;
    size_t length;
};

struct span span_trim(struct span text);
bool span_equal(struct span left, struct span right);
bool span_contains(struct span text, const char *part);

/* These take a piece off `rest`. */
bool span_take_suffix(struct span *rest, const char *suffix);
/* What stands before `separator`, which is dropped; everything if there is none. */
struct span span_take_until(struct span *rest, char separator);
struct span span_take_word(struct span *rest);
/* As a word, but commas separate too. */
struct span span_take_item(struct span *rest);
bool span_take_line(struct span *rest, struct span *line);
/* The word at `index`, counting from 0; empty if there are fewer. */
struct span span_word(struct span text, size_t index);

/* Each of these reads the whole span, and fails on anything else or on overflow. */
bool span_unsigned(struct span digits, unsigned base, uint64_t *number);
bool span_integer(struct span digits, int64_t *number);
bool span_real(struct span digits, double *number);
/* The first word times `scale`: UNSUPPORTED if there is none, FAILED if it is no number. */
struct value span_number(struct span text, int64_t scale);

/* found[i] becomes the rest of the first line that starts with keys[i], or {NULL, 0}. 32 at most.
 */
void span_find_keys(struct span text, const char *const keys[], size_t count, struct span found[]);
struct span span_find_key(struct span text, const char *key);

/* As much as fits, with a NUL after it. */
void span_copy_into(struct span text, char *array, size_t size);

/* Inline, since nearly every use has a literal to fold. */
static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_after(struct span text, size_t skipped)
{
    if (text.length == 0)
        return text;
    if (skipped > text.length)
        skipped = text.length;
    return (struct span){text.at + skipped, text.length - skipped};
}

static inline bool span_take_prefix(struct span *rest, const char *prefix)
{
    size_t length = 0;
    for (; prefix[length] != '\0'; length++)
        if (length == rest->length || rest->at[length] != prefix[length])
            return false;
    *rest = span_after(*rest, length);
    return true;
}

static inline bool span_starts(struct span text, const char *prefix)
{
    return span_take_prefix(&text, prefix);
}

static inline bool span_is(struct span text, const char *expected)
{
    return span_take_prefix(&text, expected) && text.length == 0;
}
