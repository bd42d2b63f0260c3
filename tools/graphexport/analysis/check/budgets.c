#include "analysis/check/budgets.h"

#include "model/step/data_loss.h"
#include "model/step/description.h"

#include <stdlib.h>

static bool names_step(const char *glob, const struct step_kind *kind)
{
    return kind->source != SOURCE_NONE &&
           (step_kind_matches(kind, glob) ||
            (step_kind_has_range(kind) && scope_matches(kind->scope, glob)));
}

/* Whether the call stands for work or replays that ran, and have no time. */
static bool lacks_time(const struct call *call, const struct step_profile *profile)
{
    return call->runs != 0 && ((node_is_gpu_work(call->node) && isnan(call->self_ns)) ||
                               (profile->has_untimed_work && node_has_untimed_runs(call->node)));
}

struct match_sums {
    double gpu_ns, host_ns;
    size_t count;
    bool lacks_time;
};

static struct match_sums matches_sum(const struct step_profile *profile, const char *glob)
{
    struct match_sums sums = {NAN, NAN};
    const struct call **matches = memory_array(profile->call_count, sizeof(struct call *));
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct call *call = &profile->calls[i];
        matches[i] = call->parent ? matches[call->parent - profile->calls] : NULL;
        if (!matches[i] && node_matches(call->node, glob) &&
            (call->runs != 0 || call->total_ns > 0)) {
            matches[i] = call;
            real_add_to(&sums.gpu_ns, call->total_ns);
            real_add_to(&sums.host_ns, call->host_ns);
            sums.count++;
        }
        /* A replay that was timed as a whole has the time of its work. */
        bool is_in_timed_replay =
            call->launch && call->launch->self_ns >= 0 && matches[i] && !matches[i]->launch;
        sums.lacks_time |= matches[i] && lacks_time(call, profile) && !is_in_timed_replay;
    }
    free(matches);
    return sums;
}

/* Leaves budget->kind NULL if nothing matches. The word "step" names any step, unless a scope in it
 * has that name. */
static bool kind_judge(struct budget *budget, const struct step_profile *profile, struct error *err)
{
    struct match_sums sums = matches_sum(profile, budget->glob);
    double ns;
    if (names_step(budget->glob, profile->kind) ||
        (sums.count == 0 && profile->kind->source != SOURCE_NONE &&
         strcmp(budget->glob, "step") == 0)) {
        budget->measure = BUDGET_WALL;
        ns = profile->wall_ns;
    } else if (sums.count > 0) {
        budget->measure = isnan(sums.gpu_ns) ? BUDGET_HOST : BUDGET_GPU;
        budget->match_count = sums.count;
        budget->is_estimated = profile->is_estimated;
        ns = sums.lacks_time ? NAN : budget->measure == BUDGET_GPU ? sums.gpu_ns : sums.host_ns;
    } else {
        return true;
    }
    budget->kind = profile->kind;
    budget->measured_ns = known_round(ns);
    return is_known(budget->measured_ns) ||
           error_set(err,
                     "cannot judge --budget '%s': the trace lacks times of it in %s; record with "
                     "--mode full",
                     budget->glob, step_description(profile->kind).text);
}

bool budget_judge(struct budget *budget, const struct step_profile *chosen, bool may_widen,
                  struct error *err)
{
    const struct steps *steps = chosen->steps;
    bool succeeded = kind_judge(budget, chosen, err);
    for (size_t i = 0; i < steps->kind_count && may_widen && succeeded && !budget->kind; i++) {
        const struct step_kind *kind = &steps->kinds[i];
        if (kind == chosen->kind || kind->count == 0)
            continue;
        struct step_profile *profile = step_profile_create(steps, kind, err);
        succeeded = profile && kind_judge(budget, profile, err);
        step_profile_free(profile);
    }
    return succeeded &&
           (budget->kind || error_set(err,
                                      "--budget '%s' matches no step, and no scope or kernel in a "
                                      "steady step of %s; `graphexport tree` shows their names",
                                      budget->glob, steps->trace->path));
}
