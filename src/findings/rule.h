/* What a rule sees, and how it speaks. The man page gives every threshold. */
#pragma once

#include "buffer.h"
#include "index.h"
#include "report.h"

struct inquiry {
    const struct value *values;
    /* NULL with a single reading. */
    const struct value *changes;
    const struct report *report;
    const char *procfs;
    /* A reading a moment after `now`, once a rule has asked for it. */
    const struct snapshot *second_look;
    bool wants_second_look;
    /* Rows of the earlier reading and of the second look, by table and id. */
    struct index other_rows;
    bool indexed[TABLE_COUNT];
    struct buffer message, next;
};

typedef bool rule_check(struct inquiry *inquiry);

enum { MOST_RULE_FIELDS = 4, MOST_NAMED = 3 };

struct rule {
    const char *id;
    /* It is silent unless all of these were read. */
    enum field_id inputs[MOST_RULE_FIELDS];
    /* Used where they were read. */
    enum field_id extras[MOST_RULE_FIELDS];
    bool needs_change;
    /* Writes the message, and returns whether it fires. */
    rule_check *check;
};

rule_check check_stopped, check_frozen, check_zombie, check_zombie_children,
    check_main_thread_exited, check_uninterruptible, check_exe_replaced;
rule_check check_busy_thread, check_cpu_starved, check_cpu_throttled;
rule_check check_memory_growing, check_memory_near_limit, check_swapping;
rule_check check_fds_near_limit, check_deleted_files, check_blocked_on_pipe, check_listen_backlog;

const struct table *table_of(const struct inquiry *inquiry, enum table_id id);
/* The row with the same id in the earlier reading, or NULL. */
const struct value *earlier_row(struct inquiry *inquiry, enum table_id id, const struct value *row);
/* Whether another reading has the row too, with the same values in these two columns. */
bool persists(struct inquiry *inquiry, enum table_id id, const struct value *row, size_t column,
              size_t other_column);
/* Whether the thread has kept its state and used no CPU. */
bool is_held(struct inquiry *inquiry, const struct value *thread);
/* A field's change over one second; 0 if it is not known. */
double rate_of(const struct inquiry *inquiry, enum field_id id);

/* Adds `pattern` to the message, with the value in place of {}; nothing if the value is absent. */
void say(struct inquiry *inquiry, const char *pattern, enum unit unit, struct value value);
void say_field(struct inquiry *inquiry, const char *pattern, enum field_id id);
void say_words(struct inquiry *inquiry, const char *words);
/* "name [id]" */
void say_who(struct inquiry *inquiry, struct value name, struct value id);
void say_thread(struct inquiry *inquiry, const struct value *thread);
/* Starts the next item of a list after `count` others; false if there are enough already. */
bool say_item(struct inquiry *inquiry, size_t count);
/* Ends a list of `count` items and the sentence. */
void say_rest(struct inquiry *inquiry, size_t count);

/* These set the next command, and return true. It holds no text from the process. */
bool suggest_pstat(struct inquiry *inquiry, const char *options);
bool suggest_pstat_on(struct inquiry *inquiry, const char *options, struct value pid);
bool suggest_tool(struct inquiry *inquiry, const char *pattern);
