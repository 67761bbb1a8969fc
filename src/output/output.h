/* The ways to print a report. None of them reads the process. */
#pragma once

#include "buffer.h"
#include "options.h"
#include "report.h"

#define SCHEMA_VERSION 1

struct screen {
    struct buffer *out;
    size_t columns;
    bool color;
};

#define BOLD "\033[1m"
#define ALARM "\033[1;31m"

/* As JSON, bare values or text, by the options. */
void print_report(const struct screen *screen, const struct options *options,
                  const struct report *report);
/* Prints each into its own text, side by side; past a bound on memory, the rest stay empty. */
void print_ahead(const struct screen *screen, const struct options *options,
                 const struct report *reports, size_t count, struct buffer *texts);
void print_text(const struct screen *screen, const struct options *options,
                const struct report *report);
/* The line of -o. */
void print_bare(const struct screen *screen, const struct options *options,
                const struct report *report);
void print_json(struct buffer *out, const struct options *options, const struct report *report);
void print_schema(struct buffer *out);
void print_field_list(struct buffer *out);

/* For the text outputs among themselves. */
void print_styled(const struct screen *screen, const char *style, const char *text);
/* Breaks escaped text at spaces. It starts at `column`, and further lines at `indent`. */
void print_wrapped(const struct screen *screen, struct span text, size_t column, size_t indent,
                   size_t most_lines);
void print_fields(const struct screen *screen, const struct options *options,
                  const struct report *report);
void print_tables(const struct screen *screen, const struct options *options,
                  const struct report *report);
void print_comparison(const struct screen *screen, const struct comparison *comparison);
void print_reason(struct buffer *out, enum state reason);
