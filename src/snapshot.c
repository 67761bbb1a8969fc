#include "snapshot.h"

#include <stdlib.h>

#include "units.h"

void snapshot_clear(struct snapshot *snapshot)
{
    arena_free(&snapshot->arena);
    *snapshot = (struct snapshot){.pid = snapshot->pid};
}

struct value snapshot_text(struct snapshot *snapshot, struct span text)
{
    return text_value(arena_copy(&snapshot->arena, text.at, text.length));
}

struct value value_copy(struct arena *arena, enum unit unit, struct value value)
{
    return is_present(value) && unit == UNIT_TEXT
               ? text_value(arena_copy(arena, value.text, strlen(value.text)))
               : value;
}

struct list *snapshot_list(struct snapshot *snapshot, size_t capacity)
{
    return arena_allocate(&snapshot->arena, sizeof(struct list) + capacity * sizeof(char *));
}

void table_append(struct table *table, struct arena *arena, struct value *row)
{
    if (table->count == table->capacity) {
        table->capacity = table->capacity > 0 ? 2 * table->capacity : 4;
        struct value **const rows = arena_allocate(arena, table->capacity * sizeof(void *));
        if (table->count > 0)
            memcpy(rows, table->rows, table->count * sizeof(void *));
        table->rows = rows;
    }
    table->rows[table->count++] = row;
}

struct value *table_add_row(struct snapshot *snapshot, enum table_id table)
{
    struct value *const row =
        arena_allocate(&snapshot->arena, layouts[table].column_count * sizeof *row);
    table_append(&snapshot->tables[table], &snapshot->arena, row);
    return row;
}

void table_drop_vanished(struct table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (is_present(table->rows[i][0]))
            table->rows[kept++] = table->rows[i];
    table->count = kept;
}

struct sort_entry {
    double key;
    size_t place;
    struct value *row;
};

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct sort_entry *const left = left_entry;
    const struct sort_entry *const right = right_entry;
    if (left->key > right->key || left->key < right->key)
        return left->key > right->key ? -1 : 1;
    return left->place < right->place ? -1 : left->place > right->place;
}

void table_sort(struct snapshot *snapshot, enum table_id table, size_t column)
{
    const struct table *const sorted = &snapshot->tables[table];
    const bool real = holds_real(layouts[table].columns[column].unit);
    struct sort_entry *const entries = allocate_zeroed(sorted->count, sizeof *entries);
    for (size_t i = 0; i < sorted->count; i++) {
        const struct value cell = sorted->rows[i][column];
        const double key = !is_present(cell) ? -1 : real ? cell.real : (double)cell.integer;
        entries[i] = (struct sort_entry){key, i, sorted->rows[i]};
    }
    qsort(entries, sorted->count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < sorted->count; i++)
        sorted->rows[i] = entries[i].row;
    free(entries);
}

struct value table_sum(const struct table *table, size_t first_row, size_t column)
{
    struct value sum = integer_value(0);
    bool any_present = false;
    enum state reason = UNREAD;
    for (size_t i = first_row; i < table->count; i++) {
        const struct value cell = table->rows[i][column];
        if (is_present(cell))
            sum = sum_of(sum, cell);
        else if (!is_unreadable(reason))
            reason = cell.state;
        any_present |= is_present(cell);
    }
    return any_present ? sum : absent(reason);
}

struct value *table_add_total(struct snapshot *snapshot, enum table_id table, size_t first_row)
{
    const enum table_id total = table + 1;
    struct value *const sums = table_add_row(snapshot, total);
    for (size_t i = 0; i < layouts[total].column_count; i++) {
        const size_t column = column_named(&layouts[table], layouts[total].columns[i].key);
        if (column < layouts[table].column_count)
            sums[i] = table_sum(&snapshot->tables[table], first_row, column);
    }
    snapshot->tables[total].state = PRESENT;
    return sums;
}
