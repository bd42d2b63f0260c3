#include "export/dot/output.h"

#include "model/outline/graph_suffix.h"
#include "report/caveats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct pictures pictures_begin(const struct report *report, const char *extension)
{
    const struct arguments *arguments = report->arguments;
    caveats_warn(report->trace);
    return (struct pictures){
        .report = report,
        .options = {.outline.fold = arguments->fold,
                    .hierarchy = argument_flag(arguments, "hierarchy"),
                    .labels_op = arguments->labels_op},
        .extension = extension,
        .marks = graph_marks_create(report->trace),
    };
}

void pictures_end(struct pictures *pictures)
{
    free(pictures->marks);
}

bool pictures_include(const struct pictures *pictures, const struct graph *graph)
{
    const struct report *report = pictures->report;
    return selection_has_graph(report->selection, graph) &&
           (graph->id != 0 || graph->node_count > 0 || report->trace->graph_count == 1 ||
            report->arguments->filter.graphs);
}

bool pictures_go_to_files(const struct pictures *pictures)
{
    const char *output = pictures->report->arguments->output;
    if (!output || strcmp(output, "-") == 0 || strncmp(output, "/dev/std", strlen("/dev/std")) == 0)
        return false;
    const char *extension = strrchr(output, '.');
    return !extension || strcmp(extension, pictures->extension) != 0;
}

bool pictures_save(const struct pictures *pictures, const struct graph *graph, int64_t build,
                   const char *text, struct error *err)
{
    const char *prefix = pictures->report->arguments->output;
    char *path = build > 1
                     ? memory_format("%s_%" PRId64 "_%" PRId64 "%s", prefix, graph->id, build,
                                     pictures->extension)
                     : memory_format("%s_%" PRId64 "%s", prefix, graph->id, pictures->extension);
    struct output output;
    if (output_open(&output, path, err))
        fputs(text, output.file);
    free(path);
    return output_close(&output, err);
}

char *pictures_draw(const struct pictures *pictures, const struct graph *graph,
                    struct dot_size *size)
{
    struct dot_options options = pictures->options;
    options.subtitle = pictures->marks[graph->index].text;

    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        memory_exhausted();
    *size = dot_write_graph(memory, pictures->report->trace, graph, pictures->report->selection,
                            &options);
    if (ferror(memory) || fclose(memory) != 0)
        memory_exhausted();
    return text;
}
