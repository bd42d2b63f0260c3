/* A timeline of one or more traces, as Chrome trace JSON. */
#ifndef GRAPHEXPORT_EXPORT_PERFETTO_PERFETTO_H
#define GRAPHEXPORT_EXPORT_PERFETTO_PERFETTO_H

#include "export/perfetto/flows.h"
#include "export/perfetto/time_window.h"
#include "trace/selection.h"

struct perfetto_options {
    const char *output; /* NULL for stdout */
    struct filter filter;
    struct time_window_request window;
    enum flow_choice flows;
    bool labels_op;
};

/* `paths` holds at least one trace, and ends with NULL. */
bool perfetto_write(char *const *paths, const struct perfetto_options *options, struct error *err);

#endif
