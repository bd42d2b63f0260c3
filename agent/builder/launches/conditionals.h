/* Records from the body of a conditional name their node but not their launch. Replays of one
 * executable never overlap, so the times of each replay's other work tell which one it was. */
#ifndef AGENT_BUILDER_LAUNCHES_CONDITIONALS_H
#define AGENT_BUILDER_LAUNCHES_CONDITIONALS_H

#include "builder/launches/pending_launch.h"

/* For an executable with conditionals. */
void conditionals_add(struct builder *builder, struct graph_exec *exec);

/* These do nothing for one without. */
void conditionals_add_replay(struct replay *replay);
void conditionals_remove_replay(struct replay *replay);

/* Keeps the record until its replay can be told. False if it is from no known conditional. */
bool conditionals_take_record(struct builder *builder, const struct record *record);

/* Which of the kept records to place. */
enum place_mode {
    PLACE_CERTAIN,
    PLACE_FLUSHED, /* also those that only wait in case a launch call is still under way */
    PLACE_ALL
};

void conditionals_advance(struct builder *builder, enum place_mode mode);

#endif
