/* A table's rows as cells in columns. Rows need not all have the same fields. */
#ifndef GRAPHEXPORT_REPORT_GRID_H
#define GRAPHEXPORT_REPORT_GRID_H

#include "report/document.h"

enum {
    GRID_MAX_COLUMNS = 80
};

enum cell_naming {
    CELLS_BY_LABEL,
    CELLS_BY_KEY, /* `before` in the object `gpu_ns` is gpu_ns_before; in a list, its label serves
                   */
};

struct cell {
    const char *column;
    const struct field *field;
};

/* The row's fields that have such a name, with those of its sections and lists. Returns how many.
 */
size_t row_cells(const struct section *row, enum cell_naming naming,
                 struct cell cells[static GRID_MAX_COLUMNS]);

/* Set `naming`, and zero the rest. */
struct grid {
    enum cell_naming naming;
    const char *columns[GRID_MAX_COLUMNS];
    size_t column_count;
};

/* Adds the columns of the table's rows, and of their children, in the order that the rows give. */
void grid_add_columns(struct grid *grid, const struct section *table);

/* The row's field in each column; NULL where it has none. */
void grid_fields(const struct grid *grid, const struct section *row,
                 const struct field *fields[static GRID_MAX_COLUMNS]);

/* The table of the row's children in a tree; NULL if it has none. */
const struct section *row_children(const struct section *row);

#endif
