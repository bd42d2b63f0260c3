#include "export/dot/output.h"

#include "model/outline/graph_suffix.h"
#include "report/caveats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct dot_output dot_output_begin(const struct report *report, const char *extension)
{
    const struct arguments *arguments = report->arguments;
    caveats_warn(report->trace);
    return (struct dot_output){
        .report = report,
        .options = {.outline.fold = arguments->fold,
                    .hierarchy = argument_flag(arguments, "hierarchy"),
                    .labels_op = arguments->labels_op},
        .extension = extension,
        .suffixes = graph_suffixes_create(report->trace),
    };
}

void dot_output_end(struct dot_output *dot)
{
    free(dot->suffixes);
}

bool dot_output_include(const struct dot_output *dot, const struct graph *graph)
{
    const struct report *report = dot->report;
    return selection_has_graph(report->selection, graph) &&
           (graph->id != 0 || graph->node_count > 0 || report->trace->graph_count == 1 ||
            report->arguments->filter.graphs);
}

bool dot_output_go_to_files(const struct dot_output *dot)
{
    const char *output = dot->report->arguments->output;
    if (!output || strcmp(output, "-") == 0 || strncmp(output, "/dev/std", strlen("/dev/std")) == 0)
        return false;
    const char *extension = strrchr(output, '.');
    return !extension || strcmp(extension, dot->extension) != 0;
}

bool dot_output_save(const struct dot_output *dot, const struct graph *graph, int64_t build,
                     const char *text, struct error *err)
{
    const char *prefix = dot->report->arguments->output;
    char *path = build > 1 ? memory_format("%s_%" PRId64 "_%" PRId64 "%s", prefix, graph->id, build,
                                           dot->extension)
                           : memory_format("%s_%" PRId64 "%s", prefix, graph->id, dot->extension);
    struct output output;
    if (output_open(&output, path, err))
        fputs(text, output.file);
    free(path);
    return output_close(&output, err);
}

char *dot_output_draw(const struct dot_output *dot, const struct graph *graph,
                      struct dot_size *size)
{
    struct dot_options options = dot->options;
    options.subtitle = dot->suffixes[graph->index].text;

    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        memory_exhausted();
    *size = dot_write_graph(memory, dot->report->trace, graph, dot->report->selection, &options);
    if (ferror(memory) || fclose(memory) != 0)
        memory_exhausted();
    return text;
}
