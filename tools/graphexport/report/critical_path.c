#include "base/units.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"

#include <stdlib.h>

enum {
    ROWS = 10,
    IDLE_CAUSES_SHOWN = 3,
};

static void operation_add(struct section *row, const struct critical_path *path,
                          const struct operation *operation)
{
    const struct node *node = operation->node;
    field_id(row, "node_id", NULL, node->id);
    field_id(row, "graph_id", NULL, node->graph->id);
    field_duration(row, "start_ns", "start", operation->start_ns);
    field_duration(row, "duration_ns", NULL, operation->duration_ns);
    field_duration(row, NULL, "time", operation->busy_ns);
    field_duration(row, "slack_ns", operation->on_path ? NULL : "slack", operation->slack_ns);
    field_duration(row, "gap_ns", NULL, operation->gap_ns);
    field_duration(row, NULL, "gap before",
                   is_known(operation->gap_ns) ? later_ns(operation->gap_ns, 0) : UNKNOWN);
    bool is_idle = operation->gap_cause != IDLE_CAUSE_COUNT;
    field_name(row, NULL, "cause",
               is_idle                 ? idle_cause_name(operation->gap_cause)
               : operation->gap_ns > 0 ? "other work"
                                       : NULL);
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
    field_duration(row, "busy_ns", NULL, operation->busy_ns);
    field_name(row, "gap_cause", NULL, is_idle ? idle_cause_name(operation->gap_cause) : NULL);
}

/* Some of the operations. */
struct rows {
    const struct operation **items; /* the caller frees them */
    size_t count;
};

static struct rows rows_select(const struct operation *operations, size_t count,
                               const struct selection *selection)
{
    struct rows rows = {memory_array(count, sizeof(struct operation *))};
    bool is_filtered = selection_filter(selection)->scope;
    for (const struct operation *next = operations; next < operations + count; next++)
        if (!is_filtered || selection_has(selection, next->node) ||
            (next->launch && selection_has_replays(selection, next->launch)))
            rows.items[rows.count++] = next;
    return rows;
}

static void rows_add(struct section *table, const struct critical_path *path, struct rows rows)
{
    for (size_t i = 0, needed = table_reserve(table, rows.count); i < needed; i++)
        operation_add(row_add(table), path, rows.items[i]);
}

static int longest_first(const void *left_item, const void *right_item)
{
    const struct operation *left = *(const struct operation *const *)left_item;
    const struct operation *right = *(const struct operation *const *)right_item;
    return ORDER_BY(COMPARE(right->busy_ns, left->busy_ns), COMPARE(left, right));
}

static int longest_gap_first(const void *left_item, const void *right_item)
{
    const struct operation *left = *(const struct operation *const *)left_item;
    const struct operation *right = *(const struct operation *const *)right_item;
    return ORDER_BY(COMPARE(right->gap_ns, left->gap_ns), COMPARE(left, right));
}

/* Sorts the first `count` into place, and leaves the rest in any order. A path may have millions.
 */
static void rows_sort_first(struct rows rows, size_t count,
                            int (*compare)(const void *, const void *))
{
    const struct operation *last = NULL; /* of the first `count` so far */
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const struct operation *next = rows.items[i];
        if (last && compare(&next, &last) > 0)
            continue;
        rows.items[i] = rows.items[kept];
        rows.items[kept++] = next;
        if (kept == 2 * count) {
            qsort(rows.items, kept, sizeof(struct operation *), compare);
            kept = count;
            last = rows.items[count - 1];
        }
    }
    qsort(rows.items, kept, sizeof(struct operation *), compare);
}

/* Text shows a path that it cannot show whole by its longest operations and gaps. */
static void path_add(struct section *root, const struct critical_path *path,
                     const struct selection *selection)
{
    const struct report_options *options = &root->element.document->options;
    struct section *table =
        table_add(root, "path", "The path", (struct table_options){.rows = ROWS, .is_csv = true});
    struct rows rows = rows_select(path->operations, path->path_count, selection);
    size_t shown = table_shown_count(table, rows.count);
    bool is_cut = options->format == REPORT_TEXT && !options->sort && shown < rows.count;
    if (is_cut) {
        table->element.label = "The path's longest operations";
        rows_sort_first(rows, shown, longest_first);
    }
    rows_add(table, path, rows);
    if (is_cut && path->gaps_ns > 0) {
        rows_sort_first(rows, shown, longest_gap_first);
        struct section *gaps = table_add(root, NULL, "Its longest gaps", (struct table_options){0});
        for (size_t i = 0; i < (shown + 1) / 2 && rows.items[i]->gap_ns > 0; i++)
            operation_add(row_add(gaps), path, rows.items[i]);
    }
    free(rows.items);
}

static void off_path_add(struct section *root, const struct critical_path *path,
                         const struct selection *selection)
{
    struct section *table = table_add(
        root, "off_path",
        root->element.document->options.sort ? "Off the path" : "Off the path, least slack first",
        (struct table_options){.rows = ROWS, .is_csv = true});
    struct rows rows = rows_select(&path->operations[path->path_count],
                                   path->operation_count - path->path_count, selection);
    rows_add(table, path, rows);
    free(rows.items);
}

static void shown_step_header_add(struct section *root, const struct critical_path *path)
{
    const struct steps *steps = path->profile->steps;
    bool is_step = path->span->kind->source != SOURCE_NONE;
    int64_t number = path->span - steps->spans + 1;
    field_timing(root, NULL, path->timing);
    field_id(root, "step_id", NULL, is_step ? number : UNKNOWN);
    field_id(root, "run_id", NULL, path->run_id);
    field_count(root, "median_of", NULL, (int64_t)path->median_of);
    struct field *shown = field_parts(root, "Shown");
    if (is_step)
        field_join(shown, "step %s of %s", count_text(number).text,
                   count_text((int64_t)steps->span_count).text);
    if (path->median_of > 1)
        field_join(shown, "the median by wall time of %s%s",
                   count_text((int64_t)path->median_of).text,
                   path->median_of < path->span->kind->count ? " that were measured" : "");
    if (path->timing != path->mean->timing)
        field_join(shown, "its work is %s", timing_name(path->timing));
}

/* With the mean step's time, which is what `report` gives. */
static struct field *time_add(struct section *section, const char *key, const char *label,
                              const struct critical_path *path, double ns, double mean_ns)
{
    struct field *time = field_duration(section, key, label, known_round(ns));
    if (path->mean != path->profile && !isnan(mean_ns))
        remark_join(&time->element, "%s in a mean step", mean_time_text(mean_ns).text);
    return time;
}

static void wall_add(struct section *section, const struct critical_path *path)
{
    const struct step_profile *own = path->profile, *mean = path->mean;
    time_add(section, "wall_ns", "Wall", path, own->wall_ns, mean->wall_ns);
    struct field *busy =
        time_add(section, "busy_ns", "GPU busy", path, own->busy_ns, mean->busy_ns);
    busy->is_lower_bound = own->has_untimed_work;
    if (own->idle_count == 0)
        return;
    struct element *idle =
        &field_duration(section, NULL, "GPU idle", known_round(own->wall_ns - own->busy_ns))
             ->element;
    double by_cause[IDLE_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < own->idle_count; i++)
        by_cause[own->idle[i].cause] += own->idle[i].ns;
    for (int shown = 0; shown < IDLE_CAUSES_SHOWN; shown++) {
        enum idle_cause most = 0;
        for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
            most = by_cause[cause] > by_cause[most] ? cause : most;
        if (by_cause[most] > 0)
            remark_join(idle, "%s %s%s", idle_cause_name(most), own->is_idle_estimated ? "~" : "",
                        mean_time_text(by_cause[most]).text);
        by_cause[most] = 0;
    }
}

static void idle_add(struct section *root, const struct step_profile *profile)
{
    struct section *list = list_add(root, "idle", NULL);
    for (size_t i = 0; i < profile->idle_count; i++) {
        const struct idle_time *time = &profile->idle[i];
        struct section *row = row_add(list);
        field_name(row, "cause", NULL, idle_cause_name(time->cause));
        field_duration(row, "ns", NULL, known_round(time->ns));
        field_path(row, "scope", NULL, time->scope ? time->scope->inner_path : NULL);
        field_name(row, "file", NULL, time->file);
        field_id(row, "line", NULL, time->line);
    }
    field_flag(root, "idle_estimated", profile->is_idle_estimated);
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
    if (path->profile->is_idle_estimated && path->profile->idle_count > 0)
        note_add(notes, "the causes of idle time are estimates, as the trace lacks some times");
    stalls_warn(notes, path->mean, NULL);
    caveats_add(notes, path->profile->steps->trace);
}

struct document *critical_path_document(const struct critical_path *path,
                                        const struct selection *selection,
                                        const struct report_options *options)
{
    struct document *document = document_create("critical-path", options);
    struct section *root = &document->root;
    step_header_add(root, path->mean);
    shown_step_header_add(root, path);
    filter_add(root, selection);

    wall_add(section_add(root, NULL, ""), path);
    figures_add(section_add(root, NULL, ""), path);
    idle_add(root, path->profile);
    path_add(root, path, selection);
    off_path_add(root, path, selection);
    notes_add(section_add(root, NULL, ""), path);
    return document;
}
