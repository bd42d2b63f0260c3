#include "base/units.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"

#include <stdlib.h>

enum {
    ROWS = 10
};

static void operation_add(struct section *row, const struct critical_path *path,
                          const struct operation *operation)
{
    const struct node *node = operation->node;
    field_id(row, "node_id", NULL, node->id);
    field_id(row, "graph_id", NULL, node->graph->id);
    field_duration(row, "start_ns", "start", operation->start_ns);
    field_duration(row, "duration_ns", "time", operation->duration_ns);
    field_duration(row, "slack_ns", operation->on_path ? NULL : "slack", operation->slack_ns);
    field_duration(row, "gap_ns", "gap before", operation->gap_ns);
    if (timing_may_mix(path->timing))
        field_name(row, NULL, "timing", timing_name(node_timing(node)));
    bool is_replay = node->kind == NODE_GRAPH_LAUNCH;
    field_name(row, "name", is_replay ? NULL : "operation", node->short_name);
    if (is_replay)
        field_join(field_parts(row, "operation"), "replay of %s", node->short_name);
    field_name(row, "op", NULL, node->op);
    field_path(row, "scope", *node->path ? "scope" : NULL, node->path);
    field_id(row, "device", NULL, operation->device);
    field_id(row, "stream", NULL, operation->stream);
}

static void operations_add(struct section *table, const struct critical_path *path,
                           const struct operation *operations, size_t count)
{
    for (size_t i = 0, needed = table_reserve(table, count); i < needed; i++)
        operation_add(row_add(table), path, &operations[i]);
}

static int longest_first(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->duration_ns, left->duration_ns),
                    COMPARE(left->start_ns, right->start_ns));
}

static int longest_gap_first(const void *left_item, const void *right_item)
{
    const struct operation *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->gap_ns, left->gap_ns), COMPARE(left->start_ns, right->start_ns));
}

/* Text shows a path that it cannot show whole by its longest operations and gaps. */
static void path_add(struct section *root, const struct critical_path *path)
{
    const struct report_options *options = &root->element.document->options;
    struct section *table =
        table_add(root, "path", "The path", (struct table_options){.rows = ROWS, .is_csv = true});
    size_t shown = table_shown_count(table, path->path_count);
    if (options->format != REPORT_TEXT || options->sort || shown == path->path_count) {
        operations_add(table, path, path->operations, path->path_count);
        return;
    }
    struct operation *sorted = memory_array(path->path_count, sizeof *sorted);
    for (size_t i = 0; i < path->path_count; i++)
        sorted[i] = path->operations[i];
    qsort(sorted, path->path_count, sizeof *sorted, longest_first);
    table->element.label = "The path's longest operations";
    operations_add(table, path, sorted, path->path_count);

    qsort(sorted, path->path_count, sizeof *sorted, longest_gap_first);
    struct section *gaps = table_add(root, NULL, "Its longest gaps", (struct table_options){0});
    for (size_t i = 0; i < (shown + 1) / 2 && sorted[i].gap_ns > 0; i++)
        operation_add(row_add(gaps), path, &sorted[i]);
    free(sorted);
}

static void figures_add(struct section *section, const struct critical_path *path)
{
    int64_t count = (int64_t)path->operation_count, path_count = (int64_t)path->path_count;
    field_count(section, "operation_count", NULL, count);
    field_count(section, "path_count", NULL, path_count);
    remark_join(&field_duration(section, "elapsed_ns", "Elapsed", path->elapsed_ns)->element,
                "from the first start to the last end");

    struct element *length =
        &field_duration(section, "length_ns", "Critical path", path->length_ns)->element;
    remark_join(length, "what full overlap and no gaps would leave");
    if (path->elapsed_ns > 0)
        remark_join(length, "%s of elapsed",
                    percent_text((double)path->length_ns / (double)path->elapsed_ns).text);

    remark_join(
        &field_duration(section, "gaps_ns", path_count > 1 ? "Gaps" : NULL, path->gaps_ns)->element,
        "between its %s operations", count_text(path_count).text);

    struct element *summed =
        &field_duration(section, "summed_ns", "Summed work", path->summed_ns)->element;
    remark_join(summed, "in %s operation%s", count_text(count).text, plural(count));
    if (count == path_count)
        remark_join(summed, "one chain, so nothing more can overlap");
    else if (path->length_ns > 0)
        remark_join(summed, "%.2f times the path",
                    (double)path->summed_ns / (double)path->length_ns);
}

static void notes_add(struct section *notes, const struct critical_path *path)
{
    int64_t untimed_count = (int64_t)path->untimed_count;
    field_count(notes, "untimed_count", NULL, untimed_count);
    field_count(notes, "whole_count", NULL, (int64_t)path->whole_count);
    if (untimed_count > 0)
        note_add(notes,
                 "no time is known for %s more operation%s, such as host functions, so the path "
                 "may be longer",
                 count_text(untimed_count).text, plural(untimed_count));
    if (path->whole_count > 0)
        note_add(notes, "a replay that was timed only as a whole counts as one operation; record "
                        "with --mode full to see inside it");
    caveats_add(notes, path->step->trace);
}

struct document *critical_path_document(const struct critical_path *path,
                                        const struct report_options *options)
{
    struct document *document = document_create("critical-path", options);
    struct section *root = &document->root;
    step_add(root, path->step);
    field_timing(root, NULL, path->timing);
    field_id(root, "run_id", NULL, path->run_id);
    field_count(root, "median_of", NULL, (int64_t)path->run_count);
    struct field *taken = field_parts(root, "Taken");
    if (path->run_count > 1)
        field_join(taken, "the median of the last %zu%s", path->run_count,
                   path->step->estimated ? " measured" : "");
    if (path->timing != path->step->timing)
        field_join(taken, "its work is %s", timing_name(path->timing));

    figures_add(section_add(root, NULL, ""), path);
    path_add(root, path);
    operations_add(table_add(root, "off_path",
                             options->sort ? "Off the path" : "Off the path, least slack first",
                             (struct table_options){.rows = ROWS, .is_csv = true}),
                   path, &path->operations[path->path_count],
                   path->operation_count - path->path_count);
    notes_add(section_add(root, NULL, ""), path);
    return document;
}
