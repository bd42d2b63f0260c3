/* Finds a program's loops in the sequence of its events, with no help from ranges.
 *
 * It takes the anchor (anchor.h) whose words repeat most (periodicity.h), goes inwards from there
 * as long as the words are whole turns (nesting.h), and grows each occurrence into a turn
 * (alignment.h). What is left before, between and after those turns is searched in the same way. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_LOOP_H
#define GRAPHEXPORT_MODEL_STEP_FIND_LOOP_H

#include "model/step/find/symbols.h"

/* Empty if nothing repeats. */
struct turns loops_find(struct symbols *symbols);

/* The first event after the work that was launched before recording began. That work is the end of
 * a turn, whose layers may repeat. */
size_t first_placed_event(const struct events *events);

#endif
