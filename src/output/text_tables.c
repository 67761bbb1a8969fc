/* The tables as text. Their columns follow from the declarations. */
#include "output/format.h"
#include "output/grid.h"

#define DEEPEST_INDENT 32

struct view {
    enum table_id id;
    const struct table *table;
    size_t aligned[MOST_GRID_COLUMNS];
    struct grid grid;
    /* For the tree: the target's row once it is passed, and whether a row descends from it. */
    const struct value *target;
    bool beside_target;
};

static bool is_telling(const struct field *column, struct value cell)
{
    if (is_unreadable(cell.state))
        return true;
    return (column->flags & IF_SET) || column->unit == UNIT_BOOLEAN ? is_set(column->unit, cell)
                                                                    : is_present(cell);
}

/* A column with nothing in any row is left out. */
static void start_view(struct view *view)
{
    const struct table_layout *const layout = &layouts[view->id];
    const char *free_label = "";
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct field *const column = &layout->columns[i];
        bool used = false;
        for (size_t row = 0; row < view->table->count && !used; row++)
            used = is_telling(column, view->table->rows[row][i]);
        if (column->label != NULL && column->aside != NULL && (used || view->id != TABLE_THREADS))
            free_label = column->label;
        if (column->label == NULL || column->aside != NULL || !used)
            continue;
        view->grid.right_aligned[view->grid.columns] = column->unit != UNIT_TEXT;
        view->aligned[view->grid.columns++] = i;
    }
    view->grid.columns++;
    for (size_t i = 0; i + 1 < view->grid.columns; i++)
        grid_add_cell(&view->grid, layout->columns[view->aligned[i]].label);
    grid_add_cell(&view->grid, free_label);
}

static void add_cell(struct grid *grid, const struct field *column, struct value cell)
{
    if (is_present(cell) && column->unit == UNIT_SECONDS)
        format_seconds(&grid->cells, cell.integer);
    else if (is_present(cell) || is_unreadable(cell.state))
        format_pattern(&grid->cells, "{}", column->unit, cell);
    else
        buffer_add(&grid->cells, "-");
    grid_end_cell(grid);
}

/* Returns whether the row is a member of the session or group whose parent is not above it. */
static bool indent_member(struct view *view, const struct value *row)
{
    const int64_t depth = row[TREE_DEPTH].integer;
    if (depth == 0)
        view->target = row;
    if (depth == 1 && view->target != NULL)
        view->beside_target =
            is_present(row[TREE_PPID]) && row[TREE_PPID].integer != view->target[TREE_PID].integer;
    /* In doubles, since the depths of a saved snapshot can be any number. */
    const double levels =
        (double)depth - (double)view->table->rows[0][TREE_DEPTH].integer - view->beside_target;
    buffer_repeat(&view->grid.cells, ' ',
                  2 * (size_t)(levels < 0                ? 0
                               : levels < DEEPEST_INDENT ? levels
                                                         : DEEPEST_INDENT));
    return depth == 1 && view->beside_target;
}

static void add_row(struct view *view, const struct value *row)
{
    const struct table_layout *const layout = &layouts[view->id];
    struct buffer *const cells = &view->grid.cells;
    for (size_t i = 0; i + 1 < view->grid.columns; i++)
        add_cell(&view->grid, &layout->columns[view->aligned[i]], row[view->aligned[i]]);

    const bool in_tree = view->id == TABLE_TREE && is_present(row[TREE_DEPTH]);
    const bool is_stray = in_tree && indent_member(view, row);
    const size_t start = cells->length;
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct field *const column = &layout->columns[i];
        if (column->aside == NULL || !is_telling(column, row[i]))
            continue;
        buffer_append(cells, " ", cells->length > start);
        if (is_present(row[i]))
            format_pattern(cells, column->aside, column->unit, row[i]);
        else
            buffer_printf(cells, "(%s: %s)", column->key, reason_name(row[i].state));
    }
    if (is_stray)
        format_pattern(cells, "  (child of {})", UNIT_NUMBER, row[TREE_PPID]);
    buffer_add(cells, in_tree && row[TREE_DEPTH].integer == 0 ? "  <- this one" : "");
    grid_end_cell(&view->grid);
}

static void add_total(struct view *view, const struct value *total)
{
    const struct table_layout *const layout = &layouts[view->id + 1];
    for (size_t i = 0; i + 1 < view->grid.columns; i++) {
        const size_t column = column_named(layout, layouts[view->id].columns[view->aligned[i]].key);
        if (column < layout->column_count)
            add_cell(&view->grid, &layout->columns[column], total[column]);
        else
            grid_add_cell(&view->grid, "");
    }
    grid_add_cell(&view->grid, view->id == TABLE_TREE ? "total, without ancestors" : "total");
}

static void print_rows(const struct screen *screen, enum table_id id, const struct table *table,
                       const struct value *total)
{
    struct view view = {.id = id, .table = table};
    start_view(&view);
    EACH_ROW (row, table)
        add_row(&view, row);
    if (total != NULL)
        add_total(&view, total);
    grid_print(screen, &view.grid);

    const struct value note =
        total != NULL ? total[column_named(&layouts[id + 1], "note")] : absent(NONE);
    if (is_present(note)) {
        buffer_add(screen->out, "  ");
        print_wrapped(screen, span_of(note.text), 2, 2, SIZE_MAX);
        buffer_add(screen->out, "\n");
    }
}

static void print_title(const struct screen *screen, enum table_id id, const char *suffix)
{
    buffer_add(screen->out, "\n");
    print_styled(screen, BOLD, layouts[id].title);
    print_styled(screen, BOLD, suffix);
    buffer_add(screen->out, "\n");
}

static void print_table(const struct screen *screen, enum table_id id, const struct report *report)
{
    const struct table *const table = &report->now->tables[id];
    print_title(screen, id, "");
    if (table->count > 0) {
        const struct table *const total = &report->now->tables[id + 1];
        print_rows(screen, id, table,
                   layouts[id + 1].is_total && total->count > 0 ? total->rows[0] : NULL);
    } else if (table->state == PRESENT || table->state == NONE) {
        buffer_add(screen->out, "  none\n");
    } else {
        buffer_add(screen->out, "  ");
        print_reason(screen->out, table->state);
        buffer_add(screen->out, "\n");
    }
    if (report->change != NULL && report->change->added[id].count > 0) {
        print_title(screen, id, " added");
        print_rows(screen, id, &report->change->added[id], NULL);
    }
    if (report->change != NULL && report->change->removed[id].count > 0) {
        print_title(screen, id, " removed");
        print_rows(screen, id, &report->change->removed[id], NULL);
    }
}

void print_tables(const struct screen *screen, const struct options *options,
                  const struct report *report)
{
    EACH_TABLE (id)
        if (options->tables[id] && layouts[id].title != NULL)
            print_table(screen, id, report);
}
