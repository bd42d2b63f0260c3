/* Joins launches to their records, by correlation id. Either may come first. */
#ifndef AGENT_BUILDER_LAUNCHES_CORRELATOR_H
#define AGENT_BUILDER_LAUNCHES_CORRELATOR_H

#include "builder/launches/pending_launch.h"

struct correlator *correlator_new(struct oom_guard *oom, const struct trace_start *start);

/* Adds a launch that waits for `expected` records; the caller fills in the rest. `exec` is NULL
 * unless it is a replay. */
struct pending_launch *correlator_add_launch(struct builder *builder, uint32_t correlation_id,
                                             struct node *node, uint32_t expected,
                                             const struct graph_exec *exec);

/* For an eager launch in a pause. */
void correlator_discard_records(struct builder *builder, uint32_t correlation_id);

void correlator_take_record(struct builder *builder, const struct record *record);

/* A record with no launch is not reported as a loss if it falls between a pause and a resume. */
void correlator_pause(struct builder *builder);
void correlator_resume(struct builder *builder);

/* Work that was launched before `until_ns` has given all its records. */
void correlator_note_flushed(struct builder *builder, int64_t until_ns);

/* Retries the records that came before their launch. Gives up on old ones, and on missing copies.
 */
void correlator_advance(struct builder *builder);

/* Gives rows to the launches that have waited long, so that a hung kernel is in the file. */
void correlator_prepare_commit(struct builder *builder);

/* Those that wait and those that were completed lately, linked by `hh.next` in launch order. */
const struct pending_launch *correlator_launches(const struct builder *builder);

void correlator_finish(struct builder *builder);

/* Like correlator_finish(), in a pause after which correlation ids may start again. */
void correlator_restart(struct builder *builder);

/* Gives an untimed row to eager work that was launched before `before_ns` and has no record yet. */
void correlator_store_waiting(struct builder *builder, int64_t before_ns);

#endif
