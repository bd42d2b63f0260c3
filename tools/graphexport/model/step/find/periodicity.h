/* Tells a loop from chance. An anchor's words repeat if their work can be predicted from the work
 * just before it, or if they keep their length, which the words of random work do not. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_PERIODICITY_H
#define GRAPHEXPORT_MODEL_STEP_FIND_PERIODICITY_H

#include "model/step/find/anchor.h"

/* Counts of work. */
struct tally {
    uint32_t all, predicted;
    uint32_t novel; /* its function has not run before, or it is part of compiling */
    uint32_t compiling;
};

/* By event index up to their count, the tally of those before. The caller frees it. */
struct tally *tallies_create(const struct events *events, const struct symbols *symbols);

/* The stretch of an anchor in which its words repeat best. */
struct stretch {
    struct anchor anchor; /* empty if they never do */
    double ns;            /* that its words took, without pauses */
    size_t even_count;    /* of words that are about as long as the one before */
};

struct stretch stretch_find(const struct events *events, const struct tally *tallies,
                            struct anchor anchor);

/* Whether chance cannot explain it, among the events of `part`. Its words have that `variety`. */
bool stretch_is_significant(const struct events *events, const struct tally *tallies,
                            const struct stretch *stretch, double variety, struct turn part);

#endif
