#include "export/dot/critical_path.h"

#include "base/units.h"
#include "export/dot/dot.h"
#include "model/step/description.h"
#include "report/caveats.h"

#include <stdlib.h>

#define PATH_COLOUR "#cf222e"

/* What the step's operations come to for one node, or for a scope or owner that holds them. */
struct mark {
    bool ran, on_path;
    int64_t slack_ns; /* the least of its runs' */
};

struct highlight {
    struct mark *marks; /* by node index */
    bool *has_work;     /* by graph index */
    struct hop {
        size_t src, dst;
    } * hops; /* sorted: the nodes that follow each other on the path, as their graph joins them */
    size_t hop_count;
};

static int hop_compare(const void *left_item, const void *right_item)
{
    const struct hop *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->src, right->src), COMPARE(left->dst, right->dst));
}

static void mark_add(struct mark *mark, const struct operation *operation)
{
    if (!mark->ran || operation->slack_ns < mark->slack_ns)
        mark->slack_ns = operation->slack_ns;
    mark->ran = true;
    mark->on_path |= operation->on_path;
}

/* An edge joins members of one body, so work inside an owner is joined through that owner. */
static struct hop hop_make(const struct node *src, const struct node *dst)
{
    while (src->owner != dst->owner) {
        if (!dst->owner || (src->owner && src->owner->index > dst->owner->index))
            src = src->owner;
        else
            dst = dst->owner;
    }
    return (struct hop){src->index, dst->index};
}

static struct highlight highlight_create(const struct critical_path *path)
{
    const struct trace *trace = path->profile->steps->trace;
    struct highlight highlight = {
        .marks = memory_array(trace->node_count, sizeof *highlight.marks),
        .has_work = memory_array(trace->graph_count, sizeof *highlight.has_work),
        .hops = memory_array(path->path_count, sizeof *highlight.hops),
    };
    for (size_t i = 0; i < path->operation_count; i++) {
        const struct operation *operation = &path->operations[i];
        highlight.has_work[operation->node->graph->index] = true;
        for (const struct node *node = operation->node; node; node = node->owner)
            mark_add(&highlight.marks[node->index], operation);
        for (const struct node *scope = operation->node->parent; scope; scope = scope->parent)
            mark_add(&highlight.marks[scope->index], operation);
        if (i > 0 && operation->on_path)
            highlight.hops[highlight.hop_count++] = hop_make(operation[-1].node, operation->node);
    }
    qsort(highlight.hops, highlight.hop_count, sizeof *highlight.hops, hop_compare);
    return highlight;
}

static void node_decorate(void *context, const struct node *node, struct dot_style *style)
{
    const struct mark *mark = &((const struct highlight *)context)->marks[node->index];
    if (mark->on_path) {
        style->colour = PATH_COLOUR;
        style->pen_width = node_is_scope(node) || node_is_owner(node) ? 1 : 3;
    } else if (mark->ran && !node_is_scope(node)) {
        strbuf_join(&style->note, "slack %s", duration_text(mark->slack_ns).text);
    }
}

static void edge_decorate(void *context, const struct edge *edge, struct dot_style *style)
{
    const struct highlight *highlight = context;
    struct hop hop = {edge->src->index, edge->dst->index};
    if (bsearch(&hop, highlight->hops, highlight->hop_count, sizeof hop, hop_compare)) {
        style->colour = PATH_COLOUR;
        style->pen_width = 3;
    }
}

bool critical_path_draw(FILE *out, const struct critical_path *path, struct error *err)
{
    const struct trace *trace = path->profile->steps->trace;
    const struct step_kind *kind = path->span->kind;
    bool is_in_scope = kind->scope != NULL;
    for (size_t i = 0; i < path->operation_count && is_in_scope; i++) {
        const struct node *node = path->operations[i].node;
        is_in_scope = node->graph->id != 0 || node_is_within(node, kind->scope);
    }
    struct filter filter = {.scope = is_in_scope ? kind->scope->inner_path : NULL};
    struct selection *eager_part = selection_create(trace, &filter, err);
    if (!eager_part)
        return false;

    struct strbuf subtitle = {""};
    strbuf_join(&subtitle, "red: the critical path of %.300s, %s", step_description(kind).text,
                duration_text(path->length_ns).text);
    struct highlight highlight = highlight_create(path);
    struct dot_options options = {
        .subtitle = subtitle.text,
        .decorate_node = node_decorate,
        .decorate_edge = edge_decorate,
        .context = &highlight,
    };
    caveats_warn(trace);
    for (size_t i = 0; i < trace->graph_count; i++)
        if (highlight.has_work[i])
            dot_write_graph(out, trace, &trace->graphs[i],
                            trace->graphs[i].id == 0 ? eager_part : NULL, &options);
    free(highlight.marks);
    free(highlight.has_work);
    free(highlight.hops);
    selection_free(eager_part);
    return true;
}
