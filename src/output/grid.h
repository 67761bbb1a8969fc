/* The one printer of aligned columns. The last cell of a row is free text, and is not padded. */
#pragma once

#include "output/output.h"

enum { MOST_GRID_COLUMNS = 24 };

struct grid {
    size_t columns;
    bool right_aligned[MOST_GRID_COLUMNS];
    size_t widths[MOST_GRID_COLUMNS];
    /* Escaped cells, each ended by a NUL. The caller appends here. */
    struct buffer cells;
    size_t cell_start, cell_count;
};

void grid_end_cell(struct grid *grid);
void grid_add_cell(struct grid *grid, const char *text);
/* Frees the grid. */
void grid_print(const struct screen *screen, struct grid *grid);
