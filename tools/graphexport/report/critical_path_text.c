#include "analysis/critical_path.h"

#include "base/units.h"
#include "report/caveats.h"
#include "report/line.h"
#include "report/table.h"
#include "trace/names.h"

#include <stdlib.h>

enum {
    DEFAULT_COLUMNS = 100
};

static struct quantity size_text(size_t count)
{
    return count_text((int64_t)count);
}

static void title_write(const struct critical_path *path, const struct output *output)
{
    struct strbuf title = {""};
    strbuf_join(&title, "Critical path of %.300s", path->step->description);
    strbuf_join(&title, "%s", timing_name(path->timing));
    if (path->run_count > 1)
        strbuf_join(&title, "the median of the last %zu%s", path->run_count,
                    path->step->estimated ? " measured" : "");
    line_print(output, STYLE_BOLD, "%s", title.text);
    fputc('\n', output->file);
}

static void figure_write(const struct output *output, const char *name, int64_t ns,
                         const struct strbuf *meaning)
{
    if (is_known(ns))
        line_print(output, STYLE_PLAIN, "  %-13s %8s  %s", name, duration_text(ns).text,
                   meaning->text);
}

static void figures_write(const struct critical_path *path, const struct output *output)
{
    figure_write(output, "elapsed", path->elapsed_ns,
                 &(struct strbuf){"from the first start to the last end"});

    struct strbuf length = {"what full overlap and no gaps would leave"};
    if (path->elapsed_ns > 0)
        strbuf_join(&length, "%s of elapsed",
                    percent_text((double)path->length_ns / (double)path->elapsed_ns).text);
    figure_write(output, "critical path", path->length_ns, &length);

    struct strbuf gaps = {""};
    strbuf_join(&gaps, "between its %s operation%s", size_text(path->path_count).text,
                plural((int64_t)path->path_count));
    figure_write(output, "gaps", path->path_count > 1 ? path->gaps_ns : UNKNOWN, &gaps);

    struct strbuf summed = {""};
    strbuf_join(&summed, "in %s operation%s", size_text(path->operation_count).text,
                plural((int64_t)path->operation_count));
    if (path->operation_count == path->path_count)
        strbuf_join(&summed, "one chain, so nothing more can overlap");
    else if (path->length_ns > 0)
        strbuf_join(&summed, "%.2f times the path",
                    (double)path->summed_ns / (double)path->length_ns);
    figure_write(output, "summed work", path->summed_ns, &summed);
}

/* Writes a table of the operations, which all lie on the path or all off it. */
static void operations_write(const struct critical_path *path, const struct output *output,
                             const struct operation *operations, size_t count)
{
    struct table table = {0};
    table_column(&table, "start", COLUMN_FIGURE);
    table_column(&table, "time", COLUMN_FIGURE);
    table_column(&table, operations->on_path ? "gap before" : "     slack", COLUMN_FIGURE);
    table_column(&table, "timing", COLUMN_NAME);
    table_column(&table, "operation", COLUMN_NAME);
    table_column(&table, "scope", COLUMN_PATH);
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        const struct node *node = operation->node;
        table_cell_format(&table, "%8s", duration_text(operation->start_ns).text);
        table_cell_format(&table, "%8s", duration_text(operation->duration_ns).text);
        table_cell(
            &table,
            duration_text(operation->on_path ? operation->gap_ns : operation->slack_ns).text);
        table_cell(&table, timing_may_mix(path->timing) ? timing_name(node_timing(node)) : NULL);
        table_cell_format(&table, "%s%s", node->kind == NODE_GRAPH_LAUNCH ? "replay of " : "",
                          node->short_name);
        table_cell(&table, node->path);
    }
    table_finish(&table, output, output_columns(output, DEFAULT_COLUMNS));
}

static int falling(int64_t left_ns, int64_t right_ns, const struct operation *left,
                   const struct operation *right)
{
    if (left_ns != right_ns)
        return left_ns > right_ns ? -1 : 1;
    return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

static int by_duration(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item;
    const struct operation *right = right_item;
    return falling(left->duration_ns, right->duration_ns, left, right);
}

static int by_gap(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item;
    const struct operation *right = right_item;
    return falling(left->gap_ns, right->gap_ns, left, right);
}

static void long_path_write(const struct critical_path *path, const struct output *output,
                            size_t max_rows)
{
    struct operation *sorted = memory_array(path->path_count, sizeof *sorted);
    for (size_t i = 0; i < path->path_count; i++)
        sorted[i] = path->operations[i];
    qsort(sorted, path->path_count, sizeof *sorted, by_duration);
    line_print(output, STYLE_BOLD, "The path's longest operations (--all lists all %s in order)",
               size_text(path->path_count).text);
    operations_write(path, output, sorted, max_rows);

    qsort(sorted, path->path_count, sizeof *sorted, by_gap);
    size_t gap_count = 0;
    while (gap_count < (max_rows + 1) / 2 && sorted[gap_count].gap_ns > 0)
        gap_count++;
    if (gap_count > 0) {
        fputc('\n', output->file);
        line_print(output, STYLE_BOLD, "Its longest gaps");
        operations_write(path, output, sorted, gap_count);
    }
    free(sorted);
}

static void off_path_write(const struct critical_path *path, const struct output *output,
                           size_t max_rows)
{
    size_t count = path->operation_count - path->path_count;
    if (count == 0)
        return;
    fputc('\n', output->file);
    line_print(output, STYLE_BOLD, "Off the path, least slack first");
    operations_write(path, output, &path->operations[path->path_count],
                     count < max_rows ? count : max_rows);
    if (count > max_rows)
        line_print(output, STYLE_DIM, "  … %s more", size_text(count - max_rows).text);
}

static void notes_write(const struct critical_path *path, const struct output *output)
{
    if (path->untimed_count > 0 || path->whole_count > 0 || caveats_exist(path->step->trace))
        fputc('\n', output->file);
    if (path->untimed_count > 0)
        line_print(output, STYLE_PLAIN,
                   "note: no time is known for %s more operation%s, such as host functions, so "
                   "the path may be longer",
                   size_text(path->untimed_count).text, plural((int64_t)path->untimed_count));
    if (path->whole_count > 0)
        line_print(output, STYLE_PLAIN,
                   "note: a replay that was timed only as a whole counts as one operation; "
                   "record with --mode full to see inside it");
    caveats_write(output, path->step->trace);
}

void critical_path_write(const struct critical_path *path, const struct output *output,
                         size_t max_rows)
{
    title_write(path, output);
    figures_write(path, output);
    fputc('\n', output->file);
    if (path->path_count > max_rows) {
        long_path_write(path, output, max_rows);
    } else {
        line_print(output, STYLE_BOLD, "The path");
        operations_write(path, output, path->operations, path->path_count);
    }
    off_path_write(path, output, max_rows);
    notes_write(path, output);
}
