/* Finds a program's loops in the sequence of its events, with no help from ranges.
 *
 * A symbol that occurs once in each turn cuts the sequence into turns, its return words. The
 * search takes the symbol whose words hold the most settled and predictable work, moves inwards
 * from there as long as the words are whole turns, and then shifts the cuts to where the loop ends.
 */
#ifndef GRAPHEXPORT_MODEL_STEP_LOOP_H
#define GRAPHEXPORT_MODEL_STEP_LOOP_H

#include "model/step/symbols.h"

/* The turns of the main loop, and of the loops before and after it. Empty if nothing repeats. */
struct turns loops_find(struct symbols *symbols);

#endif
