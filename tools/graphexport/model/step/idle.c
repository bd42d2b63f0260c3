#include "model/step/idle.h"

const char *idle_cause_name(enum idle_cause cause)
{
    static const char *const names[IDLE_CAUSE_COUNT] = {
        [IDLE_DATA_LOADER] = "data_loader", [IDLE_SYNC] = "sync",     [IDLE_LAUNCH] = "launch",
        [IDLE_GRAPH_BUILD] = "graph_build", [IDLE_ALLOC] = "alloc",   [IDLE_COMPILE] = "compile",
        [IDLE_DEPENDENCY] = "dependency",   [IDLE_TRACER] = "tracer", [IDLE_HOST] = "host",
    };
    return names[cause];
}
