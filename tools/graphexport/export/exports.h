/* The exports of one trace that need nothing but a stream. Each says on stderr, or in its output,
 * what the trace lacks. */
#ifndef GRAPHEXPORT_EXPORT_EXPORTS_H
#define GRAPHEXPORT_EXPORT_EXPORTS_H

#include "model/step/profile.h"

#include <stdio.h>

/* In the order of the words of --rows. */
enum csv_table {
    CSV_NODES,
    CSV_EDGES,
    CSV_GRAPHS,
    CSV_EXECUTIONS,
};

bool csv_write(FILE *out, const struct trace *trace, const struct selection *selection,
               enum csv_table table, struct error *err);

/* One JSON object with the graphs, nodes and edges. */
void dump_write(FILE *out, const struct trace *trace, const struct selection *selection);

/* The adjacency matrix as an .npz file: of the edges, or else of the tree of scopes. */
bool csr_write(FILE *out, const struct trace *trace, const struct selection *selection,
               bool hierarchy, struct error *err);

/* Folded stacks, with the charged GPU time of a mean step. */
void flame_graph_write(FILE *out, const struct step_profile *profile,
                       const struct selection *selection, bool labels_op);

#endif
