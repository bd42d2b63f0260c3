#include "base/escape.h"
#include "base/units.h"
#include "cmd/command.h"
#include "model/outline/graph_suffix.h"
#include "model/outline/item_text.h"
#include "report/caveats.h"

#include <stdlib.h>

enum {
    MAX_TITLE_COLUMNS = 100
};

#define FIGURES_FORMAT "%9s %6s %9s %9s  "

static void styled_write(const struct output *output, enum style style, const char *before,
                         const char *text, const char *after)
{
    if (!*text)
        return;
    fprintf(output->file, "%s%s", before, output_style(output, style));
    text_write(output->file, text, TEXT_TERMINAL);
    fprintf(output->file, "%s%s", output_style(output, STYLE_PLAIN), after);
}

static void figures_write(FILE *out, const struct outline *outline, const struct item *item)
{
    if (item->partial) {
        fprintf(out, FIGURES_FORMAT, "", "", "", "");
        return;
    }
    char total[sizeof(struct quantity) + 1];
    snprintf(total, sizeof total, "%s%s", item->estimated ? "~" : "",
             duration_text(item->total_ns).text);
    fprintf(out, FIGURES_FORMAT, total, item_share_text(outline, item).text,
            duration_text(item_mean_ns(item)).text, count_text(item->runs).text);
}

/* The lines that pass by on the way to the later siblings of `item` and of those around it. */
static void rails_write(FILE *out, const struct item *item)
{
    if (item->parent->kind == ITEM_ROOT)
        return;
    rails_write(out, item->parent);
    fputs(item->next_sibling ? "│  " : "   ", out);
}

static struct strbuf item_details(const struct item *item, bool labels_op)
{
    struct strbuf details = {""};
    const struct node *node = item->node;
    if (labels_op && item->kind == ITEM_WORK)
        strbuf_join(&details, "%s", node->short_name);
    strbuf_join(&details, "%s", item_facts(item).text);
    if (node)
        strbuf_join(&details, "%s", node_source(node).text);
    if (!item->partial && !is_known(item->total_ns) && is_known(item_host_mean_ns(item)))
        strbuf_join(&details, "%s on the host", duration_text(item_host_mean_ns(item)).text);
    return details;
}

static void item_write(const struct report *report, const struct outline *outline,
                       const struct item *item)
{
    const struct output *output = &report->output;
    FILE *out = output->file;
    bool labels_op = report->arguments->labels_op;
    figures_write(out, outline, item);
    if (item->parent->kind != ITEM_ROOT) {
        rails_write(out, item->parent);
        fputs(item->next_sibling ? "├─ " : "└─ ", out);
    }
    struct strbuf title = item_title(item);
    fputs(output_style(output, item->kind == ITEM_WORK ? STYLE_PLAIN : STYLE_BOLD), out);
    text_write_clipped(
        out, labels_op && item->kind == ITEM_WORK ? node_operation(item->node) : title.text,
        TEXT_TERMINAL, MAX_TITLE_COLUMNS);
    fputs(output_style(output, STYLE_PLAIN), out);
    styled_write(output, STYLE_CYAN, "  ", item_repeats(item).text, "");
    styled_write(output, STYLE_DIM, "  ", item_details(item, labels_op).text, "");
    fputc('\n', out);
    for (const struct item *child = item_content(item); child; child = child->next_sibling)
        item_write(report, outline, child);
}

static void graph_write(const struct report *report, const struct outline *outline,
                        const char *suffix)
{
    const struct output *output = &report->output;
    styled_write(output, STYLE_BOLD, "", graph_title(outline->graph).text, "");
    styled_write(output, STYLE_PLAIN, "  (", suffix, ")");
    styled_write(output, STYLE_PLAIN, "\n", graph_facts(outline->graph).text, "\n");
    styled_write(output, STYLE_RED, "", graph_failure(outline->graph).text, "\n");
    if (outline->root->first_child)
        fprintf(output->file, "%s%9s %6s %9s %9s%s\n", output_style(output, STYLE_DIM), "GPU time",
                "share", "mean", "runs", output_style(output, STYLE_PLAIN));
    for (const struct item *item = outline->root->first_child; item; item = item->next_sibling)
        item_write(report, outline, item);
}

static json_t *children_json(const struct outline *outline, const struct item *parent);

static json_t *item_json(const struct outline *outline, const struct item *item)
{
    const struct node *node = item->kind == ITEM_BODY ? NULL : item->node;
    const char *kind = node                      ? node_kind_name(node->kind)
                       : item->kind == ITEM_BODY ? "body"
                                                 : "repeat";
    json_t *object = json_pack("{so ss so so}", "id", json_known(node ? node->id : UNKNOWN), "kind",
                               kind, "name", json_text(node ? node->name : item_title(item).text),
                               "op", json_text(node ? node->op : NULL));
    if (!item->partial)
        json_object_update_new(
            object, json_pack("{so so so so sb sI}", "runs", json_known(item->runs), "total_ns",
                              json_known(item->total_ns), "mean_ns", json_known(item_mean_ns(item)),
                              "share", json_finite(item_share(outline, item)), "estimated",
                              item->estimated, "kernels", (json_int_t)item->kernel_count));
    if (item->repeats > 1)
        json_object_update_new(object, json_pack("{sI sb}", "repeats", (json_int_t)item->repeats,
                                                 "inferred", item->inferred));
    if (item->repeats > 1 && !item->partial)
        json_object_update_new(object,
                               json_pack("{so so}", "min_mean_ns", json_known(item->min_mean_ns),
                                         "max_mean_ns", json_known(item->max_mean_ns)));
    if (item->same_as)
        json_object_set_new(object, "same_as", json_known(item->same_as->node->id));
    if (item_content(item))
        json_object_set_new(object, "children", children_json(outline, item));
    return object;
}

static json_t *children_json(const struct outline *outline, const struct item *parent)
{
    json_t *children = json_array();
    for (const struct item *child = item_content(parent); child; child = child->next_sibling)
        json_array_append_new(children, item_json(outline, child));
    return children;
}

static json_t *graph_json(const struct outline *outline, const char *suffix)
{
    const struct graph *graph = outline->graph;
    return json_pack("{so so so so so so so}", "id", json_known(graph->id), "name",
                     json_text(graph->name), "mark", json_text(*suffix ? suffix : NULL), "status",
                     json_text(graph->failed ? "failed" : "ok"), "error", json_text(graph->error),
                     "launch_count", json_known(graph->launch_count), "children",
                     children_json(outline, outline->root));
}

static enum status tree_report(struct report *report, struct error *err)
{
    (void)err;
    const struct trace *trace = report->trace;
    FILE *out = report->output.file;
    struct strbuf *suffixes = graph_suffixes_create(trace);
    json_t *graphs = report->arguments->json ? json_array() : NULL;
    const char *gap = "";
    for (size_t i = 0; i < trace->graph_count; i++) {
        if (!selection_has_graph(report->selection, &trace->graphs[i]))
            continue;
        struct outline *outline =
            outline_create(&trace->graphs[i], report->selection,
                           &(struct outline_options){.fold = report->arguments->fold});
        if (graphs) {
            json_array_append_new(graphs, graph_json(outline, suffixes[i].text));
        } else {
            fputs(gap, out);
            graph_write(report, outline, suffixes[i].text);
            gap = "\n";
        }
        outline_free(outline);
    }
    free(suffixes);

    if (graphs) {
        json_print(out, json_pack("{so so}", "graphs", graphs, "caveats", caveats_json(trace)));
    } else if (caveats_exist(trace)) {
        fputs(gap, out);
        caveats_write(&report->output, trace);
    }
    return STATUS_OK;
}

const struct command format_tree = {
    .name = "tree",
    .usage = "DB --tree [options]",
    .summary = "Each graph's layers, bricks and kernels, with their time",
    .description = "A total marked ~ is estimated from the runs that were measured.",
    .examples = "graphexport db.sqlite --tree --fold\n"
                "graphexport db.sqlite --tree --graph 1 --scope 'layer 3' --depth 2",
    .shared_options = OPTION_OUTPUT | OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_FOLD |
                      OPTION_UNIQUE | OPTION_LABELS | OPTION_JSON,
    .report = tree_report,
};
