/* --compare: read, run the system's tools side by side, read again, and judge. */
#pragma once

#include "snapshot.h"

enum verdict { MATCH, EXPLAINED, MOVING, MISMATCH, VERDICTS };
enum { MOST_TOOLS = 8 };

struct verdict_row {
    enum field_id field;
    struct value before, after, theirs;
    enum verdict verdict;
    const char *note;
};

struct tool_result {
    const char *name, *command;
    /* ok, missing, refused, timeout, unparsable or gone; `note` says more, or is NULL. */
    const char *status, *note;
    struct verdict_row *rows;
    size_t row_count;
};

struct comparison {
    struct arena arena;
    struct tool_result tools[MOST_TOOLS];
    size_t tool_count;
};

struct options;

/* The bit of this system's tool with that name, or 0; the bits of all of them for NULL. */
uint64_t tools_named(const struct span *name);
const char *tool_names(struct arena *arena);

void compare(struct comparison *comparison, const struct snapshot *subject,
             const struct options *options);
/* The number of rows with the verdict; of all rows for VERDICTS. */
size_t comparison_count(const struct comparison *comparison, enum verdict verdict);
const char *verdict_name(enum verdict verdict);
