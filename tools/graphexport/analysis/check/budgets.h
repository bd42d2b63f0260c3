/* --budget: whether a mean step, or a part of it, takes no longer than it may. */
#ifndef GRAPHEXPORT_ANALYSIS_CHECK_BUDGETS_H
#define GRAPHEXPORT_ANALYSIS_CHECK_BUDGETS_H

#include "model/step/profile.h"

enum budget_measure {
    BUDGET_WALL, /* of a step */
    BUDGET_GPU,  /* the charged time of all matching scopes and kernels in a step */
    BUDGET_HOST, /* of matching scopes that hold no GPU work */
};

struct budget {
    const char *glob;
    int64_t limit_ns;

    /* Set by budget_judge(). */
    enum budget_measure measure;
    const struct step_kind *kind;
    int64_t measured_ns;
    size_t match_count; /* of outermost scopes and kernels */
    bool is_estimated;
};

/* In the kind of `chosen` or, with `may_widen`, in the first other kind that has a match. Fails if
 * nothing matches, or what does has no time. */
bool budget_judge(struct budget *budget, const struct step_profile *chosen, bool may_widen,
                  struct error *err);

static inline bool budget_is_met(const struct budget *budget)
{
    return budget->measured_ns <= budget->limit_ns;
}

#endif
