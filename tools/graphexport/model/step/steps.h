/* The steps of a run and their kinds: the one answer to "what is a step?" that every report reads.
 * README.md has the method. profile.h says what a kind's steps hold, and step_run.h loads the rows
 * of one step. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEPS_H
#define GRAPHEXPORT_MODEL_STEP_STEPS_H

#include "model/step/step_types.h"

/* Zeroed, it asks for the program's loop and its main kind. */
struct step_request {
    const char *scope; /* --step: a glob; the runs of the outermost match with most GPU time */
    const char *kind;  /* --kind: a glob on the kinds' names, or a number from 1 */

    /* If it has a --graph filter and `scope` is NULL: the replays of the busiest selected graph,
     * or for graph 0 alone the loop's first kind with eager work. May be NULL. */
    const struct selection *selection;
    bool whole_run; /* look for no loop */
};

/* Reads every eager execution, replay, host call and scope run once, but no replayed execution; or
 * else the stored steps. NULL on failure, as when the request matches nothing. */
struct steps *steps_find(const struct trace *trace, const struct step_request *request,
                         struct error *err);

/* Takes NULL. */
void steps_free(struct steps *steps);

/* Whether the glob matches its name, or the last part of that. */
bool step_kind_matches(const struct step_kind *kind, const char *glob);

/* "none", "range" or "inferred", as JSON and SQL spell it. */
const char *step_source_name(enum step_source source);

/* By graph_estimated_ns(), then by the number of replays. Any graph is busier than NULL. */
bool graph_is_busier(const struct graph *graph, const struct graph *other);

#endif
