/* A trace's graphs, or one of its steps, drawn and written to their files. */
#ifndef GRAPHEXPORT_EXPORT_DOT_PICTURES_H
#define GRAPHEXPORT_EXPORT_DOT_PICTURES_H

#include "export/dot/dot.h"
#include "model/step/steps.h"

/* Past this a picture is hard to read and, if it has many edges, slow to lay out. */
enum {
    COMFORTABLE_BOX_COUNT = 1000
};

struct picture_options {
    struct dot_options dot;
    const char *format; /* "dot", or one that Graphviz renders: "svg", "png" or "pdf" */
    const char *output; /* NULL for stdout */
    bool is_prefix; /* write OUTPUT_<id>.FORMAT, OUTPUT_<id>_<build>.FORMAT or OUTPUT_step.FORMAT */
    bool every_build;
};

/* One DOT or SVG file holds all selected graphs, and a file of another format the busiest. */
bool pictures_of_graphs(const struct trace *trace, const struct selection *selection,
                        const struct picture_options *options, struct error *err);

/* The typical step of the chosen kind, with each operation as often as it ran. Only the filter's
 * scope and depth apply. */
bool picture_of_step(const struct steps *steps, const struct filter *filter,
                     const struct picture_options *options, struct error *err);

#endif
