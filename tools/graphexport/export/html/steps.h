/* The run's steps, for the page's plots of them. */
#ifndef GRAPHEXPORT_EXPORT_HTML_STEPS_H
#define GRAPHEXPORT_EXPORT_HTML_STEPS_H

#include "base/json.h"
#include "model/step/node_times.h"

/* A new array of the kinds with steady steps, the chosen one first: the wall and busy time of a
 * mean step, and its idle time by cause. */
json_t *kinds_json(const struct node_times *times);

/* A new array of the steps' wall times, in order, and empty if nothing repeats. In a long run, a
 * point stands for neighbours of one `mark`: steady, slow, other kind, warm-up, paused or
 * incomplete. It has their `count` and mean, and the `number`, start, kind and exposed
 * communication of the longest. */
json_t *history_json(const struct steps *steps, struct error *err);

#endif
