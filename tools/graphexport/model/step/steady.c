#include "model/step/steady.h"

#include "model/step/scope_roles.h"

#include <stdlib.h>

enum {
    MIN_KIND_STEPS = 3,
    MIN_PAUSE_NS = 500000000,
    PAUSE_FACTOR = 50,             /* times the median step */
    RECORDING_OFF_FACTOR = 10,     /* likewise, in a trace that was paused */
    MIN_WARM_UP_EXCESS_NS = 20000, /* below this, a slow first step is jitter */
};

#define WARM_UP_FACTOR 1.5

/* A cluster's steps, in order of time. */
struct group {
    const struct cluster *cluster;
    struct step_span **spans;
    size_t count;
    size_t steady_count; /* these three as of the last group_measure() */
    double steady_ns;
    int64_t median_ns;
};

static int by_wall(const void *left_item, const void *right_item)
{
    const struct step_span *left = *(const struct step_span *const *)left_item;
    const struct step_span *right = *(const struct step_span *const *)right_item;
    return ORDER_BY(COMPARE(left->wall_ns, right->wall_ns), COMPARE(left, right));
}

/* Its steady steps, by rising wall time. The caller frees them. */
static const struct step_span **group_measure(struct group *group)
{
    const struct step_span **sorted = memory_array(group->count, sizeof *sorted);
    group->steady_count = 0;
    group->steady_ns = 0;
    for (size_t i = 0; i < group->count; i++)
        if (group->spans[i]->state == STEP_STEADY) {
            sorted[group->steady_count++] = group->spans[i];
            group->steady_ns += (double)known_or(group->spans[i]->wall_ns, 0);
        }
    qsort(sorted, group->steady_count, sizeof *sorted, by_wall);
    group->median_ns =
        group->steady_count > 0 ? sorted[(group->steady_count - 1) / 2]->wall_ns : UNKNOWN;
    return sorted;
}

/* A step that outlasts all usual steps together was no turn of the loop. */
static void pauses_mark(const struct steps *steps, struct group *groups, size_t count)
{
    double usual_ns = 0, step_count = 0;
    for (size_t i = 0; i < count; i++) {
        free(group_measure(&groups[i]));
        if (groups[i].steady_count < MIN_KIND_STEPS || !is_known(groups[i].median_ns))
            continue;
        usual_ns += (double)groups[i].median_ns * (double)groups[i].steady_count;
        step_count += (double)groups[i].steady_count;
    }
    bool was_paused = trace_diagnostic(steps->trace, "paused");
    for (struct group *group = groups; step_count > 0 && group < groups + count; group++) {
        double median_ns = group->steady_count < MIN_KIND_STEPS ? usual_ns / step_count
                                                                : known_real(group->median_ns);
        double limit_ns = was_paused ? RECORDING_OFF_FACTOR * median_ns
                                     : fmax(fmax(PAUSE_FACTOR * median_ns, usual_ns), MIN_PAUSE_NS);
        for (size_t i = 0; i < group->count; i++)
            if (group->spans[i]->state == STEP_STEADY &&
                known_real(group->spans[i]->wall_ns) > limit_ns)
                group->spans[i]->state = STEP_PAUSED;
    }
}

static bool is_slow(const struct group *group, const struct step_span *span)
{
    return known_real(span->wall_ns) > WARM_UP_FACTOR * known_real(group->median_ns) &&
           span->wall_ns - group->median_ns > MIN_WARM_UP_EXCESS_NS;
}

/* A kind warms up while its first steps are slow, a usual one among them or not: a capture follows
 * an eager step. A pause among the first steps ends the warm-up. */
static void leading_steps_mark(struct group *group)
{
    free(group_measure(group));
    size_t end = 0, most = group->count / 2;
    for (size_t i = 0; i < most && i <= end + (end > 0 && end < 3); i++)
        if (is_slow(group, group->spans[i]))
            end = i + 1;
    for (size_t i = 0; i < group->count / 4 && i < end + MIN_KIND_STEPS; i++)
        if (group->spans[i]->state == STEP_PAUSED) {
            end = i + 1;
            break;
        }
    for (size_t i = 0; i < end; i++)
        if (group->spans[i]->state != STEP_INCOMPLETE)
            group->spans[i]->state = STEP_WARM_UP;
}

static void group_mark(struct group *group, enum step_state from, enum step_state to)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->spans[i]->state == from)
            group->spans[i]->state = to;
}

/* A kind that is over before the program's real work begins was loading or tuning if it is rare, or
 * has little of that work's variety. */
static void early_kinds_mark(const struct steps *steps, struct group *groups, size_t count)
{
    const struct group *real = groups;
    for (struct group *group = groups; group < groups + count; group++) {
        free(group_measure(group));
        if (ORDER_BY(COMPARE(group->steady_count >= MIN_KIND_STEPS,
                             real->steady_count >= MIN_KIND_STEPS),
                     COMPARE(group->steady_ns * group->cluster->weight,
                             real->steady_ns * real->cluster->weight)) > 0)
            real = group;
    }
    size_t first = 0;
    while (first + 1 < real->count && real->spans[first]->state != STEP_STEADY)
        first++;
    enum scope_role *roles = scope_roles_create(steps->trace);
    for (struct group *group = groups; group < groups + count; group++) {
        const struct cluster *cluster = group->cluster;
        enum scope_role role = cluster->label ? roles[cluster->label->index] : ROLE_NONE;
        bool is_early = group->spans[group->count - 1] < real->spans[first];
        bool is_minor = (group->count < MIN_KIND_STEPS && real->steady_count >= MIN_KIND_STEPS) ||
                        (!cluster->example.run && 4 * cluster->weight < real->cluster->weight);
        if (role == ROLE_WARM_UP || role == ROLE_COMPILE || (is_early && is_minor)) {
            group_mark(group, STEP_STEADY, STEP_WARM_UP);
            group_mark(group, STEP_PAUSED, STEP_WARM_UP);
        }
    }
    free(roles);
}

/* A kind of one or two steps has no means to speak of, and comes after the others. */
static int by_falling_time(const void *left_item, const void *right_item)
{
    const struct group *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->steady_count > 0, left->steady_count > 0),
                    COMPARE(right->steady_count > 1, left->steady_count > 1),
                    COMPARE(right->steady_ns, left->steady_ns),
                    COMPARE(left->cluster, right->cluster));
}

static void groups_rank(struct group *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(group_measure(&groups[i]));
    qsort(groups, count, sizeof *groups, by_falling_time);
}

static const struct step_span *typical_find(const struct step_span **sorted, size_t count)
{
    int best = step_span_flaws(sorted[0]);
    size_t best_count = 0;
    for (size_t i = 0; i < count; i++) {
        int flaws = step_span_flaws(sorted[i]);
        best_count = flaws < best ? 1 : best_count + (flaws == best);
        best = flaws < best ? flaws : best;
    }
    for (size_t i = 0, skipped = 0;; i++)
        if (step_span_flaws(sorted[i]) == best && skipped++ == (best_count - 1) / 2)
            return sorted[i];
}

static void walls_measure(struct step_kind *kind, const struct step_span **sorted, size_t count)
{
    for (; count > 0 && !is_known(sorted[0]->wall_ns); count--)
        sorted++;
    if (count == 0)
        return;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)sorted[i]->wall_ns;
    for (size_t i = 0; i < count; i++)
        squares += pow((double)sorted[i]->wall_ns - sum / (double)count, 2);
    kind->wall_ns = known_round(sum / (double)count);
    kind->wall_deviation_ns = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
    kind->min_wall_ns = sorted[0]->wall_ns;
    kind->max_wall_ns = sorted[count - 1]->wall_ns;
    int64_t lower_ns = sorted[(count - 1) / 2]->wall_ns;
    kind->median_wall_ns = lower_ns + (sorted[count / 2]->wall_ns - lower_ns) / 2;
    kind->p95_wall_ns = sorted[(count * 95 + 99) / 100 - 1]->wall_ns;
}

static void kind_fill(struct steps *steps, size_t index, struct group *group,
                      enum step_source source)
{
    const struct step_span **sorted = group_measure(group);
    struct step_kind *kind = &steps->kinds[index];
    *kind = (struct step_kind){
        .index = index,
        .source = source,
        .steady = arena_array(&steps->arena, group->steady_count, sizeof *kind->steady),
        .left_out_count = group->count - group->steady_count,
        .wall_ns = UNKNOWN,
        .median_wall_ns = UNKNOWN,
        .p95_wall_ns = UNKNOWN,
        .min_wall_ns = UNKNOWN,
        .max_wall_ns = UNKNOWN,
        .wall_deviation_ns = NAN,
        .typical = group->steady_count > 0 ? typical_find(sorted, group->steady_count) : NULL,
    };
    for (size_t i = 0; i < group->count; i++) {
        group->spans[i]->kind = kind;
        if (group->spans[i]->state == STEP_STEADY)
            kind->steady[kind->count++] = group->spans[i];
    }
    walls_measure(kind, sorted, kind->count);
    free(sorted);
}

void kinds_create(struct steps *steps, const struct events *events, const struct clusters *clusters,
                  enum step_source source)
{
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

    if (step_source_is_loop(source))
        pauses_mark(steps, groups, count);
    for (size_t i = 0; i < count; i++)
        leading_steps_mark(&groups[i]);
    if (step_source_is_loop(source))
        early_kinds_mark(steps, groups, count);
    groups_rank(groups, count);
    /* With no steady step at all, the best that there is must do. */
    for (enum step_state state = STEP_WARM_UP; groups->steady_count == 0; state++) {
        group_mark(groups, state, STEP_STEADY);
        free(group_measure(groups));
        steps->is_unsettled = true;
    }

    steps->kind_count = count;
    steps->kinds = arena_array(&steps->arena, count, sizeof *steps->kinds);
    for (size_t i = 0; i < count; i++) {
        kind_fill(steps, i, &groups[i], source);
        kind_name(steps, i, events, groups[i].cluster);
    }
    arena_free(&arena);
}
