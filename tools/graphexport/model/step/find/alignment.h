/* A loop's typical turn, with which each occurrence of its anchor is aligned. That shows where the
 * turns begin and end, and what lies between them and belongs to none. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_ALIGNMENT_H
#define GRAPHEXPORT_MODEL_STEP_FIND_ALIGNMENT_H

#include "model/step/find/anchor.h"

/* A typical word's work and syncs. A phase is a place among those: 0 is the anchor, and `length`
 * the next. A marker is a symbol that most words have exactly once. */
struct turn_pattern {
    const struct symbols *symbols;
    struct turn word;
    uint32_t *events; /* by phase */
    size_t length;
    size_t first_phase;         /* with which a turn begins; from 1 to `length` */
    size_t marker_count;        /* the anchor included */
    uint32_t *marker_phases[2]; /* by symbol, of BY_PLACE and BY_ROLE; 0 for no marker */
};

/* `all` has the anchor's occurrences in `part`, and `usual` some in which it repeats. */
void turn_pattern_create(struct turn_pattern *pattern, const struct symbols *symbols,
                         struct anchor all, struct anchor usual, struct turn part);
void turn_pattern_free(struct turn_pattern *pattern);

struct match {
    struct turn turn;
    bool is_turn;            /* it has most of the markers */
    bool has_head, has_tail; /* it reaches the pattern's beginning, and its end */
};

/* What matches the pattern around the anchor's occurrence at `event`, within `bounds`. */
struct match turn_pattern_match(const struct turn_pattern *pattern, size_t event,
                                struct turn bounds);

#endif
