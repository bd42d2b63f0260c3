/* Gives each nanosecond of a step's gaps its cause. docs/commands/report.md has the rules. */
#ifndef GRAPHEXPORT_MODEL_STEP_GAP_CAUSES_H
#define GRAPHEXPORT_MODEL_STEP_GAP_CAUSES_H

#include "model/step/busy.h"
#include "model/step/host_timeline.h"
#include "model/step/profile_types.h"

/* By device, then in order of time. Of the profile it reads only `steps`, `roles` and `lines`. The
 * caller frees the result, which is NULL if `*count` is 0. */
struct idle_interval *gap_causes_create(const struct step_profile *profile, const struct busy *busy,
                                        const struct host_timeline *host, size_t *count);

#endif
