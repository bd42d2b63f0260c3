/* Whether two nodes, of any traces, are the same work: the same thing, launched in one shape. */
#ifndef GRAPHEXPORT_TRACE_SIGNATURE_H
#define GRAPHEXPORT_TRACE_SIGNATURE_H

#include "trace/trace.h"

/* A hash of what the node runs. It leaves out the serial number with which Inductor and XLA end a
 * generated kernel's name, since one added kernel renumbers all later ones. */
uint64_t work_identity(const struct node *node);

/* Whether its runs had several shapes or sizes, of which the trace holds only the first. */
bool work_shape_varies(const struct node *node);

/* A hash of a kernel's grid, block, cluster and dynamic shared memory, or of a transfer's size. All
 * shapes that vary are equal. */
uint64_t work_shape(const struct node *node);

#endif
