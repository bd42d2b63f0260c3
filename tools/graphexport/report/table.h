/* Aligned columns for a terminal. Cells are escaped when they are written. */
#ifndef GRAPHEXPORT_REPORT_TABLE_H
#define GRAPHEXPORT_REPORT_TABLE_H

#include "base/memory.h"
#include "base/output.h"

enum column_kind {
    COLUMN_FIGURE, /* aligned on the right, and never cut */
    COLUMN_NAME,   /* loses its end if the table is too wide */
    COLUMN_PATH,   /* loses its outer scopes */
};

/* Starts zeroed. Add all columns, then cells, row by row. */
struct table {
    struct table_column *columns;
    const char **cells;
    size_t column_count, column_capacity, cell_count, cell_capacity;
    struct arena arena;
};

/* A column whose cells are all empty is left out. */
void table_column(struct table *table, const char *heading, enum column_kind kind);

/* Both copy the text. NULL is an empty cell. */
void table_cell(struct table *table, const char *text);
void table_cell_format(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes it indented, within `max_columns` if the figures allow, and frees it. */
void table_finish(struct table *table, const struct output *output, size_t max_columns);

#endif
