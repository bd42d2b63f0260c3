/* The stages of diff_create(), and what they share. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_STAGES_H
#define GRAPHEXPORT_ANALYSIS_DIFF_STAGES_H

#include "analysis/diff/diff.h"
#include "trace/names.h"

/* A piece of work of A and its match in B, which have `runs` runs a step in common. */
struct pair {
    const struct work *work[SIDE_COUNT];
    double runs;
};

struct pair_list {
    struct pair *items; /* the caller frees them */
    size_t count, capacity;
};

/* Fills both runs, whose traces are set, with steps that correspond. */
bool runs_load(struct diff_run *runs, const struct diff_options *options, struct error *err);

/* Makes a comparison of each two sides that are of one kind, and at least one. */
void kinds_pair(struct diff *diff);

/* Sets `match` in the work of both sides, and `by_ops`. */
struct pair_list work_pair(struct comparison *comparison);

/* Each adds changes of one instance to the diff. */
void captures_compare(struct diff *diff);
void work_compare(struct diff *diff, const struct comparison *comparison,
                  const struct pair_list *pairs);
void edges_compare(struct diff *diff, struct comparison *comparison);

/* Merges them, drops the negligible ones, and gives the rest their words and their order. */
void changes_finish(struct diff *diff);

/* Lists the idle changes of all comparisons. */
void idle_compare(struct diff *diff);

void totals_count(struct comparison *comparison, struct arena *arena);

/* Sets `widening`, from the finished changes. */
bool widening_find(const struct diff *diff, struct comparison *comparison, struct error *err);

/* Appends a change to the list for its kind, unless its work is not selected. `detail` is borrowed
 * for as long as the diff. */
void change_add(struct diff *diff, const struct comparison *comparison, enum change_kind kind,
                struct instance instance, const char *detail);

/* Likewise one of the whole step, with no effect yet. Valid until the next one. */
struct change *step_change_add(struct diff *diff, const struct comparison *comparison,
                               const char *text);

/* Whether a time moved enough to be listed: beyond its noise, and by a fair part of itself. */
bool time_has_moved(const struct figure time[SIDE_COUNT]);

/* Whether the edge orders two pieces of compared work in nearly every step. */
bool edge_is_steady(const struct diff_side *side, const struct edge *edge);

/* The edge between the matches of this edge's ends; NULL if there is none. */
const struct edge *edge_match(const struct diff_side *side, const struct edge *edge);

/* Whether the matches of the edge's ends could have an edge like it. */
bool edge_is_comparable(const struct diff_side *side, const struct edge *edge);

/* Whether an edge to this work of B has become programmatic, or is so no longer. */
bool work_has_switched_edge(const struct comparison *comparison, const struct work *work);

bool work_is_cast(const struct work *work);

/* "float32 → bfloat16" for a cast; else the kernel's short name, or a copy's name and size. */
struct strbuf work_label(const struct work *work);

#endif
