/* What a step would gain without the casts, copies or syncs of a habit. They are removed together,
 * as the gains of single ones do not add up. */
#include "analysis/check/context.h"
#include "analysis/headroom/remedy.h"
#include "base/key_table.h"

#include <stdlib.h>

static double saving_ns(const struct forecast *forecast, const bool *is_removed)
{
    struct delay_edits change = {0};
    for (size_t i = 0; i < forecast->work_count; i++)
        if (is_removed[forecast->work[i].node->index])
            work_remove(&change, forecast, &forecast->work[i]);
    for (size_t i = 0; i < forecast->wait_count; i++)
        if (forecast->waits[i].is_midway && is_removed[forecast->waits[i].node->index])
            wait_remove(&change, &forecast->waits[i]);
    double ns = change.count > 0 ? forecast_saving_ns(forecast, &change) : NAN;
    free(change.edits);
    return ns;
}

static int by_finding(const void *left, const void *right)
{
    return COMPARE(((const struct removal *)left)->finding,
                   ((const struct removal *)right)->finding);
}

/* A habit's first finding gets all of the gain, and findings_merge() sums them. */
void savings_predict(struct check_context *context)
{
    struct removal *removals = context->removals;
    size_t count = context->removal_count;
    if (count == 0)
        return;
    struct finding *findings = context->findings->items;
    struct key_table habits = {0}; /* an entry's item is the habit's first finding */
    for (size_t i = 0; i < count; i++) {
        struct finding *finding = &findings[removals[i].finding];
        struct key_entry *habit = key_table_entry(&habits, habit_key(finding, context->arena));
        habit->item = habit->item ? habit->item : finding;
        removals[i].finding = (size_t)((struct finding *)habit->item - findings);
    }
    key_table_free(&habits);
    qsort(removals, count, sizeof *removals, by_finding);

    bool *is_removed = memory_array(context->trace->node_count, sizeof *is_removed);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && removals[end].finding == removals[first].finding; end++)
            is_removed[removals[end].node->index] = true;
        findings[removals[first].finding].saves_ns = saving_ns(context->forecast, is_removed);
        for (size_t i = first; i < end; i++)
            is_removed[removals[i].node->index] = false;
    }
    free(is_removed);
    context->removal_count = 0;
}
