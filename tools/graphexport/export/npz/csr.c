#include "export/exports.h"
#include "export/npz/npz.h"
#include "report/caveats.h"

#include <string.h>

#define NO_ROW (-1)

/* A square matrix in compressed sparse rows, with a row for each shown node. */
struct matrix {
    const struct node **nodes;
    int64_t *rows; /* by node index; NO_ROW if it is not shown */
    int64_t *offsets, *targets, *weights;
    size_t row_count, entry_count;
    struct arena arena;
};

static void rows_assign(struct matrix *matrix, const struct trace *trace,
                        const struct selection *selection)
{
    matrix->nodes = arena_array(&matrix->arena, trace->node_count, sizeof(const struct node *));
    matrix->rows = arena_array(&matrix->arena, trace->node_count, sizeof *matrix->rows);
    for (size_t i = 0; i < trace->node_count; i++) {
        matrix->rows[i] = NO_ROW;
        if (selection_shows(selection, &trace->nodes[i])) {
            matrix->rows[i] = (int64_t)matrix->row_count;
            matrix->nodes[matrix->row_count++] = &trace->nodes[i];
        }
    }
}

/* A row's targets come in rising order, so edges of two kinds to one target are neighbours. */
static void entry_add(struct matrix *matrix, size_t row, const struct node *target, int64_t weight)
{
    int64_t column = matrix->rows[target->index];
    if (column == NO_ROW)
        return;
    size_t count = matrix->entry_count;
    if ((int64_t)count == matrix->offsets[row] || matrix->targets[count - 1] != column)
        matrix->targets[matrix->entry_count++] = column;
    int64_t *sum = &matrix->weights[matrix->entry_count - 1];
    *sum = known_add(*sum, weight);
}

static void entries_fill(struct matrix *matrix, const struct trace *trace, bool hierarchy)
{
    size_t capacity = hierarchy ? trace->node_count : trace->edge_count;
    matrix->offsets = arena_array(&matrix->arena, matrix->row_count + 1, sizeof *matrix->offsets);
    matrix->targets = arena_array(&matrix->arena, capacity, sizeof *matrix->targets);
    matrix->weights = arena_array(&matrix->arena, capacity, sizeof *matrix->weights);
    for (size_t row = 0; row < matrix->row_count; row++) {
        const struct node *node = matrix->nodes[row];
        if (hierarchy)
            for (const struct node *child = node->first_child; child; child = child->next_sibling)
                entry_add(matrix, row, child, 1);
        else
            for (size_t i = 0; i < node->out_count; i++)
                entry_add(matrix, row, node->out[i].dst, node->out[i].count);
        matrix->offsets[row + 1] = (int64_t)matrix->entry_count;
    }
}

/* Under the names that scipy.sparse.load_npz() looks for. */
static void matrix_write(struct npz *npz, const struct matrix *matrix)
{
    int64_t size = (int64_t)matrix->row_count;
    npz_add_word(npz, "format", "csr");
    npz_add_integers(npz, "shape", (int64_t[]){size, size}, 2);
    npz_add_integers(npz, "indptr", matrix->offsets, matrix->row_count + 1);
    npz_add_integers(npz, "indices", matrix->targets, matrix->entry_count);
    npz_add_integers(npz, "data", matrix->weights, matrix->entry_count);
}

static void nodes_write(struct npz *npz, struct matrix *matrix)
{
    size_t count = matrix->row_count;
    const char **names = arena_array(&matrix->arena, count, sizeof *names);
    const char **kinds = arena_array(&matrix->arena, count, sizeof *kinds);
    int64_t *node_ids = arena_array(&matrix->arena, count, sizeof *node_ids);
    int64_t *graph_ids = arena_array(&matrix->arena, count, sizeof *graph_ids);
    double *mean_ns = arena_array(&matrix->arena, count, sizeof *mean_ns);
    double *total_ns = arena_array(&matrix->arena, count, sizeof *total_ns);
    for (size_t row = 0; row < count; row++) {
        const struct node *node = matrix->nodes[row];
        names[row] = node->short_name;
        kinds[row] = node_kind_name(node->kind);
        node_ids[row] = node->id;
        graph_ids[row] = node->graph->id;
        mean_ns[row] = known_real(node_mean_ns(node));
        total_ns[row] = known_real(node->stats.total_ns);
    }
    npz_add_texts(npz, "names", names, count);
    npz_add_texts(npz, "kinds", kinds, count);
    npz_add_integers(npz, "node_ids", node_ids, count);
    npz_add_integers(npz, "graph_ids", graph_ids, count);
    npz_add_reals(npz, "mean_ns", mean_ns, count);
    npz_add_reals(npz, "total_ns", total_ns, count);
}

/* A path that is too long loses its first folders, as its end tells more. */
static const char *path_fit(const char *path)
{
    size_t length = strlen(path);
    const char *slash =
        length > NPZ_MAX_TEXT_LENGTH ? strchr(path + length - NPZ_MAX_TEXT_LENGTH - 1, '/') : NULL;
    return slash ? slash + 1 : path;
}

static void sources_write(struct npz *npz, struct matrix *matrix)
{
    size_t count = matrix->row_count;
    const char **files = arena_array(&matrix->arena, count, sizeof *files);
    int64_t *lines = arena_array(&matrix->arena, count, sizeof *lines);
    for (size_t row = 0; row < count; row++) {
        const struct kernel *kernel = matrix->nodes[row]->kernel;
        bool has_file = kernel && kernel->function->file;
        files[row] = has_file ? path_fit(kernel->function->file) : "";
        lines[row] = has_file ? known_or(kernel->function->line, 0) : 0;
    }
    npz_add_texts(npz, "files", files, count);
    npz_add_integers(npz, "lines", lines, count);
}

bool csr_write(FILE *out, const struct trace *trace, const struct selection *selection,
               bool hierarchy, struct error *err)
{
    caveats_warn(trace);
    struct matrix matrix = {0};
    rows_assign(&matrix, trace, selection);
    entries_fill(&matrix, trace, hierarchy);
    struct npz npz = {.out = out};
    matrix_write(&npz, &matrix);
    nodes_write(&npz, &matrix);
    sources_write(&npz, &matrix);
    arena_free(&matrix.arena);
    return npz_end(&npz, err);
}
