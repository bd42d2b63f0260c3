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

int idle_place_compare(const struct idle_time *left, const struct idle_time *right)
{
    return ORDER_BY(COMPARE(left->cause, right->cause), COMPARE(left->scope, right->scope),
                    text_compare(left->file, right->file), COMPARE(left->line, right->line),
                    text_compare(left->function, right->function));
}
