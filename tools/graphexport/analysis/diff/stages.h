/* The stages of diff_create(), and what they share. */
#ifndef GRAPHEXPORT_ANALYSIS_DIFF_STAGES_H
#define GRAPHEXPORT_ANALYSIS_DIFF_STAGES_H

#include "analysis/diff/diff.h"
#include "trace/names.h"
#include "trace/selection.h"

/* A piece of work of A and its match in B, which have `runs` runs a step in common. */
struct pair {
    const struct work *work[SIDE_COUNT];
    double runs;
};

struct pair_list {
    struct pair *items; /* the caller frees them */
    size_t count, capacity;
};

/* Chooses steps that correspond. The caller frees them, unless it fails. */
bool steps_choose(struct step *steps[SIDE_COUNT], const struct trace *const traces[SIDE_COUNT],
                  const struct diff_options *options, struct error *err);

/* Sets `match` in the work of both sides, and `by_ops`. */
struct pair_list work_pair(struct diff *diff);

/* Each adds changes of one instance to the diff. */
void modes_compare(struct diff *diff);
void work_compare(struct diff *diff, const struct pair_list *pairs);
void edges_compare(struct diff *diff);

/* Merges them, drops the negligible ones, and gives the rest their words and their order. */
void changes_finish(struct diff *diff);

void totals_count(struct diff *diff);

/* Appends a change to the list for its kind. `detail` is copied. Valid until the next one. */
struct change *change_add(struct diff *diff, enum change_kind kind, struct instance instance,
                          const char *detail);

/* Whether the edge orders two pieces of compared work in nearly every step. */
bool edge_is_steady(const struct diff_input *side, const struct edge *edge);

/* The edge between the matches of this edge's ends; NULL if there is none. */
const struct edge *edge_match(const struct diff_input *side, const struct edge *edge);

/* "float32 → bfloat16" for a cast; else the kernel's short name, or a copy's name and size. */
struct strbuf work_label(const struct work *work);

#endif
