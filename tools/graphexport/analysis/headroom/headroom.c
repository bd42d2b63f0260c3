#include "analysis/headroom/headroom.h"

#include "base/units.h"
#include "trace/names.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Each costs two passes over the forecast, so only those that remove most are tried. */
    MAX_TRIED_REMEDIES = 48,
    ITEMS_WITH_ALTERNATIVES = 3,
};

/* Of the wall time. */
static const double least_listed_share = 0.001;

/* Of one remedy's gain, the part from which another's is about as much. */
static const double comparable_share = 2.0 / 3;

static const char *counted(double count, const char *one, const char *many, struct arena *arena)
{
    int64_t whole = known_round(fmax(count, 1));
    return arena_format(arena, "%s %s", count_text(whole).text, whole == 1 ? one : many);
}

/* "at 12.0% of the roof (shapes)"; else `assumption`. */
static const char *roof_text(const struct remedy *remedy, const char *assumption,
                             struct arena *arena)
{
    return remedy->is_inferred ? assumption
                               : arena_format(arena, "at %s of the roof (%s)",
                                              percent_text(remedy->least_ns / remedy->busy_ns).text,
                                              roofline_source_name(remedy->sources));
}

/* "2 matmuls such as [8,64]x[64,50257]" */
static const char *matmuls_text(const struct remedy *remedy, struct arena *arena)
{
    const struct operator_call *call = remedy->work->operator_call;
    const char *text = counted(remedy->count, "matmul", "matmuls", arena);
    if (!call || !is_known(call->m) || !is_known(call->n) || !is_known(call->k))
        return text;
    return arena_format(arena, "%s %s [%" PRId64 ",%" PRId64 "]x[%" PRId64 ",%" PRId64 "]", text,
                        remedy->count < 1.5 ? "of" : "such as", call->m, call->k, call->k, call->n);
}

static const char *work_problem(const struct remedy *remedy, const struct trace *trace,
                                struct arena *arena)
{
    const struct node *work = remedy->work;
    const char *runs = counted(remedy->count, "operation", "operations", arena);
    switch (remedy->kind) {
    case REMEDY_DEPENDENCY:
        return arena_format(arena, "a gap before %s, such as %s", runs, work->short_name);
    case REMEDY_FUSION:
        return arena_format(arena, "%s that could join the one before",
                            counted(remedy->count, "tiny or elementwise kernel",
                                    "tiny or elementwise kernels", arena));
    case REMEDY_CAST:
        return counted(remedy->count, "cast", "casts", arena);
    case REMEDY_COPY:
        return arena_format(arena, "%s on the device, by %s",
                            counted(remedy->count, "copy", "copies", arena), work->short_name);
    case REMEDY_MISALIGNED_MATMUL:
        return arena_format(
            arena, "%s, %s", matmuls_text(remedy, arena),
            roof_text(remedy,
                      arena_format(arena, "assumed to run %.0f times as fast if aligned",
                                   alignment_speedup(trace, work)),
                      arena));
    case REMEDY_TENSOR_CORES:
        return arena_format(
            arena, "%s in float32, without tensor cores%s", matmuls_text(remedy, arena),
            remedy->is_inferred ? arena_format(arena, ", assumed to run %.0f times as fast on them",
                                               tf32_speedup(trace, work))
                                : "");
    case REMEDY_SMALL_GRID:
        return arena_format(arena, "%s in only %s for %" PRId64 " SMs, %s", work->short_name,
                            counted(node_blocks(work), "block", "blocks", arena),
                            trace_device(trace, work->device)->multiprocessors,
                            roof_text(remedy, "assumed to scale to all SMs", arena));
    case REMEDY_OVERLAP:
        return arena_format(arena, "%s that could run beside others, such as %s", runs,
                            work->short_name);
    default:
        return arena_format(arena, "%s %s",
                            remedy->sources == FROM_DECLARATION ? runs : work->short_name,
                            roof_text(remedy, "", arena));
    }
}

static const char *problem_of(const struct remedy *remedy, const struct trace *trace,
                              struct arena *arena)
{
    static const char *const activities[REMEDY_KIND_COUNT] = {
        [REMEDY_DATA_LOADER] = "in the data loader",
        [REMEDY_HOST] = "of host code",
        [REMEDY_GRAPH_BUILD] = "building or updating graphs",
        [REMEDY_ALLOC] = "allocating and freeing",
        [REMEDY_COMPILE] = "compiling",
    };
    if (remedy->places)
        return arena_format(arena, "%s, in %s", work_problem(remedy, trace, arena), remedy->places);
    if (remedy->work)
        return work_problem(remedy, trace, arena);
    if (remedy->kind == REMEDY_CUDA_GRAPH)
        return counted(remedy->count, "launch", "launches", arena);
    if (remedy->kind == REMEDY_LAUNCH)
        return "launch calls, and the time until their work starts";
    if (remedy->kind == REMEDY_SYNC)
        return arena_format(arena, "%s with more of the step still to launch",
                            counted(remedy->count, "sync", "syncs", arena));
    if (remedy->kind == REMEDY_STEP_SYNC)
        return "the host waits for each step before it launches the next";
    return arena_format(arena, "%s %s", mean_time_text(remedy->removed_ns).text,
                        remedy->is_inferred ? "before a batch's upload, inferred to be loading"
                                            : activities[remedy->kind]);
}

/* Makes the change in `*delays_ns`. */
static void delays_change(const struct forecast *forecast, double **delays_ns,
                          const struct delay_edits *change)
{
    double *changed_ns = delays_create(forecast, *delays_ns, change);
    free(*delays_ns);
    *delays_ns = changed_ns;
}

static void floor_find(struct headroom *headroom, const struct least_time *least_times)
{
    const struct forecast *forecast = headroom->forecast;
    struct delay_edits all = {0};
    for (size_t i = 0; i < headroom->remedies.count; i++) {
        const struct delay_edits *change = &headroom->remedies.items[i].change;
        for (size_t k = 0; k < change->count; k++)
            delay_edit(&all, change->edits[k].delay, change->edits[k].ns);
    }
    double *delays_ns = delays_create(forecast, forecast->measured_ns, &all);
    double *floor_ns = memory_array(forecast->delay_count, sizeof *floor_ns);
    for (size_t i = 0; i < forecast->delay_count; i++)
        floor_ns[i] = fmin(delays_ns[i], 0);
    double busy_ns = 0, judged_ns = 0;
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        floor_ns[work->run_delay] = fmin(delays_ns[work->run_delay], least_times[i].floor_ns);
        double ns = work->weight * forecast->measured_ns[work->run_delay];
        busy_ns += ns;
        judged_ns += isnan(least_times[i].ns) ? 0 : ns;
        headroom->has_unknown_roof |= least_times[i].sources && isnan(least_times[i].ns);
    }
    /* The forecast leaves a dropped step its whole wall time, which is no part of a floor. */
    double mean_ns = (forecast_wall_ns(forecast, floor_ns) - forecast->dropped_ns) /
                     (1 - forecast->dropped_weight);
    headroom->floor_ns = fmin(round(mean_ns), headroom->profile->wall_ns);
    headroom->judged_share = busy_ns > 0 ? judged_ns / busy_ns : 0;
    free(floor_ns);
    free(delays_ns);
    free(all.edits);
}

static int remedy_order(const struct remedy *left, const struct remedy *right)
{
    return ORDER_BY(COMPARE(left->kind, right->kind), COMPARE(left->scope, right->scope),
                    COMPARE(left->work, right->work));
}

static int by_removed(const void *left_item, const void *right_item)
{
    const struct remedy *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->work == NULL, left->work == NULL),
                    COMPARE(right->removed_ns, left->removed_ns), remedy_order(left, right));
}

static int by_saving(const void *left_item, const void *right_item)
{
    const struct headroom_item *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->saves_ns, left->saves_ns),
                    remedy_order(left->remedy, right->remedy));
}

static void items_try(struct headroom *headroom, double least_ns)
{
    struct remedy_list *list = &headroom->remedies;
    qsort(list->items, list->count, sizeof *list->items, by_removed);
    headroom->items = arena_array(&headroom->arena, MAX_TRIED_REMEDIES, sizeof *headroom->items);
    for (size_t i = 0; i < list->count && i < MAX_TRIED_REMEDIES; i++) {
        const struct remedy *remedy = &list->items[i];
        double ns = round(forecast_saving_ns(headroom->forecast, &remedy->change));
        if (ns >= least_ns)
            headroom->items[headroom->count++] =
                (struct headroom_item){remedy, .alone_ns = ns, .saves_ns = ns};
        else if (remedy->work && remedy->removed_ns >= least_ns && headroom->hidden_count++ == 0)
            headroom->hidden.remedy = remedy;
    }
    qsort(headroom->items, headroom->count, sizeof *headroom->items, by_saving);
}

/* A sync between steps only exposes the host's time. So it gives way to a remedy for that time
 * which gains about as much. */
static void step_sync_demote(struct headroom *headroom)
{
    struct headroom_item *items = headroom->items, *end = items + headroom->count;
    struct headroom_item *sync = items;
    while (sync < end && sync->remedy->kind != REMEDY_STEP_SYNC)
        sync++;
    for (struct headroom_item *other = items; other < end && sync < end; other++)
        if (other != sync && !other->remedy->work &&
            other->alone_ns >= comparable_share * sync->alone_ns) {
            struct headroom_item demoted = *sync;
            memmove(sync, sync + 1, (size_t)(end - sync - 1) * sizeof *sync);
            end[-1] = demoted;
            return;
        }
}

/* Offers `outdone` to the first item on its side, host or device, that gains about as much and
 * mostly the same time. */
static void alternative_offer(struct headroom *headroom, const struct headroom_item *outdone)
{
    const struct forecast *forecast = headroom->forecast;
    for (size_t i = 0; i < headroom->count && i < ITEMS_WITH_ALTERNATIVES; i++) {
        struct headroom_item *item = &headroom->items[i];
        if (item->alternative || item->remedy == outdone->remedy ||
            !item->remedy->work != !outdone->remedy->work ||
            outdone->alone_ns < comparable_share * item->alone_ns)
            continue;
        double *both_ns = delays_create(forecast, forecast->measured_ns, &item->remedy->change);
        delays_change(forecast, &both_ns, &outdone->remedy->change);
        double more_ns = forecast->wall_ns - forecast_wall_ns(forecast, both_ns) - item->alone_ns;
        free(both_ns);
        if (more_ns < outdone->alone_ns / 2) {
            item->alternative = outdone;
            return;
        }
    }
}

/* Two remedies may remove the same time, or shorten two paths of which the longer decides. So each
 * is made on top of those before it, and keeps no more than it gains there. */
static void items_share_out(struct headroom *headroom, double least_ns)
{
    const struct forecast *forecast = headroom->forecast;
    double *delays_ns = delays_create(forecast, forecast->measured_ns, &(struct delay_edits){0});
    double wall_ns = forecast->wall_ns, left_ns = headroom->profile->wall_ns - headroom->floor_ns;
    struct headroom_item *outdone = arena_array(&headroom->arena, headroom->count, sizeof *outdone);
    size_t kept = 0, outdone_count = 0;
    for (size_t i = 0; i < headroom->count; i++) {
        struct headroom_item item = headroom->items[i];
        delays_change(forecast, &delays_ns, &item.remedy->change);
        double shorter_ns = forecast_wall_ns(forecast, delays_ns);
        item.saves_ns = fmin(fmin(item.alone_ns, round(wall_ns - shorter_ns)), left_ns);
        wall_ns = shorter_ns;
        left_ns -= item.saves_ns;
        if (item.saves_ns >= least_ns)
            headroom->items[kept++] = item;
        if (item.saves_ns < item.alone_ns / 2)
            outdone[outdone_count++] = item;
    }
    headroom->count = kept;
    qsort(headroom->items, headroom->count, sizeof *headroom->items, by_saving);
    for (size_t i = 0; i < outdone_count; i++)
        alternative_offer(headroom, &outdone[i]);
    free(delays_ns);
}

static void item_describe(struct headroom_item *item, struct headroom *headroom)
{
    const struct remedy *remedy = item->remedy;
    item->scope = remedy->scope_glob ? remedy->scope_glob
                  : remedy->scope    ? node_scope_path(remedy->scope)
                                     : "";
    item->problem = problem_of(remedy, headroom->profile->steps->trace, &headroom->arena);
}

static void items_find(struct headroom *headroom)
{
    const struct forecast *forecast = headroom->forecast;
    struct remedy_list *list = &headroom->remedies;
    for (enum remedy_kind kind = 0; kind <= REMEDY_STEP_SYNC; kind++)
        APPEND(list->items, list->count, list->capacity) = host_remedy_make(forecast, kind, NULL);
    struct least_time *least_times = least_times_create(forecast);
    work_remedies_add(list, forecast, least_times, &headroom->arena);
    floor_find(headroom, least_times);
    free(least_times);

    double least_ns = fmax(least_listed_share * headroom->profile->wall_ns, 1);
    items_try(headroom, least_ns);
    for (size_t i = 0; i < headroom->count; i++)
        item_describe(&headroom->items[i], headroom);
    step_sync_demote(headroom);
    items_share_out(headroom, least_ns);
    if (headroom->hidden_count > 0)
        item_describe(&headroom->hidden, headroom);
}

struct headroom *headroom_create(const struct step_profile *profile, int64_t most_executions,
                                 struct error *err)
{
    struct forecast *forecast = forecast_create(profile, most_executions, err);
    if (!forecast)
        return NULL;
    struct headroom *headroom = memory_array(1, sizeof *headroom);
    *headroom = (struct headroom){profile, forecast, .floor_ns = NAN, .judged_share = NAN};
    for (size_t i = 0; profile->rooflines && i < profile->call_count; i++)
        roofline_add(&headroom->roofline, &profile->rooflines[i], !profile->calls[i].parent);
    if (!forecast->obstacle)
        items_find(headroom);
    return headroom;
}

void headroom_free(struct headroom *headroom)
{
    if (!headroom)
        return;
    for (size_t i = 0; i < headroom->remedies.count; i++)
        free(headroom->remedies.items[i].change.edits);
    free(headroom->remedies.items);
    forecast_free(headroom->forecast);
    arena_free(&headroom->arena);
    free(headroom);
}
