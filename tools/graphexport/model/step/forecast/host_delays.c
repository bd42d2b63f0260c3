/* The host's part of a step, as one chain of stretches, launches and waits in launch order. */
#include "model/step/forecast/builder.h"
#include "model/step/gap_causes.h"

#include <stdlib.h>

enum {
    /* A stretch is long from this part of its step, within these limits. */
    LONG_STRETCH_DIVISOR = 20,
    MIN_LONG_NS = 100 * 1000,
    MAX_SHORT_NS = 1000 * 1000,

    /* The driver blocks a launch when about twice as many wait for the device. */
    FULL_QUEUE_LAUNCHES = 512,

    MIN_BATCH_BYTES = 256 * 1024,

    /* A gap this many times shorter than the host's lead is not taken for a late launch. */
    LEAD_OVER_GAP = 50,
    MAX_QUEUED_GAP_NS = 20 * 1000,
};

/* A launch, or a wait for the device. */
struct host_event {
    int64_t start_ns, end_ns;     /* equal for a launch */
    const struct node *node;      /* NULL for an inferred wait */
    struct launch_moment *launch; /* NULL for a wait */
    const struct execution *execution;
    int64_t work_end_ns; /* of what it launches; may be UNKNOWN */
    bool is_untold;      /* the trace tells only that the launch was made by then */
    bool is_blocked; /* the launch queue was full, so the time before it is no cost of the host's */
};

struct host_events {
    struct host_event *items;
    size_t count, capacity;
    size_t first_compute; /* the first launch of a kernel or a replay; may be NO_INDEX */
    size_t first_launch;  /* likewise of any work */
    size_t last_launch;   /* of any but a copy to the host, which only fetches results; or 0 */
    int64_t told_ns;      /* the last time that the trace tells of the host */
    bool has_sync, has_wait;
};

static bool is_copy(const struct node *node, const char *direction)
{
    return node->transfer && text_compare(node->transfer->direction, direction) == 0;
}

static void event_add(struct host_events *events, struct host_event event)
{
    if (event.launch && !event.node->transfer && events->first_compute == NO_INDEX)
        events->first_compute = events->count;
    if (event.launch && events->first_launch == NO_INDEX)
        events->first_launch = events->count;
    if (event.launch && !is_copy(event.node, "DtoH"))
        events->last_launch = events->count;
    events->has_wait |= !event.launch;
    events->has_sync |= event.node && event.node->kind == NODE_SYNC;
    events->told_ns = event.is_untold ? earlier_ns(events->told_ns, event.end_ns) : event.end_ns;
    APPEND(events->items, events->count, events->capacity) = event;
}

/* A copy to the host that returns only when it is done is a launch and then a wait. */
static void eager_add(struct host_events *events, const struct forecast_builder *builder,
                      const struct task *task, int64_t return_ns)
{
    const struct execution *work = task->execution;
    int64_t end_ns = work->start_ns + work->duration_ns, ready_ns = task_ready_ns(builder, task);
    int64_t lead_ns = known_or(ready_ns, events->told_ns) - events->told_ns;
    bool is_queued =
        is_known(ready_ns) &&
        work->start_ns - ready_ns <=
            later_ns(QUEUED_GAP_NS, earlier_ns(lead_ns / LEAD_OVER_GAP, MAX_QUEUED_GAP_NS));
    bool blocks =
        is_copy(work->node, "DtoH") &&
        (is_known(work->launched_ns) ? work->launched_ns >= end_ns
                                     : text_compare(work->node->transfer->memory, "pageable") == 0);
    int64_t ns = earlier_ns(return_ns, work->start_ns);
    event_add(events,
              (struct host_event){
                  ns, ns, work->node, &builder->eager[work - builder->run->executions], work,
                  end_ns, .is_untold = is_queued && (blocks || !is_known(work->launched_ns))});
    if (blocks)
        event_add(events, (struct host_event){UNKNOWN, later_ns(return_ns, end_ns), work->node});
}

static struct host_events events_list(const struct forecast_builder *builder,
                                      const struct host_timeline *timeline)
{
    const struct step_run *run = builder->run;
    struct host_events events = {
        .first_compute = NO_INDEX, .first_launch = NO_INDEX, .told_ns = run->span->start_ns};
    for (size_t i = 0; i < run->execution_count; i++)
        builder->eager[i] = (struct launch_moment){UNKNOWN, .stretch = NO_INDEX};
    for (size_t i = 0; i < run->launch_count; i++)
        builder->replays[i] = (struct launch_moment){UNKNOWN, .stretch = NO_INDEX};

    const struct launch *listed = NULL;
    for (size_t i = 0; i < builder->dag->task_count; i++) {
        const struct task *task = &builder->dag->tasks[i];
        const struct host_call *call = task->host_call;
        if (call && call->node->kind == NODE_SYNC) {
            int64_t end_ns = end_ns_of(call->start_ns, call->duration_ns);
            if (is_known(end_ns))
                event_add(&events, (struct host_event){call->start_ns, end_ns, call->node});
        } else if (task->launch && task->launch != listed) {
            listed = task->launch;
            size_t index = (size_t)(listed - run->launches);
            int64_t ns = earlier_ns(timeline->replay_return_ns[index], listed->start_ns);
            if (is_known(ns))
                event_add(&events,
                          (struct host_event){ns, ns, listed->node, &builder->replays[index], NULL,
                                              end_ns_of(listed->start_ns, listed->duration_ns)});
        } else if (!task->launch && task->execution && is_known(task->start_ns)) {
            eager_add(&events, builder, task,
                      timeline->eager_return_ns[task->execution - run->executions]);
        }
    }
    return events;
}

/* Puts the events in order of time, whatever threads made them. Launches with untold times are
 * spread evenly up to the next event that has one, or else take no time. */
static void times_settle(struct host_events *events, const struct step_run *run, int64_t now_ns)
{
    size_t told = 0, started = 0, launched = 0;
    for (size_t i = 0; i < events->count; i++) {
        struct host_event *event = &events->items[i];
        while (told < events->count && (told < i || events->items[told].is_untold))
            told++;
        if (event->is_untold) {
            int64_t until_ns =
                later_ns(now_ns, told < events->count ? events->items[told].start_ns : UNKNOWN);
            event->start_ns = event->end_ns =
                earlier_ns(event->start_ns, now_ns + (until_ns - now_ns) / (int64_t)(told - i + 1));
        }
        event->start_ns = later_ns(event->start_ns, now_ns);
        now_ns = event->end_ns = later_ns(event->end_ns, event->start_ns);

        launched += event->execution != NULL;
        while (started < launched && run->executions[started].start_ns <= event->start_ns)
            started++;
        event->is_blocked = launched - started >= FULL_QUEUE_LAUNCHES;
    }
}

/* Whether the device waited for one of the launches. */
static bool holds_device_back(const struct forecast_builder *builder)
{
    for (size_t i = 0; i < builder->dag->task_count; i++) {
        const struct task *task = &builder->dag->tasks[i];
        const struct launch_moment *launch = task_launch(builder, task);
        if (launch && is_known(task->start_ns) && task->start_ns >= builder->run->span->start_ns &&
            launch->ns > task_ready_ns(builder, task))
            return true;
    }
    return false;
}

/* Whether a host that makes no call from `silent_ns` until it launches `next` at `next_ns` seems to
 * wait for the device, which runs dry at `drained_ns`. It must go on soon after: a quarter of the
 * wait later at most, or as long again if it then fetches a result. */
static bool seems_to_wait(int64_t silent_ns, int64_t drained_ns, const struct host_event *next,
                          int64_t next_ns)
{
    if (!is_known(drained_ns) || drained_ns >= next_ns || drained_ns - silent_ns < MIN_LONG_NS)
        return false;
    return next->launch &&
           next_ns - drained_ns < (drained_ns - silent_ns) / (is_copy(next->node, "DtoH") ? 1 : 4);
}

/* A host that polls, or sleeps until a callback, makes no sync. */
static void waits_infer(struct host_events *events, const struct forecast_builder *builder)
{
    const struct step_span *span = builder->run->span;
    if (events->has_sync)
        return;
    struct host_events all = {.first_compute = NO_INDEX, .first_launch = NO_INDEX};
    int64_t drained_ns = UNKNOWN;
    for (size_t i = 0; i < events->count; i++) {
        const struct host_event *event = &events->items[i];
        event_add(&all, *event);
        drained_ns = later_ns(drained_ns, event->launch ? event->work_end_ns : UNKNOWN);
        bool is_last = i + 1 == events->count;
        const struct host_event *next = is_last ? events->items : event + 1;
        if ((!is_last || step_source_is_loop(span->kind->source)) &&
            seems_to_wait(event->end_ns, drained_ns, next,
                          next->start_ns + (is_last ? span->wall_ns : 0))) {
            event_add(&all, (struct host_event){event->end_ns, drained_ns});
            builder->forecast->has_inferred_wait = true;
        }
    }
    free(events->items);
    *events = all;
}

static bool has_role(const struct step_profile *profile, enum scope_role role)
{
    for (size_t i = 0; i < profile->call_count; i++)
        if (profile->roles[profile->calls[i].node->index] == role)
            return true;
    return false;
}

/* Whether the event uploads a batch before the step computes, after a stretch that is longer than
 * staging it at a byte a nanosecond would take. */
static bool uploads_batch(const struct forecast_builder *builder, const struct host_events *events,
                          size_t index, double stretch_ns)
{
    const struct execution *work = index < events->count && index < events->first_compute
                                       ? events->items[index].execution
                                       : NULL;
    const struct step_profile *profile = builder->forecast->profile;
    return work && is_copy(work->node, "HtoD") && stretch_ns > (double)work->bytes &&
           (work->bytes >= MIN_BATCH_BYTES || has_role(profile, ROLE_BACKWARD) ||
            has_role(profile, ROLE_OPTIMIZER));
}

struct host_chain {
    struct forecast_builder *builder;
    const struct host_events *events;
    struct idle_interval *parts; /* of all stretches */
    size_t part_count, next_part;
    size_t moment;
    bool runs_free; /* the host is ahead of the device throughout */
};

/* The stretch before event `index`, or after the last, which ends at `end_ns`. */
static void stretch_add(struct host_chain *chain, size_t index, int64_t end_ns)
{
    struct forecast *forecast = chain->builder->forecast;
    const struct host_events *events = chain->events;
    bool is_last = index == events->count;
    const struct host_event *event = is_last ? NULL : &events->items[index];
    struct host_stretch stretch = {forecast->part_count, .weight = chain->builder->step->weight};
    for (; chain->next_part < chain->part_count &&
           chain->parts[chain->next_part].gap_end_ns <= end_ns;
         chain->next_part++) {
        struct idle_time time = chain->parts[chain->next_part].time;
        /* A launch of a graph that waits for room in the queue looks like the tracer's cost. */
        if ((!is_last && event->is_blocked) || (chain->runs_free && time.cause == IDLE_TRACER))
            continue;
        if (!is_last && event->launch && !time.function) {
            time.file = forecast->profile->lines[event->node->index].file;
            time.line = forecast->profile->lines[event->node->index].line;
        }
        size_t before = chain->moment;
        chain->moment = moment_add(chain->builder);
        size_t delay = delay_add(chain->builder, before, chain->moment, time.ns);
        APPEND(forecast->parts, forecast->part_count, forecast->part_capacity) =
            (struct host_part){time, forecast->stretch_count, delay};
        stretch.ns += time.cause == IDLE_TRACER ? 0 : time.ns;
    }
    stretch.part_count = forecast->part_count - stretch.first_part;
    stretch.is_long =
        stretch.ns >=
        fmin(fmax(forecast->profile->wall_ns / LONG_STRETCH_DIVISOR, MIN_LONG_NS), MAX_SHORT_NS);
    stretch.is_between_launches = !is_last && event->launch && index > 0 && event[-1].launch;
    stretch.feeds_input = stretch.is_long &&
                          uploads_batch(chain->builder, events, is_last ? 0 : index, stretch.ns) &&
                          !has_role(forecast->profile, ROLE_DATA_LOADER);
    APPEND(forecast->stretches, forecast->stretch_count, forecast->stretch_capacity) = stretch;
}

/* device_delays_add() gives its two delays their values. */
static void wait_add(struct host_chain *chain, size_t index)
{
    struct forecast_builder *builder = chain->builder;
    struct forecast *forecast = builder->forecast;
    const struct host_events *events = chain->events;
    const struct host_event *event = &events->items[index];
    size_t before = chain->moment, awaited = moment_add(builder);
    chain->moment = moment_add(builder);
    size_t call_delay = delay_add(builder, before, chain->moment, 0);
    size_t wait_delay = delay_add(builder, awaited, chain->moment, 0);
    APPEND(forecast->waits, forecast->wait_count, forecast->wait_capacity) = (struct host_wait){
        event->node,
        builder->step->weight,
        (double)(event->end_ns - event->start_ns),
        event->node && events->first_launch < index && index < events->last_launch,
        call_delay,
        wait_delay};
    APPEND(builder->wait_moments, builder->wait_count, builder->wait_capacity) =
        (struct wait_moment){event->start_ns, event->end_ns, UNKNOWN, awaited};
}

/* Names what the host did between the events, by the rules that give idle time its causes. */
static struct idle_interval *parts_create(const struct host_chain *chain,
                                          const struct host_timeline *timeline, int64_t start_ns,
                                          int64_t end_ns, size_t *count)
{
    const struct host_events *events = chain->events;
    struct busy stretches = {.gaps = memory_array(events->count + 1, sizeof(struct gap))};
    for (size_t i = 0; i <= events->count; i++)
        stretches.gaps[stretches.gap_count++] =
            (struct gap){.start_ns = i > 0 ? events->items[i - 1].end_ns : start_ns,
                         .end_ns = i < events->count ? events->items[i].start_ns : end_ns};
    struct idle_interval *parts =
        gap_causes_create(chain->builder->forecast->profile, &stretches, timeline, count);
    busy_free(&stretches);
    return parts;
}

/* A host that the device never holds up goes on to the next step at a time that this one does not
 * show, so its part ends with its last launch. Any other takes as long as the step. */
static int64_t host_end_ns(const struct host_chain *chain, int64_t start_ns)
{
    const struct step_span *span = chain->builder->run->span;
    const struct host_events *events = chain->events;
    int64_t last_ns = events->count > 0 ? events->items[events->count - 1].end_ns : start_ns;
    if (step_source_is_loop(span->kind->source))
        return chain->runs_free ? last_ns : later_ns(last_ns, start_ns + span->wall_ns);
    int64_t end_ns = span->start_ns + span->wall_ns;
    return end_ns > span->last_work_ns ? later_ns(last_ns, end_ns) : last_ns;
}

void host_delays_add(struct forecast_builder *builder)
{
    const struct step_span *span = builder->run->span;
    struct host_timeline timeline = host_timeline_make(builder->run);
    struct host_events events = events_list(builder, &timeline);
    int64_t start_ns = earlier_ns(span->start_ns, events.count ? events.items->start_ns : UNKNOWN);
    builder->step->host_lead_ns = (double)(span->start_ns - start_ns);
    times_settle(&events, builder->run, start_ns);
    for (size_t i = 0; i < events.count; i++)
        if (events.items[i].launch)
            events.items[i].launch->ns = events.items[i].start_ns;
    waits_infer(&events, builder);

    struct host_chain chain = {builder, &events, .moment = HOST_BEGINS};
    chain.runs_free = !events.has_wait && !holds_device_back(builder) &&
                      span->last_work_ns >= span->start_ns + span->wall_ns;
    int64_t end_ns = host_end_ns(&chain, start_ns);
    chain.parts = parts_create(&chain, &timeline, start_ns, end_ns, &chain.part_count);
    for (size_t i = 0; i < events.count; i++) {
        const struct host_event *event = &events.items[i];
        stretch_add(&chain, i, event->start_ns);
        if (event->launch)
            *event->launch =
                (struct launch_moment){event->start_ns, chain.moment,
                                       builder->forecast->stretch_count - 1, builder->wait_count};
        else
            wait_add(&chain, i);
    }
    stretch_add(&chain, events.count, end_ns);
    delay_add(builder, chain.moment, HOST_ENDS, 0);
    free(chain.parts);
    free(events.items);
    host_timeline_free(&timeline);
}
