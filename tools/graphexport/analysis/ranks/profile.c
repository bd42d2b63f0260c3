#include "analysis/ranks/profile.h"

#include "model/step/host_time.h"
#include "trace/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNNAMED "(unnamed)"

struct graph_profile {
    struct times times;             /* of its top level, over all its replays in the step */
    const struct node *first_scope; /* of those that get a row, through next_scope */
    bool has_collective;
    double weight; /* turns its nodes' times into those that its launches measured */
};

struct node_profile {
    struct times times;
    const struct node *next_scope;
    double inner_host_ns; /* of the scopes and synchronisations directly in it */
};

struct profile {
    const struct step *step;
    struct rank *rank;
    struct time_table *scopes;
    struct graph_profile *graphs; /* by graph index */
    struct node_profile *nodes;   /* by node index */
    struct host_time *host_times; /* by node index */
};

static bool is_collective(const struct node *node)
{
    return node->op && strcmp(node->op, "Collective") == 0;
}

static bool is_communication(const struct node *scope)
{
    return scope->category && strcmp(scope->category, "Communication") == 0;
}

static void work_add(struct times *outer, const struct node *node, double ns)
{
    if (is_collective(node)) {
        real_add_to(&outer->ns[MEASURE_COLLECTIVE], ns);
    } else {
        real_add_to(&outer->ns[MEASURE_WORK], ns);
        real_add_to(&outer->ns[MEASURE_OWN_WORK], ns);
    }
}

/* Adds the measures that include inner scopes. */
static void inner_times_add(struct times *outer, const struct times *inner)
{
    static const enum measure measures[] = {MEASURE_WORK, MEASURE_COLLECTIVE,
                                            MEASURE_HOST_COLLECTIVE, MEASURE_HOST_BUSY};
    for (size_t i = 0; i < ARRAY_COUNT(measures); i++)
        real_add_to(&outer->ns[measures[i]], inner->ns[measures[i]]);
}

static struct times times_scaled(const struct times *times, double factor)
{
    struct times scaled;
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        scaled.ns[i] = times->ns[i] * factor;
    return scaled;
}

static bool surrounds_capture(const struct node *scope)
{
    return *scope->inner_path && path_is_within(scope->graph->path, scope->inner_path);
}

/* Of a scope that does not surround the capture. */
static const char *path_inside_capture(const struct node *scope)
{
    const char *capture = scope->graph->path;
    size_t skipped =
        *capture && path_is_within(scope->inner_path, capture) ? strlen(capture) + 1 : 0;
    return scope->inner_path[skipped] ? scope->inner_path + skipped : UNNAMED;
}

static void captured_node_add(struct profile *profile, const struct node *node)
{
    struct graph_profile *graph = &profile->graphs[node->graph->index];
    struct node_profile *own = &profile->nodes[node->index];
    struct times *outer = node->parent && !surrounds_capture(node->parent)
                              ? &profile->nodes[node->parent->index].times
                              : &graph->times;
    if (!node_is_scope(node)) {
        graph->has_collective |= is_collective(node);
        work_add(outer, node, step_self_ns(profile->step, node));
    } else if (!surrounds_capture(node)) {
        inner_times_add(outer, &own->times);
        own->next_scope = graph->first_scope;
        graph->first_scope = node;
    }
}

static void captured_scopes_add(struct profile *profile, const struct node *launch, double factor)
{
    const char *site = profile->step->kind == STEP_REPLAY ? "" : launch->path;
    for (const struct node *scope = profile->graphs[launch->target->index].first_scope; scope;
         scope = profile->nodes[scope->index].next_scope) {
        char *path = memory_format("%s%s%s", site, *site ? "/" : "", path_inside_capture(scope));
        struct times times = times_scaled(&profile->nodes[scope->index].times, factor);
        time_table_add(profile->scopes, path, profile->rank, &times);
        free(path);
    }
}

/* The time of this launch's replays is divided among the graph's scopes in the same proportions as
 * the time of all its replays. */
static void launch_add(struct profile *profile, const struct node *launch, struct times *outer)
{
    struct graph_profile *graph = &profile->graphs[launch->target->index];
    double whole_ns = step_self_ns(profile->step, launch);
    if (!isnan(whole_ns)) {
        work_add(outer, launch, whole_ns);
        profile->rank->hides_collectives |= graph->has_collective;
        return;
    }
    double graph_ns = graph->times.ns[MEASURE_WORK];
    real_add_to(&graph_ns, graph->times.ns[MEASURE_COLLECTIVE]);
    double factor = step_total_ns(profile->step, launch) / graph_ns;
    if (!isfinite(factor))
        return;
    graph->weight += factor;
    struct times times = times_scaled(&graph->times, factor);
    inner_times_add(outer, &times);
    real_add_to(&outer->ns[MEASURE_OWN_WORK], times.ns[MEASURE_OWN_WORK]);
    captured_scopes_add(profile, launch, factor);
}

static void host_times_set(struct node_profile *own, const struct node *scope, double host_ns)
{
    double *ns = own->times.ns;
    ns[MEASURE_HOST] = host_ns;
    if (isnan(host_ns))
        return;
    if (is_communication(scope)) {
        ns[MEASURE_HOST_COLLECTIVE] = host_ns;
        ns[MEASURE_HOST_BUSY] = ns[MEASURE_OWN_HOST_BUSY] = 0;
    } else {
        /* Inner scopes of several threads may add up to more than the scope itself. */
        ns[MEASURE_OWN_HOST_BUSY] = fmax(host_ns - own->inner_host_ns, 0);
        real_add_to(&ns[MEASURE_HOST_BUSY], ns[MEASURE_OWN_HOST_BUSY]);
    }
}

static void eager_node_add(struct profile *profile, const struct node *node)
{
    const struct step *step = profile->step;
    struct node_profile *own = &profile->nodes[node->index];
    struct node_profile *parent =
        node->parent && step_has(step, node->parent) ? &profile->nodes[node->parent->index] : NULL;
    struct times *outer = parent ? &parent->times : &profile->rank->times;
    double host_ns = profile->host_times[node->index].ns;
    if (parent && (node_is_scope(node) || node->kind == NODE_SYNC))
        real_add_to(&parent->inner_host_ns, host_ns);

    if (node_is_scope(node)) {
        host_times_set(own, node, host_ns);
        inner_times_add(outer, &own->times);
        if (!parent)
            real_add_to(&outer->ns[MEASURE_HOST], host_ns);
        time_table_add(profile->scopes, *node->inner_path ? node->inner_path : UNNAMED,
                       profile->rank, &own->times);
    } else if (node->target) {
        launch_add(profile, node, outer);
    } else {
        work_add(outer, node, step_self_ns(step, node));
    }
}

static void kernels_add(const struct profile *profile, struct time_table *kernels)
{
    const struct trace *trace = profile->step->trace;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        double weight = node->graph->id == 0 ? 1 : profile->graphs[node->graph->index].weight;
        double ns = step_self_ns(profile->step, node) * weight;
        if (isnan(ns) || node->kind == NODE_GRAPH_LAUNCH)
            continue;
        struct times times = times_unknown();
        work_add(&times, node, ns);
        time_table_add(kernels, node->short_name, profile->rank, &times);
    }
}

void profile_read(const struct step *step, struct rank *rank, struct time_table *scopes,
                  struct time_table *kernels)
{
    const struct trace *trace = step->trace;
    struct profile profile = {
        .step = step,
        .rank = rank,
        .scopes = scopes,
        .graphs = memory_array(trace->graph_count, sizeof *profile.graphs),
        .nodes = memory_array(trace->node_count, sizeof *profile.nodes),
        .host_times = host_times_create(step),
    };
    rank->times = times_unknown();
    rank->timing = step->timing;
    rank->estimated = step->estimated;
    for (size_t i = 0; i < trace->graph_count; i++)
        profile.graphs[i].times = times_unknown();
    for (size_t i = 0; i < trace->node_count; i++)
        profile.nodes[i].times = times_unknown();

    /* Backwards, so that a scope comes after all that it holds; and graphs before their launches.
     */
    for (size_t i = trace->node_count; i-- > 0;)
        if (trace->nodes[i].graph->id != 0 && step_has(step, &trace->nodes[i]))
            captured_node_add(&profile, &trace->nodes[i]);
    for (size_t i = trace->node_count; i-- > 0;)
        if (trace->nodes[i].graph->id == 0 && step_has(step, &trace->nodes[i]))
            eager_node_add(&profile, &trace->nodes[i]);
    time_table_add(scopes, "", rank, &rank->times);
    kernels_add(&profile, kernels);
    free(profile.graphs);
    free(profile.nodes);
    free(profile.host_times);
}
