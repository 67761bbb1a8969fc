#include "output/grid.h"

#include "output/escape.h"
#include "output/sink.h"

void grid_end_cell(struct grid *grid)
{
    const size_t column = grid->cell_count++ % grid->columns;
    if (column + 1 < grid->columns) {
        const size_t width = text_width(span_after(buffer_span(&grid->cells), grid->cell_start));
        if (width > grid->widths[column])
            grid->widths[column] = width;
    }
    buffer_repeat(&grid->cells, '\0', 1);
    grid->cell_start = grid->cells.length;
}

void grid_add_cell(struct grid *grid, const char *text)
{
    buffer_add(&grid->cells, text);
    grid_end_cell(grid);
}

static const char *add_row(struct buffer *out, const struct grid *grid, const char *cell)
{
    size_t gap = 2;
    for (size_t column = 0; column < grid->columns; column++) {
        const struct span text = span_of(cell);
        const size_t padding =
            column + 1 < grid->columns ? grid->widths[column] - text_width(text) : 0;
        gap += grid->right_aligned[column] ? padding : 0;
        if (text.length > 0) {
            buffer_repeat(out, ' ', gap);
            buffer_append(out, text.at, text.length);
            gap = 0;
        }
        gap += 2 + (grid->right_aligned[column] ? 0 : padding);
        cell += text.length + 1;
    }
    return cell;
}

void grid_print(const struct screen *screen, struct grid *grid)
{
    const char *cell = grid->cells.bytes;
    for (size_t row = 0; row < grid->cell_count / grid->columns; row++) {
        cell = add_row(screen->out, grid, cell);
        buffer_add(screen->out, "\n");
        sink_flush_if_full(screen->out);
    }
    buffer_free(&grid->cells);
}
