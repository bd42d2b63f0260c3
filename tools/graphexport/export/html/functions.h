/* The kernels' full names and source lines, which the page holds once however often they run. */
#ifndef GRAPHEXPORT_EXPORT_HTML_FUNCTIONS_H
#define GRAPHEXPORT_EXPORT_HTML_FUNCTIONS_H

#include "base/json.h"
#include "trace/selection.h"

/* A new object, also after a failure, by the id of each function that a selected node launches. */
json_t *functions_json(const struct trace *trace, const struct selection *selection,
                       struct error *err);

#endif
