/* The trace file. For the writer thread. After a failure a store is no longer open, and writes
 * to it do nothing. */
#ifndef AGENT_STORE_STORE_H
#define AGENT_STORE_STORE_H

#include "model/model.h"

struct store;

/* Call it before the writer starts: a child that is forked while SQLite initializes itself could
 * never use it. */
void store_prepare(void);

/* Makes the file that the settings name. */
struct store *store_open(struct model *model);
bool store_is_open(const struct store *store);
const char *store_path(const struct store *store);

/* Whether so many rows have piled up that they should go before the next commit. */
bool store_is_due(const struct model *model);
void store_write_runs(struct store *store, struct model *model);

/* Writes all of the model's changes. False unless readers can now see them. */
bool store_commit(struct store *store, struct model *model);

/* Each of these closes the file: as complete, for good, or with what was last committed. The last
 * takes NULL, and tells the user that the store has failed or else that memory has run out. */
bool store_finish(struct store *store, struct model *model);
void store_remove(struct store *store);
void store_abandon(struct store *store);

#endif
