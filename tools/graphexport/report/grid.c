#include "report/grid.h"

#include <assert.h>
#include <string.h>

static size_t cells_append(const struct section *section, enum cell_naming naming,
                           const char *prefix, struct cell *cells, size_t count)
{
    bool by_label = naming == CELLS_BY_LABEL || section->element.kind == ELEMENT_LIST;
    for (const struct element *member = section->first; member; member = member->next) {
        const char *name = by_label ? member->label : member->key;
        const struct field *field = element_field(member);
        if (name && prefix && naming == CELLS_BY_KEY)
            name = document_format(section, "%s_%s", prefix, name);
        if (name && member->kind == ELEMENT_FIELD && field->type != TYPE_NULL) {
            assert(count < GRID_MAX_COLUMNS);
            cells[count++] = (struct cell){name, field};
        } else if (!field && member->kind != ELEMENT_TABLE &&
                   section->element.kind != ELEMENT_LIST) {
            count =
                cells_append(element_section(member), naming, name ? name : prefix, cells, count);
        }
    }
    return count;
}

size_t row_cells(const struct section *row, enum cell_naming naming,
                 struct cell cells[static GRID_MAX_COLUMNS])
{
    return cells_append(row, naming, NULL, cells, 0);
}

/* Searches from `start` round, as a row's next cell is mostly in the next column. Returns the count
 * if there is no such column. */
static size_t column_find(const struct grid *grid, const char *name, size_t start)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        size_t column = (start + i) % grid->column_count;
        if (grid->columns[column] == name || strcmp(grid->columns[column], name) == 0)
            return column;
    }
    return grid->column_count;
}

void grid_add_columns(struct grid *grid, const struct section *table)
{
    struct cell cells[GRID_MAX_COLUMNS];
    const struct element *first =
        table->first || !table->sample_row ? table->first : &table->sample_row->element;
    for (const struct element *row = first; row; row = row->next) {
        size_t count = row_cells(element_section(row), grid->naming, cells);
        for (size_t i = 0, next = 0; i < count; i++, next++) {
            size_t column = column_find(grid, cells[i].column, next);
            if (column < grid->column_count) {
                next = column;
                continue;
            }
            assert(grid->column_count < GRID_MAX_COLUMNS);
            memmove(&grid->columns[next + 1], &grid->columns[next],
                    (grid->column_count++ - next) * sizeof *grid->columns);
            grid->columns[next] = cells[i].column;
        }
        if (row_children(element_section(row)))
            grid_add_columns(grid, row_children(element_section(row)));
    }
}

void grid_fields(const struct grid *grid, const struct section *row,
                 const struct field *fields[static GRID_MAX_COLUMNS])
{
    struct cell cells[GRID_MAX_COLUMNS];
    size_t count = row_cells(row, grid->naming, cells);
    memset(fields, 0, grid->column_count * sizeof *fields);
    for (size_t i = 0, column = 0; i < count; i++, column++) {
        column = column_find(grid, cells[i].column, column);
        fields[column] = cells[i].field;
    }
}

const struct section *row_children(const struct section *row)
{
    const struct section *last = row->last ? element_section(row->last) : NULL;
    return last && last->options.is_subtree ? last : NULL;
}
