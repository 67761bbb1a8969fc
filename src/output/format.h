/* Values as text. */
#pragma once

#include "buffer.h"
#include "fields/field.h"

/* For people: 1.7 GiB, 258.786 s. Text and lists are escaped. The value must be present. */
void format_value(struct buffer *out, enum unit unit, struct value value);
/* For scripts: base units, `unlimited`, or `-`. Text and lists are escaped. */
void format_bare(struct buffer *out, enum unit unit, struct value value);
/* Always 0.006 s, never 6.082 ms: for a column, which is read by the place of the digits. */
void format_seconds(struct buffer *out, int64_t nanoseconds);
/* 3h 12m */
void format_duration(struct buffer *out, int64_t nanoseconds);
/* RFC 3339, in UTC, to the microsecond. */
void format_timestamp(struct buffer *out, int64_t nanoseconds);
/* `pattern` with the value, for people, in place of {}. */
void format_pattern(struct buffer *out, const char *pattern, enum unit unit, struct value value);
/* Whether a field marked IF_SET has anything to say. */
bool is_set(enum unit unit, struct value value);
