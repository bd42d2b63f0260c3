/* Which steps to read, when there are too many to read them all. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_SAMPLE_H
#define GRAPHEXPORT_MODEL_STEP_STEP_SAMPLE_H

#include "model/step/step_types.h"

struct sampled_step {
    const struct step_span *span;
    double weight; /* how many steps it stands for */
};

/* Groups steps of like wall time, and takes the middle one of each group. A step that is slow
 * enough to move the mean is a group of its own, and no period in the steps can mislead the choice.
 * Steps that lack times are left out if there are others. The fewer they are of `all` steps, the
 * fewer are read. The caller frees the result. */
struct sampled_step *step_sample_create(const struct steps *all,
                                        const struct step_span *const *spans, size_t count,
                                        size_t *sample_count);

/* Likewise about `group_count` of a kind's best measured steady steps. */
struct sampled_step *step_sample_of_best(const struct step_kind *kind, double group_count,
                                         size_t *sample_count);

#endif
