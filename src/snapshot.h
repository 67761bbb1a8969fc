/* One reading of one process: every value and table row, and the memory that holds them. */
#pragma once

#include "fields/field.h"
#include "memory.h"

#define STATE_RUNNING "running"
#define STATE_UNINTERRUPTIBLE "uninterruptible"
#define STATE_SLEEPING "sleeping"
#define STATE_STOPPED "stopped"
#define STATE_ZOMBIE "zombie"

/* A row is an array of its layout's columns. A cell left UNREAD does not apply to the row. */
struct table {
    enum state state;
    size_t count, capacity;
    struct value **rows;
};

struct snapshot {
    int32_t pid;
    /* Why the process cannot be reported, or NULL. */
    const char *failure;
    bool is_gone;
    int64_t taken_at;
    struct arena arena;
    /* Text that names its groups. The sources of a group need nothing else. */
    struct value groups;
    struct value values[FIELD_COUNT];
    struct table tables[TABLE_COUNT];
};

/* Frees what was read, and leaves a snapshot of the same PID with nothing in it. */
void snapshot_clear(struct snapshot *snapshot);
struct value snapshot_text(struct snapshot *snapshot, struct span text);
/* The same value, with its text, if it has any, in `arena`. Not for lists. */
struct value value_copy(struct arena *arena, enum unit unit, struct value value);
struct list *snapshot_list(struct snapshot *snapshot, size_t capacity);

struct value *table_add_row(struct snapshot *snapshot, enum table_id table);
void table_append(struct table *table, struct arena *arena, struct value *row);
/* Drops the rows whose first cell is absent. */
void table_drop_vanished(struct table *table);
/* Largest first, by a numeric column; ties keep their order. */
void table_sort(struct snapshot *snapshot, enum table_id table, size_t column);
/* The sum over the rows that have a value; if none has, the reason that one gives. */
struct value table_sum(const struct table *table, size_t first_row, size_t column);
/* Adds the row of the total that follows `table`, with the sums from `first_row` on. */
struct value *table_add_total(struct snapshot *snapshot, enum table_id table, size_t first_row);

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is declared here */
#define EACH_ROW(row, table) \
    for (struct value *const *row##_at = (table)->rows, *row; \
         (table)->count > 0 && row##_at < (table)->rows + (table)->count && (row = *row##_at); \
         row##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
