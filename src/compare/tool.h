/* A tool to compare with: how to run it, and what its output claims. A tool is one file. */
#pragma once

#include "snapshot.h"

/* What a tool printed for one field. */
struct claim {
    enum field_id field;
    struct value theirs;
    /* For a number: the values that would print the same, in the unit that the field is held in. */
    double low, high;
    /* For text: the tool cut it short. */
    bool is_prefix;
    /* For text: the tool prints the same for this other value, for this reason. */
    const char *also_means, *why_also;
    /* The tool counts this much more than the field does, for this reason. */
    int64_t excess;
    const char *why_excess;
    /* Owns its text. */
    struct arena *arena;
};

enum { MOST_CLAIMS = 32, MOST_COMMANDS = 3 };

struct claims {
    struct arena *arena;
    int32_t pid;
    struct claim items[MOST_CLAIMS];
    size_t count;
};

/* Takes a cell off the front of a row. A cell with nothing to claim leaves `theirs` UNREAD. */
typedef bool cell_reader(struct span *row, struct claim *claim);

struct column {
    /* `keyword` is what -o calls it, if the command asks for columns that way. */
    const char *keyword, *header;
    enum field_id field;
    cell_reader *read;
};

struct command {
    /* Words, in which {} is the PID. A word -o{} becomes "-o KEYWORD=" for each column. */
    const char *arguments;
    /* Ended by a column with no reader. */
    const struct column *columns;
    bool (*parse)(const struct command *command, struct span output, struct claims *claims);
};

struct tool {
    const char *name;
    enum system system;
    int deadline_seconds;
    /* Each is tried if the one before it is refused, as by another make of the tool. */
    struct command commands[MOST_COMMANDS];
};

#define TOOL(id) extern const struct tool id;
#include "compare/tools.def"
#undef TOOL

/* Parsers. One row with the columns in order; or a header, and below it the row of the PID. */
bool parse_bare_row(const struct command *command, struct span output, struct claims *claims);
bool parse_table(const struct command *command, struct span output, struct claims *claims);

struct claim *find_claim(struct claims *claims, enum field_id field);
void drop_claim(struct claims *claims, enum field_id field);
/* Reads `cell` and adds what it claims. */
bool add_claim(struct claims *claims, enum field_id field, cell_reader *read, struct span *cell);

/* For cell readers: the tool printed `printed`, which stands for `below` less to `above` more. */
bool claim_interval(struct claim *claim, double printed, double below, double above);
/* Claims a clock that was rounded down, from a source that may be off by `grain` either way. */
bool claim_clock(struct claim *claim, struct span text, double grain);
/* The second word of the pair whose first is `word`, or UNREAD. */
struct value meaning_of(struct span word, const char *const pairs[][2], size_t count);
/* [[DAYS-]HOURS:]MINUTES:SECONDS[.FRACTION], as nanoseconds; `step` is its last digit's worth. */
bool parse_clock(struct span text, double *nanoseconds, double *step);
/* A number and an optional letter for a power of 1024; `step` is its last digit's worth. */
bool parse_size(struct span text, double plain_unit, double *bytes, double *step);

cell_reader read_integer, read_uid, read_kib, read_name, read_user_name, read_state_letter,
    read_elapsed, read_start_time, read_rounded_percent;
