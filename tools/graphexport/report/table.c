#include "report/table.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define GUTTER "  "

enum {
    MIN_TEXT_COLUMNS = 16,
    MAX_TEXT_COLUMNS = 200
};

struct table_column {
    const char *heading;
    enum column_kind kind;
    size_t width; /* 0 if it is left out */
};

void table_column(struct table *table, const char *heading, enum column_kind kind)
{
    table->columns = memory_grow(table->columns, table->column_count, &table->column_capacity,
                                 sizeof *table->columns);
    table->columns[table->column_count++] =
        (struct table_column){.heading = arena_text(&table->arena, heading), .kind = kind};
}

void table_cell(struct table *table, const char *text)
{
    table->cells =
        memory_grow(table->cells, table->cell_count, &table->cell_capacity, sizeof *table->cells);
    table->cells[table->cell_count++] = text ? arena_text(&table->arena, text) : "";
}

void table_cell_format(struct table *table, const char *format, ...)
{
    char text[512];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    table_cell(table, text);
}

static void column_widen(struct table_column *column, const char *text)
{
    size_t width = text_columns(text);
    if (column->kind != COLUMN_FIGURE && width > MAX_TEXT_COLUMNS)
        width = MAX_TEXT_COLUMNS;
    if (width > column->width)
        column->width = width;
}

/* NULL if no column has room to give. */
static struct table_column *widest_text_column(const struct table *table)
{
    struct table_column *widest = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        if (column->kind != COLUMN_FIGURE &&
            column->width > (widest ? widest->width : MIN_TEXT_COLUMNS))
            widest = column;
    }
    return widest;
}

static void widths_fit(struct table *table, size_t max_columns)
{
    size_t total = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        for (size_t cell = i; cell < table->cell_count; cell += table->column_count)
            column_widen(column, table->cells[cell]);
        if (column->width == 0)
            continue;
        column_widen(column, column->heading);
        total += strlen(GUTTER) + column->width;
    }
    for (struct table_column *widest; total > max_columns && (widest = widest_text_column(table));
         total--)
        widest->width--;
}

/* Returns the columns used. */
static size_t text_cell_write(FILE *out, const struct table_column *column, const char *text)
{
    if (column->kind != COLUMN_PATH || text_columns(text) <= column->width || !strchr(text, '/'))
        return text_write_clipped(out, text, TEXT_TERMINAL, column->width);
    const char *tail = strrchr(text, '/');
    for (const char *slash = tail; slash-- > text;) {
        if (*slash == '/' && text_columns(slash) >= column->width)
            break;
        tail = *slash == '/' ? slash : tail;
    }
    fputs("…", out);
    return 1 + text_write_clipped(out, tail, TEXT_TERMINAL, column->width - 1);
}

/* `cells` is NULL for the headings. Spaces are written only when text follows them. */
static void row_write(FILE *out, const struct table *table, const char *const *cells)
{
    size_t spaces = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        const char *text = cells ? cells[i] : column->heading;
        if (column->width == 0)
            continue;
        size_t after = column->width;
        spaces += strlen(GUTTER);
        if (column->kind == COLUMN_FIGURE) {
            after = text_columns(text);
            spaces += column->width - after;
        }
        if (*text) {
            fprintf(out, "%*s", (int)spaces, "");
            spaces = 0;
            after -= text_cell_write(out, column, text);
        }
        spaces += after;
    }
}

void table_finish(struct table *table, const struct output *output, size_t max_columns)
{
    widths_fit(table, max_columns);
    if (table->cell_count > 0) {
        fputs(output_style(output, STYLE_DIM), output->file);
        row_write(output->file, table, NULL);
        fprintf(output->file, "%s\n", output_style(output, STYLE_PLAIN));
    }
    for (size_t i = 0; i < table->cell_count; i += table->column_count) {
        row_write(output->file, table, &table->cells[i]);
        fputc('\n', output->file);
    }
    free(table->columns);
    free(table->cells);
    arena_free(&table->arena);
    *table = (struct table){0};
}
