/* --compare as text: a row for each field and a column for each tool. */
#include "output/escape.h"
#include "output/format.h"
#include "output/grid.h"

enum { WIDEST_TEXT = 17 };

/* Short enough for four tools to stand side by side. */
static void add_value(struct buffer *cells, enum unit unit, struct value value)
{
    const size_t start = cells->length;
    format_pattern(cells, "{}", unit, value);
    const struct span text = span_after(buffer_span(cells), start);
    if (unit == UNIT_TIME && is_present(value)) {
        const struct span clock = span_word(text, 1);
        memmove(cells->bytes + start, clock.at, clock.length);
        cells->length = start + clock.length;
    } else if (text_width(text) > WIDEST_TEXT) {
        cells->length = start + bytes_in_width(text, WIDEST_TEXT - strlen("..."));
        buffer_add(cells, "...");
    }
}

static const struct verdict_row *row_of(const struct tool_result *tool, enum field_id id)
{
    for (size_t i = 0; i < tool->row_count; i++)
        if (tool->rows[i].field == id)
            return &tool->rows[i];
    return NULL;
}

static void add_field(struct grid *grid, const struct comparison *comparison, enum field_id id)
{
    static const char *const marks[] = {" ok", " explained", " moving", " MISMATCH"};
    const struct verdict_row *first = NULL;
    for (size_t i = 0; i < comparison->tool_count && first == NULL; i++)
        first = row_of(&comparison->tools[i], id);
    if (first == NULL)
        return;
    grid_add_cell(grid, fields[id].key);
    add_value(&grid->cells, fields[id].unit,
              is_present(first->after) ? first->after : first->before);
    grid_end_cell(grid);
    for (size_t i = 0; i < comparison->tool_count; i++) {
        const struct verdict_row *const row = row_of(&comparison->tools[i], id);
        if (row != NULL) {
            add_value(&grid->cells, fields[id].unit, row->theirs);
            buffer_add(&grid->cells, marks[row->verdict]);
        }
        if (comparison->tools[i].row_count > 0)
            grid_end_cell(grid);
    }
}

static void print_grid(const struct screen *screen, const struct comparison *comparison)
{
    struct grid grid = {.columns = 2};
    for (size_t i = 0; i < comparison->tool_count; i++)
        grid.columns += comparison->tools[i].row_count > 0;
    if (grid.columns == 2)
        return;
    grid_add_cell(&grid, "FIELD");
    grid_add_cell(&grid, "pstat");
    for (size_t i = 0; i < comparison->tool_count; i++)
        if (comparison->tools[i].row_count > 0)
            grid_add_cell(&grid, comparison->tools[i].name);
    EACH_FIELD (id)
        add_field(&grid, comparison, id);
    grid_print(screen, &grid);
}

static void print_note(const struct screen *screen, const char *tool, const char *subject,
                       const char *note)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s, %s: ", tool, subject);
    escape_text(&line, note);
    buffer_add(screen->out, "  ");
    print_wrapped(screen, buffer_span(&line), 2, 4, SIZE_MAX);
    buffer_add(screen->out, "\n");
    buffer_free(&line);
}

void print_comparison(const struct screen *screen, const struct comparison *comparison)
{
    struct buffer *const out = screen->out;
    buffer_add(out, "\n");
    print_styled(screen, BOLD, "Comparison\n");
    print_grid(screen, comparison);
    buffer_add(out, "\n");
    for (size_t i = 0; i < comparison->tool_count; i++) {
        const struct tool_result *const tool = &comparison->tools[i];
        if (tool->note != NULL)
            print_note(screen, tool->name, tool->status, tool->note);
        for (size_t row = 0; row < tool->row_count; row++)
            if (tool->rows[row].note != NULL)
                print_note(screen, tool->name, fields[tool->rows[row].field].key,
                           tool->rows[row].note);
    }
    for (size_t i = 0; i < comparison->tool_count; i++)
        buffer_printf(out, "  $ %s\n", comparison->tools[i].command);
    buffer_add(out, "\n");
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        buffer_printf(out, "%s%zu %s", verdict > 0 ? ", " : "  ",
                      comparison_count(comparison, verdict), verdict_name(verdict));
    buffer_add(out, "\n");
}
