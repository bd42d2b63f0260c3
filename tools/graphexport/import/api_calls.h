/* What a call of CUDA's runtime, its driver or HIP does, as far as its name tells. */
#ifndef GRAPHEXPORT_IMPORT_API_CALLS_H
#define GRAPHEXPORT_IMPORT_API_CALLS_H

#include "event/event.h"

enum api_role {
    API_OTHER,
    API_KERNEL_LAUNCH,
    API_GRAPH_LAUNCH,
    API_HOST_CALL,
    API_GRAPH_BUILD,
    API_BEGIN_CAPTURE,
    API_END_CAPTURE,
    API_COMPILE,
};

struct api_meaning {
    const char *prefix; /* of the name, after "cuda", "cu" or "hip" */
    enum api_role role;
    enum node_kind kind; /* these two of an API_HOST_CALL */
    enum variant variant;
};

/* Never NULL. */
const struct api_meaning *api_meaning_of(const char *name);

#endif
