/* Standard output. Everything is gathered in a buffer and written in large pieces. */
#pragma once

#include "buffer.h"

/* For the main thread alone. */
struct buffer *sink_buffer(void);
/* Writes and empties that buffer. A failed write ends the program with exit 1. */
void sink_flush(void);
/* The same, if `out` is that buffer and has grown large. */
void sink_flush_if_full(const struct buffer *out);
/* The width of the terminal; 80 if it is none, or narrower. */
size_t sink_columns(void);
