/* The PTX of one kernel's module. */
#ifndef GRAPHEXPORT_EXPORT_PTX_H
#define GRAPHEXPORT_EXPORT_PTX_H

#include "analysis/source/kernels.h"
#include "base/output.h"

/* Fails unless the list holds exactly one kernel, and the trace has its PTX. A file or a pipe gets
 * the very bytes, so that their hash is the trace's. */
bool ptx_write(const struct output *output, const struct trace *trace,
               const struct kernel_list *list, struct error *err);

#endif
