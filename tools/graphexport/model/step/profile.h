/* Reads steps' rows into the profile of a mean step, which profile_types.h describes. */
#ifndef GRAPHEXPORT_MODEL_STEP_PROFILE_H
#define GRAPHEXPORT_MODEL_STEP_PROFILE_H

#include "model/step/profile_types.h"
#include "model/step/steps.h"

/* Of the kind's steady steps. It reads a bounded number of rows. NULL on failure. */
struct step_profile *step_profile_create(const struct steps *steps, const struct step_kind *kind,
                                         struct error *err);

/* Likewise of `count` steps of one kind, at least one. */
struct step_profile *step_profile_of(const struct steps *steps,
                                     const struct step_span *const *spans, size_t count,
                                     struct error *err);

/* Takes NULL. */
void step_profile_free(struct step_profile *profile);

/* The idle time of one step, by device and then in order of time. There is none if some work has
 * no time, as that would look like a gap. The caller frees the result, which is NULL if `*count` is
 * 0. */
struct idle_interval *step_idle_create(const struct step_profile *profile,
                                       const struct step_run *run, size_t *count);

/* Whether the selection holds the call's node, or the replay that it lies in. */
bool call_is_selected(const struct call *call, const struct selection *selection);

/* Whether stalls take so much of its GPU time that reports warn of them. */
static inline bool step_profile_is_stalled(const struct step_profile *profile)
{
    return profile->stalled_ns > 0.02 * profile->charged_ns;
}

#endif
