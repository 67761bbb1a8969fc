/* The line in /proc/PID/stat. */
#pragma once

#include "span.h"

/* Numbered as in proc(5). */
enum stat_field {
    STAT_PID = 1,
    STAT_STATE = 3,
    STAT_PPID,
    STAT_PGID,
    STAT_SID,
    STAT_TTY,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS,
    STAT_CHILD_USER_TICKS,
    STAT_CHILD_SYSTEM_TICKS,
    STAT_PRIORITY,
    STAT_NICE,
    STAT_THREADS,
    STAT_START_TICKS = 22,
    STAT_VIRTUAL_BYTES,
    STAT_CODE_START = 26,
    STAT_CODE_END,
    STAT_STACK_START,
    STAT_EXIT_SIGNAL = 38,
    STAT_POLICY = 41,
    STAT_ARGS_START = 48,
    STAT_ARGS_END,
    STAT_WAIT_STATUS = 52,
    STAT_FIELDS
};

struct stat_line {
    char name[64];
    char state;
    /* How many fields this kernel prints. Those past them are 0. */
    size_t count;
    int64_t numbers[STAT_FIELDS];
};

bool parse_stat_line(struct span text, struct stat_line *line);
enum state read_stat_line(int dir, const char *name, struct stat_line *line);
struct value stat_number(const struct stat_line *line, enum stat_field field);
struct value stat_time(const struct stat_line *line, enum stat_field field);
struct value stat_cpu_time(const struct stat_line *line);
const char *state_word(char letter);
bool letter_is_dead(char letter);
