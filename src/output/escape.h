/* Text from a process is hostile. All of it passes through here on its way out. */
#pragma once

#include "buffer.h"

/*
 * Appends `text` with backslash escapes for the backslash, controls, invisible and direction-
 * changing characters, and bytes that are not UTF-8.
 */
void escape_text(struct buffer *out, const char *text);
/* The width, in terminal columns, of text that escape_text has written. */
size_t text_width(struct span text);
/* How many bytes from the start of such text fit in `width` columns. */
size_t bytes_in_width(struct span text, size_t width);

/* `text` itself if it is UTF-8; or else a copy in `scratch` with U+FFFD for each bad byte. */
const char *valid_utf8(const char *text, struct buffer *scratch);
/* One word for a POSIX shell. */
void quote_for_shell(struct buffer *out, const char *word);
/* "pstat: ...", escaped, as one line on standard error. */
void complain(const char *format, ...) PRINTF_LIKE(1);
