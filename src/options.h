/* The command line. */
#pragma once

#include "buffer.h"
#include "family.h"
#include "fields/field.h"

enum { EXIT_UNREPORTED = 1, EXIT_USAGE = 2, EXIT_MISMATCH = 3 };

enum action { ACTION_REPORT, ACTION_HELP, ACTION_VERSION, ACTION_LIST_FIELDS, ACTION_SCHEMA };
enum color { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

struct output_column {
    enum field_id field;
    /* The difference between two readings; with NO_FIELD, the time between them. */
    bool of_change;
};

struct options {
    enum action action;
    struct arena arena;
    int32_t *pids;
    size_t pid_count;
    bool json, all;
    /* From -o, in its order. */
    struct output_column *columns;
    size_t column_count;
    bool shown[FIELD_COUNT];
    bool tables[TABLE_COUNT];
    enum family_kind family;
    /* A bit for each tool to compare with. */
    uint64_t tools;
    int64_t interval, timeout;
    const char *since, *procfs;
    enum color color;
};

/* On a usage error, says so in one line and returns false. */
bool options_parse(struct options *options, int argc, char **argv);
void print_help(struct buffer *out);

static inline bool wants_change(const struct options *options)
{
    return options->interval > 0 || options->since != NULL;
}
