#include "model/step/find/steady.h"

#include "model/step/find/kind_names.h"
#include "model/step/kind_times.h"
#include "model/step/scope_roles.h"

#include <stdlib.h>

enum {
    MIN_KIND_STEPS = 3,
    MAX_EAGER_WARM_UPS = 10, /* before a capture */
    FIRST_STEPS = 3,
    EARLY_STEPS = 8,
    MIN_WARM_UP_EXCESS_NS = 20000, /* below this, a slow first step is jitter */
};

/* A cluster's steps, in order of time. */
struct group {
    const struct cluster *cluster;
    struct step_span **spans;
    size_t count;
    size_t steady_count; /* these two as of the last group_measure() */
    double steady_ns;
    bool prepares; /* a later kind, so it is not the main one */
};

static void group_measure(struct group *group)
{
    group->steady_count = 0;
    group->steady_ns = 0;
    for (size_t i = 0; i < group->count; i++)
        if (group->spans[i]->state == STEP_STEADY) {
            group->steady_count++;
            group->steady_ns += (double)known_or(group->spans[i]->share_ns, 0);
        }
}

/* What the later half of a kind's steps stay within. */
struct usual_step {
    int64_t median_ns, p90_ns;
    int64_t execution_count; /* the most, of those with the detail of the first step */
};

static struct usual_step usual_step_find(const struct group *group)
{
    struct usual_step usual = {UNKNOWN, UNKNOWN, UNKNOWN};
    const struct step_span **later = memory_array(group->count, sizeof *later);
    size_t count = 0;
    for (size_t i = group->count / 2; i < group->count; i++) {
        const struct step_span *span = group->spans[i];
        if (span->state == STEP_STEADY)
            later[count++] = span;
        if (span->state == STEP_STEADY && span->detail == group->spans[0]->detail)
            usual.execution_count = later_ns(usual.execution_count, span->execution_count);
    }
    if (count > 0) {
        usual.median_ns = spans_select(later, count, (count - 1) / 2)->share_ns;
        usual.p90_ns = spans_select(later, count, (count - 1) * 9 / 10)->share_ns;
    }
    free(later);
    return usual;
}

static bool is_slow(const struct step_span *span, const struct usual_step *usual, double factor)
{
    double wall_ns = known_real(span->share_ns), median_ns = known_real(usual->median_ns);
    return wall_ns > factor * median_ns && wall_ns > 1.25 * known_real(usual->p90_ns) &&
           wall_ns - median_ns > MIN_WARM_UP_EXCESS_NS;
}

/* Whether its second and third steps are both far slower than usual. The first may then only seem
 * fast, as no trace shows how long the host worked before an inferred loop's first launch. */
static bool has_slow_pair(const struct group *group, const struct usual_step *usual)
{
    return group->count > 2 && is_slow(group->spans[1], usual, 3) &&
           is_slow(group->spans[2], usual, 3);
}

/* A kind warms up while its first steps are slow, or do work that no later one does. A usual step
 * may lie among the very first, as a capture follows an eager step. After a pause that ended the
 * warm-up, a step must be far slower. */
static void leading_steps_mark(struct group *group, bool has_warm_up_pause)
{
    struct usual_step usual = usual_step_find(group);
    size_t end = 0;
    for (size_t i = 0; i < group->count / 2 && (i == end || i < FIRST_STEPS); i++) {
        const struct step_span *span = group->spans[i];
        bool has_extras = i == end && span->detail == group->spans[0]->detail &&
                          (double)span->execution_count > 1.25 * known_real(usual.execution_count);
        double factor = i < FIRST_STEPS ? 1.5 : i < EARLY_STEPS ? 2 : 3;
        if (i > end)
            factor = end > 0 || has_slow_pair(group, &usual) ? 3 : INFINITY;
        if (has_warm_up_pause && group->spans[0]->state == STEP_WARM_UP)
            factor = fmax(factor, 4);
        if (span->state == STEP_WARM_UP || has_extras || is_slow(span, &usual, factor))
            end = i + 1;
    }
    for (size_t i = 0; i < end; i++)
        if (group->spans[i]->state != STEP_INCOMPLETE)
            group->spans[i]->state = STEP_WARM_UP;
}

/* Reported work in no range has no wall time, so its durations stand in for that meanwhile. */
static void slow_first_steps_mark(struct steps *steps, const struct events *events,
                                  const struct turns *turns, struct group *groups, size_t count)
{
    bool lacks_wall = true;
    for (size_t i = 0; i < steps->span_count; i++)
        lacks_wall &= !is_known(steps->spans[i].wall_ns) && !steps->spans[i].lacks_times;
    for (size_t i = 0; lacks_wall && i < steps->span_count; i++)
        steps->spans[i].share_ns = known_round(events_gpu_ns(events, turns->items[i]));
    for (size_t i = 0; i < count; i++)
        leading_steps_mark(&groups[i], steps->has_warm_up_pause);
    for (size_t i = 0; lacks_wall && i < steps->span_count; i++)
        steps->spans[i].share_ns = UNKNOWN;
}

static void group_mark(struct group *group, enum step_state from, enum step_state to)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->spans[i]->state == from)
            group->spans[i]->state = to;
}

/* Whether `group` is over before `other` begins its steady steps. */
static bool comes_before(const struct group *group, const struct group *other)
{
    size_t first = 0;
    while (first + 1 < other->count && other->spans[first]->state != STEP_STEADY)
        first++;
    return group->spans[group->count - 1] < other->spans[first];
}

/* Whether `group`, which is over before `later` begins, only prepared that. */
static bool group_prepares(const struct group *group, const struct group *later)
{
    const struct cluster *own = group->cluster, *other = later->cluster;
    bool is_rare =
        group->count < MIN_KIND_STEPS || (group->count <= 5 && later->count >= 20 * group->count);
    bool precedes_capture = !own->launch && other->launch && group->count <= MAX_EAGER_WARM_UPS &&
                            later->count >= 3 * group->count;
    bool loads = variety_is_of_set_up(own->weight, other->weight);
    bool tunes = own->weight <= 3 && own->weight < other->weight && own->variant_count >= 3;
    return is_rare || precedes_capture || (!own->example.run && (loads || tunes));
}

/* Whether `group` is a rare size of a loop that has begun, rather than its preparation. */
static bool is_rare_size(const struct group *group, const struct group *groups, size_t count)
{
    const struct cluster *own = group->cluster;
    for (const struct group *other = groups; other < groups + count; other++)
        if (!other->prepares && other->steady_count >= MIN_KIND_STEPS &&
            !comes_before(group, other) && !own->launch == !other->cluster->launch &&
            fabs(own->amount - other->cluster->amount) <= 0.1 * own->amount)
            return true;
    return false;
}

/* A kind is warm-up if its scope says so, or if it prepares a later one before any other has begun.
 */
static void early_kinds_mark(const struct steps *steps, struct group *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        group_measure(&groups[i]);
    enum scope_role *roles = scope_roles_create(steps->trace);
    for (struct group *group = groups; group < groups + count; group++) {
        bool prepares = false, is_late = false;
        for (const struct group *other = groups; other < groups + count; other++) {
            if (other == group || other->steady_count < MIN_KIND_STEPS)
                continue;
            if (comes_before(group, other))
                prepares |= group_prepares(group, other);
            else
                is_late |= other->cluster->weight >= 4 && other->steady_count > 4 * group->count &&
                           2 * other->cluster->weight >= group->cluster->weight;
        }
        group->prepares = prepares && !is_late;
    }
    for (struct group *group = groups; group < groups + count; group++) {
        const struct node *label = group->cluster->label;
        enum scope_role role = label ? roles[label->index] : ROLE_NONE;
        group->prepares = group->prepares && !is_rare_size(group, groups, count);
        if (role == ROLE_WARM_UP || role == ROLE_COMPILE ||
            (group->prepares && !(label && scope_is_called_prefill(label)))) {
            group_mark(group, STEP_STEADY, STEP_WARM_UP);
            group_mark(group, STEP_PAUSED, STEP_WARM_UP);
        }
    }
    free(roles);
}

/* Beside a loop that ranges mark, another needs several times the time to be the main kind. */
static double group_rank_ns(const struct group *group)
{
    return group->steady_ns * (group->cluster->example.run ? 4 : 1);
}

/* A kind of one step has no means to speak of, and comes after the others. */
static int by_falling_time(const void *left_item, const void *right_item)
{
    const struct group *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->steady_count > 0, left->steady_count > 0),
                    COMPARE(left->prepares, right->prepares),
                    COMPARE(right->steady_count > 1, left->steady_count > 1),
                    COMPARE(group_rank_ns(right), group_rank_ns(left)),
                    COMPARE(left->cluster, right->cluster));
}

static void groups_rank(struct group *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        group_measure(&groups[i]);
    qsort(groups, count, sizeof *groups, by_falling_time);
}

static void kind_fill(struct step_kind *kind, size_t index, const struct group *group,
                      enum step_source source)
{
    const struct scope_run *run = group->cluster->example.run;
    *kind = (struct step_kind){
        .index = index,
        .source = source == SOURCE_RANGE && !run ? SOURCE_INFERRED : source,
        .scope = run ? run->scope : NULL,
        .graph = group->cluster->launch ? group->cluster->launch->target : NULL,
    };
    for (size_t i = 0; i < group->count; i++)
        group->spans[i]->kind = kind;
}

void kinds_create(struct steps *steps, const struct events *events, const struct turns *turns,
                  const struct clusters *clusters, bool keeps_early_kinds)
{
    enum step_source source = clusters->source;
    struct arena arena = {0};
    size_t count = clusters->count;
    struct group *groups = arena_array(&arena, count, sizeof *groups);
    for (size_t i = 0; i < steps->span_count; i++)
        groups[clusters->of_turn[i]].count++;
    for (size_t i = 0; i < count; i++)
        groups[i] = (struct group){
            &clusters->items[i], arena_array(&arena, groups[i].count, sizeof(struct step_span *))};
    for (size_t i = 0; i < steps->span_count; i++) {
        struct group *group = &groups[clusters->of_turn[i]];
        group->spans[group->count++] = &steps->spans[i];
    }

    slow_first_steps_mark(steps, events, turns, groups, count);
    if (step_source_is_loop(source) && !keeps_early_kinds)
        early_kinds_mark(steps, groups, count);
    groups_rank(groups, count);
    /* With no steady step at all, the main kind's warm-up steps count; failing that its paused
     * ones, and then its incomplete ones. */
    for (enum step_state state = STEP_WARM_UP; groups->steady_count == 0; state++) {
        group_mark(groups, state, STEP_STEADY);
        group_measure(groups);
        steps->is_unsettled = true;
    }

    steps->kind_count = count;
    steps->kinds = arena_array(&steps->arena, count, sizeof *steps->kinds);
    const struct cluster **of_kind = arena_array(&arena, count, sizeof *of_kind);
    for (size_t i = 0; i < count; i++) {
        kind_fill(&steps->kinds[i], i, &groups[i], source);
        of_kind[i] = groups[i].cluster;
    }
    kinds_measure(steps);
    kinds_name(steps, events, turns, of_kind);
    arena_free(&arena);
}
