/* Standard output. Everything is gathered in a buffer and written in large pieces. */
#pragma once

#include "buffer.h"

/* Writes and empties the buffer. A failed write ends the program with exit 1. */
void sink_flush(struct buffer *out);
/* The same, once the buffer is large. */
void sink_flush_if_full(struct buffer *out);
/* The width of the terminal; 80 if it is none, or narrower. */
size_t sink_columns(void);
