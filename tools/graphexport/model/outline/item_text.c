#include "model/outline/item_text.h"

#include <inttypes.h>
#include <string.h>

static void body_title_add(struct strbuf *title, const struct item *item)
{
    if (strcmp(item->node->name, "if") == 0 && item->body <= 1)
        strbuf_join(title, item->body == 0 ? "then" : "else");
    else
        strbuf_join(title, "case %" PRId64, item->body);
}

struct strbuf item_title(const struct item *item)
{
    struct strbuf title = {""};
    const struct node *node = item->node;
    const struct node *first = node ? node : item->first_child->node;
    if (node && item->kind == ITEM_BODY)
        body_title_add(&title, item);
    else if (!node || (item->repeats > 1 && item->kind == ITEM_SCOPE))
        strbuf_join(&title, "%.200s … %.200s", node_own_name(first), node_own_name(item->last));
    else if (node->kind == NODE_GRAPH_LAUNCH && node->target)
        strbuf_join(&title, "replay of %s", graph_title(node->target).text);
    else
        strbuf_join(&title, "%s", node_own_name(node));
    return title;
}

struct strbuf item_facts(const struct item *item)
{
    if (item->kind == ITEM_WORK)
        return node_shape(item->node);
    struct strbuf facts = {""};
    if (item->inferred && item->repeats < 2)
        strbuf_join(&facts, "inferred");
    if (!item->closed)
        return facts;
    if (item->same_as)
        strbuf_join(&facts, "same as %.200s", node_own_name(item->same_as->node));
    if (item->kernel_count > 0)
        strbuf_join_count(&facts, (int64_t)item->kernel_count, "kernel");
    if (item->work_count > item->kernel_count)
        strbuf_join_count(&facts, (int64_t)(item->work_count - item->kernel_count),
                          item->kernel_count > 0 ? "other node" : "node");
    if (item->work_count == 0)
        strbuf_join(&facts, "no GPU work");
    return facts;
}

struct strbuf item_repeats(const struct item *item)
{
    struct strbuf repeats = {""};
    if (item->repeats < 2)
        return repeats;
    strbuf_join(&repeats, "×%zu%s%s", item->repeats, item->chained ? " in a row" : "",
                item->inferred ? ", inferred" : "");
    struct quantity least = duration_text(item->min_mean_ns);
    struct quantity most = duration_text(item->max_mean_ns);
    if (item->partial || strcmp(least.text, most.text) == 0)
        return repeats;
    if (item->kind == ITEM_SCOPE)
        strbuf_join(&repeats, "%s to %s (%.200s)", least.text, most.text,
                    node_own_name(item->slowest));
    else
        strbuf_join(&repeats, "%s to %s", least.text, most.text);
    return repeats;
}

static void replays_add(struct strbuf *facts, const struct outline *outline)
{
    const struct graph *graph = outline->graph;
    if (graph->launch_count == 0) {
        strbuf_join(facts, "no replay recorded");
        return;
    }
    strbuf_join_count(facts, graph->launch_count, "replay");
    int64_t replay_ns =
        outline->times ? outline->times->graphs[graph->index].replay_ns : graph_replay_ns(graph);
    if (is_known(replay_ns))
        strbuf_join(facts, "%s of GPU time a replay", duration_text(replay_ns).text);
}

struct strbuf outline_facts(const struct outline *outline)
{
    const struct graph *graph = outline->graph;
    struct strbuf facts = {""};
    if (graph->id == 0) {
        strbuf_join_count(&facts, (int64_t)graph->kernel_count, "kernel");
        if (is_known(outline->graph_ns))
            strbuf_join(&facts, "%s of GPU time", duration_text(outline->graph_ns).text);
        return facts;
    }
    strbuf_join(&facts, "%s%s", graph->failed ? "failed " : "origin: ", graph->origin);
    strbuf_join_count(&facts, (int64_t)graph->kernel_count, "kernel");
    if (graph->build_count > 1)
        strbuf_join(&facts, "built %s times", count_text(graph->build_count).text);
    if (!graph->failed)
        replays_add(&facts, outline);
    if (graph->same_as)
        strbuf_join(&facts, "same as graph %" PRId64, graph->same_as->id);
    return facts;
}
