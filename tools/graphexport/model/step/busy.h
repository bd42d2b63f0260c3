/* When the devices were busy in one step, with each busy nanosecond charged once. */
#ifndef GRAPHEXPORT_MODEL_STEP_BUSY_H
#define GRAPHEXPORT_MODEL_STEP_BUSY_H

#include "model/step/step_run.h"

/* A stretch of the step's wall time in which one piece of work ran. It may be empty. */
struct busy_interval {
    const struct execution *execution; /* NULL for a replay that has no executions */
    const struct launch *launch;       /* NULL for eager work */
    size_t device_index;               /* in trace.devices; 0 if the device is unknown */
    int64_t start_ns, end_ns;
    int64_t shift_ns;    /* how much later than in truth it lies; see busy_charge() */
    int64_t duration_ns; /* the work's own; 0 in the second of its two intervals */
    double charged_ns;
    double exposed_ns; /* of a collective: see struct collective */
    bool is_estimate;  /* it only keeps its time from being idle, and is charged nothing */
};

struct gap {
    size_t device_index;
    int64_t start_ns, end_ns;
    const struct busy_interval *next; /* NULL at the end of the step */
};

/* Borrows the run. Starts zeroed, and can be used for one step after another. */
struct busy {
    struct busy_interval *intervals;
    struct gap *gaps; /* of the devices that have intervals */
    size_t interval_count, gap_count;
    double exposed_ns;   /* of all intervals */
    bool has_false_ends; /* some ends could not be true, and the next start was taken instead */

    size_t interval_capacity, gap_capacity;
    struct node_end *node_ends; /* by node index */
};

/* Lists the run's work that has a start and an end. Work that starts before its predecessor has
 * ended, by a graph's edge or on its stream, starts at that end. */
void busy_list(struct busy *busy, const struct trace *trace, const struct step_run *run);

/* Adds an interval for a replay that was not measured. */
void busy_add_estimate(struct busy *busy, const struct launch *launch, size_t device_index,
                       int64_t start_ns, int64_t end_ns);

/* Sets exposed_ns from the times at which the work really ran, so before busy_charge(). */
void busy_expose(struct busy *busy, const struct trace *trace, const struct step_run *run);

/* Cuts the intervals to the step's wall time, shares their overlaps equally, and lists the gaps.
 *
 * Work on another stream may run before the step starts, as a prefetch does. It is moved later by
 * whole steps, and so stands for the same work of a later step, which ran in this one's time.
 * If the wall time is unknown, nothing is cut and there are no gaps. */
void busy_charge(struct busy *busy, const struct step_span *span);

void busy_free(struct busy *busy);

/* Of one step. Both are UNKNOWN if some of its work was not measured. */
struct step_times {
    int64_t busy_ns;    /* of its busiest device */
    int64_t exposed_ns; /* of its collectives; also UNKNOWN if a replay was timed as a whole */
};

/* For these two, `busy` only saves allocations from one step to the next. */
struct step_times step_times_of(struct busy *busy, const struct trace *trace,
                                const struct step_run *run);
bool step_times_read(struct step_times *times, struct busy *busy, const struct steps *steps,
                     const struct step_span *span, struct error *err);

/* In trace.devices, and 0 for an id that is not there. */
size_t device_index_of(const struct trace *trace, int64_t device);

#endif
