/* A side's means are those of its kind and profile, as in every report. Their noise comes from a
 * profile of each slice of its steps, unless the steps are too large to read again. */
#include "analysis/diff/side.h"

#include "base/hash.h"
#include "trace/names.h"

#include <stdlib.h>

enum {
    MAX_RARE_RUNS = 3,       /* in the whole trace */
    MAX_SLICE_STEPS = 16,    /* that are read of one slice */
    MAX_EXECUTIONS = 100000, /* in all of them */
};

struct span_list {
    const struct step_span **items;
    size_t count;
};

struct work_slices {
    struct slice_means time, runs;
    double slice_ns, slice_runs; /* the sums of the slice that is being read */
};

struct slices {
    struct slice_means busy, all_idle, summed, idle_by_cause[IDLE_CAUSE_COUNT];
    struct work_slices *work; /* in the order of the side's; NULL if no slice is read */
    struct slice_means *idle; /* likewise */
};

static size_t clamped(size_t value, size_t least, size_t most)
{
    return value < least ? least : value > most ? most : value;
}

static struct span_list slice_of(struct span_list spans, size_t index, size_t slice_count)
{
    size_t first = spans.count * index / slice_count;
    return (struct span_list){spans.items + first, spans.count * (index + 1) / slice_count - first};
}

/* The steady steps that were measured as well as any. The caller frees the items. */
static struct span_list best_spans_list(const struct step_kind *kind)
{
    struct span_list best = {memory_array(kind->count, sizeof *best.items)};
    for (size_t i = 0; i < kind->count; i++)
        if (step_span_flaws(kind->steady[i]) <= step_span_flaws(kind->typical))
            best.items[best.count++] = kind->steady[i];
    return best;
}

static double wall_of(const struct step_span *span)
{
    return known_real(span->share_ns);
}

static double elapsed_of(const struct step_span *span)
{
    return known_real(span->last_work_ns) - known_real(span->first_work_ns);
}

static double spans_mean(struct span_list spans, double (*time_of)(const struct step_span *))
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < spans.count; i++)
        if (time_of(spans.items[i]) >= 0) {
            sum += time_of(spans.items[i]);
            count++;
        }
    return count > 0 ? sum / count : NAN;
}

static struct figure spans_figure(struct span_list spans,
                                  double (*time_of)(const struct step_span *))
{
    struct slice_means means = {0};
    size_t slice_count = clamped(spans.count, 0, MAX_SLICES);
    for (size_t i = 0; i < slice_count; i++)
        slice_means_add(&means, spans_mean(slice_of(spans, i, slice_count), time_of));
    return figure_create(spans_mean(spans, time_of), &means);
}

int idle_place_order(const void *left_item, const void *right_item)
{
    const struct idle_place *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->cause, right->cause), COMPARE(left->path_hash, right->path_hash));
}

static int by_place_then_size(const void *left_item, const void *right_item)
{
    const struct idle_place *left = left_item, *right = right_item;
    return ORDER_BY(idle_place_order(left, right), COMPARE(left->largest, right->largest));
}

static struct idle_place place_of(struct diff_side *side, const struct idle_time *idle)
{
    const char *pattern = idle->scope ? layer_pattern(idle->scope, &side->arena) : "";
    const struct node *own = idle->scope;
    while (own && !side_owns_scope(side, own))
        own = own->parent;
    const char *below = pattern;
    if (own && path_is_within(pattern, own->inner_path))
        below += strlen(own->inner_path);
    return (struct idle_place){
        idle->cause, hash_text(own != NULL, below), pattern, idle, {.mean = idle->ns}};
}

static void places_list(struct diff_side *side)
{
    const struct step_profile *profile = side->profile;
    struct idle_place *places = arena_array(&side->arena, profile->idle_count, sizeof *places);
    for (size_t i = 0; i < profile->idle_count; i++) {
        places[i] = place_of(side, &profile->idle[i]);
        side->idle_by_cause[places[i].cause].mean += places[i].time.mean;
    }
    qsort(places, profile->idle_count, sizeof *places, by_place_then_size);
    for (size_t i = 0; i < profile->idle_count; i++)
        if (i > 0 && idle_place_order(&places[side->idle_count - 1], &places[i]) == 0)
            places[side->idle_count - 1].time.mean += places[i].time.mean;
        else
            places[side->idle_count++] = places[i];
    side->idle = places;
}

static void slice_idle_add(struct slices *slices, struct diff_side *side,
                           const struct step_profile *slice)
{
    double by_cause[IDLE_CAUSE_COUNT] = {0};
    double *by_place = memory_array(side->idle_count, sizeof *by_place);
    for (size_t i = 0; i < slice->idle_count; i++) {
        struct idle_place key = place_of(side, &slice->idle[i]);
        const struct idle_place *place =
            bsearch(&key, side->idle, side->idle_count, sizeof key, idle_place_order);
        by_cause[key.cause] += key.time.mean;
        if (place)
            by_place[place - side->idle] += key.time.mean;
    }
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        slice_means_add(&slices->idle_by_cause[i], by_cause[i]);
    for (size_t i = 0; i < side->idle_count; i++)
        slice_means_add(&slices->idle[i], by_place[i]);
    free(by_place);
}

static void slice_work_add(struct slices *slices, const struct diff_side *side,
                           const struct step_profile *slice)
{
    for (size_t i = 0; i < side->work_count; i++) {
        slices->work[i].slice_ns = NAN;
        slices->work[i].slice_runs = 0;
    }
    for (const struct call *call = slice->calls; call < slice->calls + slice->call_count; call++) {
        const struct work *work = side->by_node[call->node->index];
        if (!work)
            continue;
        real_add_to(&slices->work[work - side->work].slice_ns, call->self_ns);
        real_add_to(&slices->work[work - side->work].slice_runs, call->runs);
    }
    for (struct work_slices *work = slices->work; work < slices->work + side->work_count; work++) {
        slice_means_add(&work->runs, work->slice_runs);
        if (work->slice_runs > 0)
            slice_means_add(&work->time, work->slice_ns / work->slice_runs);
    }
}

/* Work that the program reported may be longer than the step. */
static double idle_of(const struct step_profile *profile)
{
    double idle_ns = profile->wall_ns - profile->busy_ns;
    return idle_ns < 0 ? 0 : idle_ns;
}

/* How many of the side's steps may be read for its slices. */
static size_t affordable_steps(const struct diff_side *side)
{
    return MAX_EXECUTIONS / clamped((size_t)side->kind->typical->execution_count, 1, SIZE_MAX);
}

static bool slices_read(struct slices *slices, struct diff_side *side, struct span_list spans,
                        struct error *err)
{
    size_t affordable = affordable_steps(side);
    size_t count = clamped(clamped(affordable, 0, MAX_SLICES), 0, spans.count);
    if (count < MIN_SLICES)
        return true;
    slices->work = memory_array(side->work_count, sizeof *slices->work);
    for (size_t i = 0; i < count; i++) {
        struct span_list slice = slice_of(spans, i, count);
        slice.count = clamped(slice.count, 1, clamped(affordable / count, 1, MAX_SLICE_STEPS));
        struct step_profile *profile =
            step_profile_of(side->profile->steps, slice.items, slice.count, err);
        if (!profile)
            return false;
        slice_means_add(&slices->busy, profile->busy_ns);
        slice_means_add(&slices->all_idle, idle_of(profile));
        slice_means_add(&slices->summed, profile->duration_ns);
        slice_idle_add(slices, side, profile);
        slice_work_add(slices, side, profile);
        step_profile_free(profile);
    }
    return true;
}

/* A few odd steps, as one that rebuilds a graph, do not change what a step usually runs. A branch
 * of a conditional is there however seldom it is taken. */
static void runs_judge(struct work *work, struct figure runs, int64_t repeats)
{
    const struct node *node = work->node;
    bool is_constant = runs.noise == 0 && real_is_whole(runs.median) && !node->owner;
    work->runs_noise = fmax(runs.noise, 0) / (double)repeats;
    work->is_regular = is_constant ? runs.median > 0 : work->is_regular && work->runs_noise < 0.1;
    if (is_constant && runs.median > 0)
        work->runs = work->unpaired_runs = runs.median / (double)repeats;
    /* With no slices to tell, a fraction may be of a first step that the other run left out. */
    bool ran_seldom =
        node->graph->id == 0 &&
        (isnan(runs.noise) || (node->stats.count <= MAX_RARE_RUNS && work->runs <= 0.5));
    work->is_rare = !work->is_regular && (is_constant || ran_seldom);
}

static void figures_set(struct diff_side *side, struct slices *slices, struct span_list best)
{
    const struct step_profile *profile = side->profile;
    struct figure wall = spans_figure((struct span_list){side->spans, side->span_count}, wall_of);
    double median_ns = known_real(side->kind->median_wall_ns);
    side->times[STEP_WALL] = (struct figure){profile->wall_ns, wall.median, wall.noise};
    side->times[STEP_MEDIAN_WALL] = (struct figure){median_ns, median_ns, wall.noise};
    side->times[STEP_ELAPSED] = spans_figure(best, elapsed_of);
    if (!profile->has_untimed_work) {
        side->times[STEP_BUSY] = figure_create(profile->busy_ns, &slices->busy);
        side->times[STEP_IDLE] = figure_create(idle_of(profile), &slices->all_idle);
        side->times[STEP_SUMMED] = figure_create(profile->duration_ns, &slices->summed);
    }
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        side->idle_by_cause[i] =
            figure_create(profile->has_untimed_work ? NAN : side->idle_by_cause[i].mean,
                          &slices->idle_by_cause[i]);
    for (size_t i = 0; i < side->idle_count; i++)
        side->idle[i].time = figure_create(side->idle[i].time.mean, &slices->idle[i]);
    for (size_t i = 0; i < side->work_count; i++) {
        struct work *work = &side->work[i];
        struct work_slices *own = slices->work ? &slices->work[i] : &(struct work_slices){0};
        work->time = figure_create(work->time.mean, &own->time);
        runs_judge(work, figure_create(work->runs, &own->runs), side->repeats);
    }
}

/* Without slices, the noise of work follows from its deviation in the profile, and that of busy and
 * idle time is taken to be that of the elapsed and the wall time. */
static void noise_approximate(struct diff_side *side)
{
    const struct step_profile *profile = side->profile;
    if (profile->read_count < MIN_SLICES)
        return;
    for (const struct call *call = profile->calls; call < profile->calls + profile->call_count;
         call++) {
        struct work *work = side->by_node[call->node->index];
        if (work)
            real_add_to(&work->time.noise,
                        deviation_noise(call->self_deviation_ns, profile->read_count) /
                            (work->runs * (double)side->repeats));
    }
    side->times[STEP_BUSY].noise = side->times[STEP_SUMMED].noise = side->times[STEP_ELAPSED].noise;
    double wall_noise = side->times[STEP_IDLE].noise = side->times[STEP_WALL].noise;
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        side->idle_by_cause[i].noise = wall_noise;
    for (size_t i = 0; i < side->idle_count; i++)
        side->idle[i].time.noise = wall_noise;
}

static void figure_divide(struct figure *figure, int64_t divisor)
{
    struct figure whole = *figure;
    *figure = (struct figure){0};
    figure_add(figure, whole, 1 / (double)divisor);
}

bool side_measure(struct diff_side *side, struct error *err)
{
    for (size_t i = 0; i < STEP_MEASURE_COUNT; i++)
        side->times[i] = (struct figure){NAN, NAN, NAN};
    if (side->unreplayed)
        return true;
    places_list(side);
    struct span_list best = best_spans_list(side->kind);
    struct slices slices = {.idle = memory_array(side->idle_count, sizeof *slices.idle)};
    bool succeeded = slices_read(&slices, side, best, err);
    figures_set(side, &slices, best);
    if (!slices.work)
        noise_approximate(side);
    free(slices.work);
    free(slices.idle);
    free(best.items);

    for (size_t i = 0; i < STEP_MEASURE_COUNT; i++)
        figure_divide(&side->times[i], side->repeats);
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        figure_divide(&side->idle_by_cause[i], side->repeats);
    for (size_t i = 0; i < side->idle_count; i++)
        figure_divide(&side->idle[i].time, side->repeats);
    return succeeded;
}
