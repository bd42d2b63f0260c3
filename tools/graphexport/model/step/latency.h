/* Which part of the time from a launch on an idle device to its work's start is latency. Idle
 * causes and forecasts both go by this, so that they name the same cause. */
#ifndef GRAPHEXPORT_MODEL_STEP_LATENCY_H
#define GRAPHEXPORT_MODEL_STEP_LATENCY_H

#include "model/step/step_run.h"

enum {
    /* The most of that time, where the work may also have waited. Elsewhere all of it is. */
    LATENCY_NS = 20 * 1000,
};

struct latency_rule {
    bool may_all_wait; /* for another device, or for a host function of the step */
};

static inline struct latency_rule latency_rule_make(const struct trace *trace,
                                                    const struct step_run *run)
{
    struct latency_rule rule = {trace->device_count > 1};
    for (size_t i = 0; i < run->host_call_count; i++)
        rule.may_all_wait |= run->host_calls[i].node->kind == NODE_HOST;
    return rule;
}

/* For eager work, or the first of a replay, which may follow a node that is no GPU work. Takes NULL
 * for `launch` and `execution`. */
static inline bool latency_may_hold_wait(struct latency_rule rule, const struct launch *launch,
                                         const struct execution *execution)
{
    return rule.may_all_wait || (launch && execution && execution->node->in_count > 0);
}

#endif
