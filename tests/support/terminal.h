/* What may be sent to a terminal. Shares no code with the escaping that it checks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the text is UTF-8 and has no C0, C1 or direction controls, but for those in `allowed`. */
bool is_harmless(const char *text, size_t length, const char *allowed);
