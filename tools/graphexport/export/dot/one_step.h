/* --dot --one-step: the operations of a single step, each as often as it ran. */
#ifndef GRAPHEXPORT_EXPORT_DOT_ONE_STEP_H
#define GRAPHEXPORT_EXPORT_DOT_ONE_STEP_H

#include "export/dot/output.h"

/* Writes one digraph, and says on stderr which step it is. */
bool one_step_write(FILE *out, const struct dot_output *dot, struct error *err);

#endif
