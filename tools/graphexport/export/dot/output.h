/* What --dot and --svg share: which graphs are drawn, how, and where each goes. */
#ifndef GRAPHEXPORT_EXPORT_DOT_OUTPUT_H
#define GRAPHEXPORT_EXPORT_DOT_OUTPUT_H

#include "cmd/command.h"
#include "export/dot/dot.h"

/* Past this a picture is hard to read and, if it has many edges, slow to lay out. */
enum {
    COMFORTABLE_BOX_COUNT = 1000
};

struct dot_output {
    const struct report *report;
    struct dot_options options;
    const char *extension;   /* ".dot" */
    struct strbuf *suffixes; /* by graph index */
};

/* Takes the options from the command line, and says on stderr what the trace lacks. */
struct dot_output dot_output_begin(const struct report *report, const char *extension);
void dot_output_end(struct dot_output *dot);

/* An empty eager graph is left out, unless there is no other or --graph asks for it. */
bool dot_output_include(const struct dot_output *dot, const struct graph *graph);

/* Whether -o is a prefix for a file per graph, rather than absent or a name with the extension. */
bool dot_output_go_to_files(const struct dot_output *dot);

/* Writes `text` to PREFIX_<id>.ext, or for a later build to PREFIX_<id>_<build>.ext. */
bool dot_output_save(const struct dot_output *dot, const struct graph *graph, int64_t build,
                     const char *text, struct error *err);

/* The graph in DOT. The caller frees it. */
char *dot_output_draw(const struct dot_output *dot, const struct graph *graph,
                      struct dot_size *size);

#endif
