/* Joins launches to their records, by correlation id. Either may come first. */
#ifndef AGENT_BUILDER_LAUNCHES_CORRELATOR_H
#define AGENT_BUILDER_LAUNCHES_CORRELATOR_H

#include "builder/launches/pending_launch.h"

struct flights *flights_new(const struct origin *origin);

/* For the caller to fill in. It waits for `expected` records. `executable` is the one that a
 * replay holds, or NULL. */
struct flight *flights_add(struct model *model, uint32_t correlation, struct node *node,
                           uint32_t expected, const struct executable *executable);

void flights_take_record(struct model *model, const struct record *record);

/* Between these, records of launches that were not seen are no loss. */
void flights_pause(struct model *model);
void flights_resume(struct model *model);

/* Tries again the records that came before their launch, and gives up on old ones. */
void flights_advance(struct model *model);

/* Gives rows to the launches that have waited long, so that a hung kernel is in the file. */
void flights_prepare_commit(struct model *model);

void flights_finish(struct model *model);

#endif
