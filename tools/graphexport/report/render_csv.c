#include "base/row.h"
#include "report/grid.h"
#include "report/renderers.h"

#include <stdlib.h>
#include <string.h>

/* The tables that are marked for CSV, one after another under one header. */
struct csv {
    const struct section **tables;
    size_t table_count, table_capacity;
    bool has_table_column; /* their keys differ, so each row starts with its table's */
    struct grid grid;
};

static void tables_find(struct csv *csv, const struct section *section)
{
    if (section->options.is_csv) {
        APPEND(csv->tables, csv->table_count, csv->table_capacity) = section;
        csv->has_table_column |= strcmp(section->element.key, csv->tables[0]->element.key) != 0;
        grid_add_columns(&csv->grid, section);
        return;
    }
    for (const struct element *member = section->first; member; member = member->next)
        if (element_section(member))
            tables_find(csv, element_section(member));
}

static void line_write(const struct csv *csv, struct row *line, const char *table_key,
                       const struct field *const *fields)
{
    if (csv->has_table_column)
        row_text(line, "table", table_key);
    for (size_t i = 0; i < csv->grid.column_count; i++) {
        const struct field *field = fields[i];
        const char *name = csv->grid.columns[i];
        if (!field || field->type == TYPE_NAME || field->type == TYPE_PATH)
            row_text(line, name, field ? field->text : NULL);
        else if (field->is_real)
            row_real(line, name, field->real);
        else
            row_integer(line, name, field->integer);
    }
    row_end(line);
}

static void rows_write(const struct csv *csv, struct row *line, const char *table_key,
                       const struct section *table)
{
    const struct field *fields[GRID_MAX_COLUMNS];
    for (const struct element *row = table ? table->first : NULL; row; row = row->next) {
        grid_fields(&csv->grid, element_section(row), fields);
        line_write(csv, line, table_key, fields);
        rows_write(csv, line, table_key, row_children(element_section(row)));
    }
}

void render_csv(FILE *out, const struct document *document)
{
    struct csv csv = {.grid.naming = CELLS_BY_KEY};
    tables_find(&csv, &document->root);
    if (csv.grid.column_count == 0)
        message_print("note: the report has no rows, so its CSV is empty");
    else
        line_write(&csv, &(struct row){.out = out, .syntax = ROW_CSV_HEADER}, NULL,
                   (const struct field *[GRID_MAX_COLUMNS]){NULL});
    for (size_t i = 0; i < csv.table_count; i++)
        rows_write(&csv, &(struct row){.out = out, .syntax = ROW_CSV}, csv.tables[i]->element.key,
                   csv.tables[i]);
    free(csv.tables);
}
