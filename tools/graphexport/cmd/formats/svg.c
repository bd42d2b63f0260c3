#include "export/dot/graphviz.h"
#include "export/dot/output.h"
#include "export/dot/svg_stack.h"
#include "base/units.h"

#include <inttypes.h>
#include <stdlib.h>

/* With more, Graphviz would seem to hang. */
enum {
    MAX_BOX_COUNT = 10 * COMFORTABLE_BOX_COUNT
};

/* NULL on failure. The caller frees the result. */
static char *graph_render(const struct pictures *pictures, const struct graph *graph,
                          struct error *err)
{
    struct dot_size size;
    char *source = pictures_draw(pictures, graph, &size);
    char *document = NULL;
    if (size.closed_depth > 0)
        message_print("graph %" PRId64
                      " is cut to %d level%s to stay readable: --scope or --depth shows more",
                      graph->id, size.closed_depth, plural(size.closed_depth));
    if (size.box_count > MAX_BOX_COUNT)
        error_set(err,
                  "graph %" PRId64
                  " has %s boxes, too many to lay out: try --scope, --depth or --tree",
                  graph->id, count_text((int64_t)size.box_count).text);
    else
        document = graphviz_render(source, "svg", err);
    free(source);
    return document;
}

static void graphs_render(const struct pictures *pictures, struct sheet *sheet, struct error *err)
{
    const struct trace *trace = pictures->report->trace;
    for (size_t i = 0; i < trace->graph_count && !error_is_set(err); i++) {
        const struct graph *graph = &trace->graphs[i];
        char *document =
            pictures_include(pictures, graph) ? graph_render(pictures, graph, err) : NULL;
        if (document && pictures_go_to_files(pictures)) {
            pictures_save(pictures, graph, 1, document, err);
            free(document);
        } else if (document) {
            sheet->documents =
                memory_grow(sheet->documents, sheet->count, &sheet->capacity, sizeof document);
            sheet->documents[sheet->count++] = document;
        }
    }
}

static enum status svg_report(struct report *report, struct error *err)
{
    const struct arguments *arguments = report->arguments;
    bool unfolded = argument_flag(arguments, "no-fold") || arguments->labels_op;
    if (unfolded && arguments->fold) {
        error_set(err, "--fold cannot go with --no-fold or --labels op");
        return STATUS_ERROR;
    }
    struct pictures pictures = pictures_begin(report, ".svg");
    pictures.options.outline.fold = !unfolded;
    pictures.options.outline.max_boxes =
        unfolded || arguments->filter.depth ? 0 : COMFORTABLE_BOX_COUNT;

    struct sheet sheet = {0};
    graphs_render(&pictures, &sheet, err);
    if (!error_is_set(err) && !pictures_go_to_files(&pictures) &&
        output_open(&report->output, arguments->output, err))
        sheet_write(report->output.file, &sheet);
    for (size_t i = 0; i < sheet.count; i++)
        free(sheet.documents[i]);
    free(sheet.documents);
    pictures_end(&pictures);
    return STATUS_OK;
}

const struct command format_svg = {
    .name = "svg",
    .usage = "DB --svg [-o PREFIX] [options]",
    .summary = "The graphs as pictures, with repeated layers folded",
    .description =
        "Needs Graphviz's dot. On stdout or in one file, the graphs stand one below the other.",
    .examples = "graphexport db.sqlite --svg -o graph\n"
                "graphexport db.sqlite --svg --graph 1 --depth 3 -o overview.svg",
    .shared_options =
        OPTION_GRAPH | OPTION_SCOPE | OPTION_DEPTH | OPTION_FOLD | OPTION_UNIQUE | OPTION_LABELS,
    .options =
        (const struct command_option[]){
            {"output", "PREFIX", "write PREFIX_<id>.svg for each graph, or all to a NAME.svg"},
            {"hierarchy", NULL, "draw the tree of scopes and work instead of the flow"},
            {"no-fold", NULL, "draw every layer"},
            {0},
        },
    .opens_output = true,
    .report = svg_report,
};
