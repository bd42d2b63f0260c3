#include "base/units.h"
#include "model/outline/item_text.h"
#include "report/caveats.h"
#include "report/header.h"
#include "report/reports.h"
#include "report/roofline.h"
#include "trace/names.h"

#include <stdlib.h>

enum {
    SCREEN_LINES = 40,   /* text of this many is never cut */
    OVERVIEW_LINES = 34, /* that it is cut to, which leaves room to mark the omitted rows */
    HEADING_LINES = 5,   /* of each graph */
};

/* Rows are ranked by time, then by depth, so that a parent always comes before its children. Work
 * of the program's loop comes before that of its start-up. */
struct row_rank {
    int64_t loop_ns, total_ns;
    int depth;
    size_t graph_index, serial;
};

struct tree {
    const struct tree_options *options;
    enum report_format format;
    struct outline **outlines; /* of the selected graphs */
    size_t outline_count;
    struct row_rank *ranks; /* of every row, best first once the tree is cut */
    size_t row_count, row_capacity;
    const struct row_rank *last_shown; /* NULL if all are */
    bool has_estimate;
    unsigned roofline_sources; /* of the trace */
    struct roofline shown;     /* of the rows */
};

static struct row_rank rank_of(const struct outline *outline, const struct item *item, int depth)
{
    return (struct row_rank){item->loop_ns, item->total_ns, depth, outline->graph->index,
                             item->serial};
}

static int rank_compare(const void *left_item, const void *right_item)
{
    const struct row_rank *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->loop_ns, left->loop_ns),
                    COMPARE(right->total_ns, left->total_ns), COMPARE(left->depth, right->depth),
                    COMPARE(left->graph_index, right->graph_index),
                    COMPARE(left->serial, right->serial));
}

static void rows_rank(struct tree *tree, const struct outline *outline, const struct item *parent,
                      int depth)
{
    for (const struct item *item = item_content(parent); item; item = item->next_sibling) {
        APPEND(tree->ranks, tree->row_count, tree->row_capacity) = rank_of(outline, item, depth);
        rows_rank(tree, outline, item, depth + 1);
    }
}

/* Keeps the best rows that fit in `lines`, where a graph's first row costs `heading_lines` more. */
static void tree_cut(struct tree *tree, const struct trace *trace, size_t lines,
                     size_t heading_lines)
{
    qsort(tree->ranks, tree->row_count, sizeof *tree->ranks, rank_compare);
    bool *has_heading = memory_array(trace->graph_count, sizeof *has_heading);
    for (size_t i = 0, used = 0; i < tree->row_count && !tree->last_shown; i++) {
        used += has_heading[tree->ranks[i].graph_index] ? 1 : 1 + heading_lines;
        has_heading[tree->ranks[i].graph_index] = true;
        if (used > lines)
            tree->last_shown = &tree->ranks[i - 1];
    }
    free(has_heading);
}

static bool is_shown(const struct tree *tree, const struct outline *outline,
                     const struct item *item, int depth)
{
    struct row_rank rank = rank_of(outline, item, depth);
    return !tree->last_shown || rank_compare(&rank, tree->last_shown) <= 0;
}

static bool shows_content(const struct tree *tree, const struct outline *outline,
                          const struct item *parent, int depth)
{
    const struct item *item = item_content(parent);
    while (item && !is_shown(tree, outline, item, depth))
        item = item->next_sibling;
    return item != NULL;
}

static void title_add(struct section *row, const struct item *item, bool labels_op)
{
    bool is_work = item->kind == ITEM_WORK;
    struct element *title =
        &field_name(row, NULL, "",
                    labels_op && is_work ? node_operation(item->node) : item_title(item).text)
             ->element;
    title->style = is_work ? STYLE_PLAIN : STYLE_BOLD;

    struct strbuf details = item_repeats(item);
    if (labels_op && is_work)
        strbuf_join(&details, "%s", item->node->short_name);
    strbuf_join(&details, "%s", item_facts(item).text);
    if (!item->partial && item_is_outside_loop(item) &&
        (item->parent->kind == ITEM_ROOT || !item_is_outside_loop(item->parent)))
        strbuf_join(&details, "in no steady step");
    if (!item->partial && item->capture_runs > 0)
        strbuf_join(&details, "%s run%s only captured", count_text(item->capture_runs).text,
                    plural(item->capture_runs));
    if (item->node)
        strbuf_join(&details, "%s", node_source(item->node).text);
    if (!item->partial && !is_known(item->total_ns) && is_known(item_host_mean_ns(item)))
        strbuf_join(&details, "%s on the host", duration_text(item_host_mean_ns(item)).text);
    if (*details.text)
        title->remark = arena_text(&title->document->arena, details.text);
}

static void identity_add(struct section *row, const struct item *item)
{
    const struct node *node = item->kind == ITEM_BODY ? NULL : item->node;
    field_id(row, "id", NULL, node ? node->id : UNKNOWN);
    field_name(row, "kind", NULL,
               node                      ? node_kind_name(node->kind)
               : item->kind == ITEM_BODY ? "body"
                                         : "repeat");
    field_name(row, "name", NULL, node ? node->name : item_title(item).text);
    field_name(row, "op", NULL, node ? node->op : NULL);
}

static void figures_add(struct section *row, const struct outline *outline, const struct item *item)
{
    if (!item->partial) {
        field_duration(row, "total_ns", "GPU time", item->total_ns)->is_estimated = item->estimated;
        field_real(row, "share", "share", TYPE_SHARE, item_share(outline, item));
        field_duration(row, "mean_ns", "mean", item_mean_ns(item));
        field_count(row, "runs", "runs", item->runs);
        field_flag(row, "estimated", item->estimated);
        field_count(row, "kernels", NULL, (int64_t)item->kernel_count);
    }
    if (item->repeats > 1)
        field_count(row, "repeats", NULL, (int64_t)item->repeats);
    if (item->repeats > 1 || item->inferred)
        field_flag(row, "inferred", item->inferred);
    if (item->repeats > 1 && !item->partial) {
        field_duration(row, "min_mean_ns", NULL, item->min_mean_ns);
        field_duration(row, "max_mean_ns", NULL, item->max_mean_ns);
    }
    if (item->same_as)
        field_id(row, "same_as", NULL, item->same_as->node->id);
}

static void item_roofline_add(struct section *row, struct tree *tree, const struct item *item)
{
    if (item->partial || !tree->roofline_sources)
        return;
    if (tree->format == REPORT_TEXT)
        roofline_cells_add(row, &item->roofline, tree->roofline_sources);
    else
        roofline_keys_add(row, &item->roofline, known_real(item->runs) * (double)item->instances);
    roofline_add(&tree->shown, &item->roofline, roofline_is_telling(&item->roofline));
}

static void children_add(struct section *parent, struct tree *tree, const struct outline *outline,
                         const struct item *holder, int depth)
{
    struct section *table = table_add(parent, "children", "",
                                      (struct table_options){.rows = REPORT_ALL_ROWS,
                                                             .ignores_top = true,
                                                             .is_subtree = depth > 0,
                                                             .is_csv = depth == 0});
    int64_t omitted_ns = UNKNOWN;
    for (struct item *item = holder->first_child; item; item = item->next_sibling) {
        if (!is_shown(tree, outline, item, depth)) {
            table->omitted_count++;
            omitted_ns = known_add(omitted_ns, item->total_ns);
            continue;
        }
        item->closed |= item->first_child && !shows_content(tree, outline, item, depth + 1);
        tree->has_estimate |= item->estimated;
        struct section *row = row_add(table);
        if (tree->format == REPORT_CSV) { /* which has no nesting to tell these */
            field_id(row, "graph_id", NULL, outline->graph->id);
            field_count(row, "depth", NULL, depth);
            field_path(row, "path", NULL, item->node ? item->node->path : NULL);
        }
        identity_add(row, item);
        figures_add(row, outline, item);
        item_roofline_add(row, tree, item);
        if (tree->format == REPORT_TEXT)
            title_add(row, item, tree->options->labels_op);
        if (item_content(item))
            children_add(row, tree, outline, item, depth + 1);
    }
    if (is_known(omitted_ns))
        remark_join(&table->element, "%s in all", duration_text(omitted_ns).text);
}

static void graph_add(struct section *section, struct tree *tree, const struct outline *outline)
{
    const struct graph *graph = outline->graph;
    field_id(section, "id", NULL, graph->id);
    field_name(section, "name", NULL, graph->numbered_name);
    field_name(section, "title", NULL, graph->name);
    field_name(section, "mark", NULL, graph->mark);
    field_name(section, "status", NULL, graph->failed ? "failed" : "ok");
    field_name(section, "error", NULL, graph->error);
    field_count(section, "launch_count", NULL, graph->launch_count);
    sentence_add(section, STYLE_BOLD, "%s", graph_marked_title(graph).text);
    sentence_add(section, STYLE_PLAIN, "%s", outline_facts(outline).text);
    sentence_add(section, STYLE_RED, "%s", graph_failure(graph).text);
    children_add(section, tree, outline, outline->root, 0);
}

/* Text leaves out a graph of which the cut leaves nothing. */
static void graphs_add(struct section *root, struct tree *tree)
{
    struct section *graphs = table_add(
        root, "graphs", "", (struct table_options){.ignores_top = true, .as_paragraphs = true});
    for (size_t i = 0; i < tree->outline_count; i++) {
        const struct outline *outline = tree->outlines[i];
        if (tree->format != REPORT_TEXT || !tree->last_shown ||
            shows_content(tree, outline, outline->root, 0))
            graph_add(row_add(graphs), tree, outline);
        else
            graphs->omitted_count++;
    }
    remark_join(&graphs->element, "of %s graphs", count_text((int64_t)tree->outline_count).text);
}

struct document *tree_document(const struct node_times *times, const struct selection *selection,
                               const struct tree_options *tree_options,
                               const struct report_options *options)
{
    const struct trace *trace = times->steps->trace;
    const struct filter *filter = selection_filter(selection);
    size_t lines = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        lines += selection_has_graph(selection, &trace->graphs[i])
                     ? HEADING_LINES + trace->graphs[i].node_count
                     : 0;
    bool is_overview = options->format == REPORT_TEXT && options->top == 0 && !filter->scope &&
                       filter->depth == 0 && lines > SCREEN_LINES;

    struct tree tree = {.options = tree_options,
                        .format = options->format,
                        .roofline_sources = trace_roofline_sources(trace),
                        .outlines = memory_array(trace->graph_count, sizeof *tree.outlines)};
    for (size_t i = 0; i < trace->graph_count; i++)
        if (selection_has_graph(selection, &trace->graphs[i]))
            tree.outlines[tree.outline_count++] = outline_create(
                &trace->graphs[i], selection,
                &(struct outline_options){.times = times,
                                          .fold = tree_options->fold || is_overview,
                                          .hide_callers = options->format == REPORT_TEXT});
    bool has_top = options->top > 0 && options->top != REPORT_ALL_ROWS;
    for (size_t i = 0; i < tree.outline_count && (is_overview || has_top); i++)
        rows_rank(&tree, tree.outlines[i], tree.outlines[i]->root, 0);
    if (is_overview && tree.row_count > 0 &&
        tree.row_count + HEADING_LINES * tree.outline_count > SCREEN_LINES)
        tree_cut(&tree, trace, OVERVIEW_LINES, HEADING_LINES);
    else if (has_top && options->top < tree.row_count)
        tree_cut(&tree, trace, options->top, 0);

    struct document *document = document_create("tree", options);
    filter_add(&document->root, selection);
    graphs_add(&document->root, &tree);
    struct section *notes = section_add(&document->root, NULL, "");
    if (tree.last_shown)
        note_add(notes,
                 "these are the %s rows with most GPU time; --top 0 shows all, and --scope or "
                 "--depth a part",
                 count_text(tree.last_shown - tree.ranks + 1).text);
    else if (is_overview && !tree_options->fold)
        note_add(notes, "what repeats is shown once; --top 0 shows all");
    if (tree.has_estimate)
        note_add(notes, ESTIMATE_NOTE);
    roofline_note_add(notes, trace, &tree.shown);
    stalls_warn(notes, times->profiles[times->steps->chosen->index], NULL);
    caveats_add(notes, trace);

    for (size_t i = 0; i < tree.outline_count; i++)
        outline_free(tree.outlines[i]);
    free(tree.outlines);
    free(tree.ranks);
    return document;
}
