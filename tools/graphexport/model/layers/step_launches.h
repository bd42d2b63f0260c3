/* What one step launched, in order: eager work and replays, but no replayed execution. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_STEP_LAUNCHES_H
#define GRAPHEXPORT_MODEL_LAYERS_STEP_LAUNCHES_H

#include "model/step/steps.h"
#include "trace/moved_runs.h"

enum {
    MAX_STEP_WORK = 1 << 18 /* a longer step is not searched for layers */
};

struct launched {
    const struct node *node;
    enum run_table table;
    int64_t offset;                     /* of its id from the step's first in that table */
    int64_t stream, duration_ns, bytes; /* of eager work; each may be UNKNOWN */
};

struct step_launches {
    struct launched *items;
    size_t count, capacity;
    int64_t first_ids[RUN_TABLE_COUNT];
    struct query eager, replays;
};

struct step_launches step_launches_begin(const struct trace *trace);

/* Replaces the items. There are none if the step is too long, or after a failure. */
void step_launches_read(struct step_launches *launches, const struct step_span *span);

/* Equal for steps that launched the same nodes in the same way. */
uint64_t step_launches_hash(const struct step_launches *launches);

/* False if any reading failed. */
bool step_launches_end(struct step_launches *launches, struct error *err);

#endif
