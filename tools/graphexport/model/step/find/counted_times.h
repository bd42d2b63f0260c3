/* A replay that was only counted has no GPU times, yet it delays the steps after it if the host
 * runs ahead. This gives it an estimate, so that sampled runs have steps of the right length. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_COUNTED_TIMES_H
#define GRAPHEXPORT_MODEL_STEP_FIND_COUNTED_TIMES_H

#include "model/step/find/events.h"

/* Queues such replays one after another, each as long as its graph's last measured replay, and then
 * fits them before the next measured work or sync. */
void counted_times_estimate(struct events *events);

#endif
