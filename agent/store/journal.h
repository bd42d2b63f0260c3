/* Opens a trace with the best journal that its file system allows. */
#ifndef AGENT_STORE_JOURNAL_H
#define AGENT_STORE_JOURNAL_H

#include "common/setting_types.h"
#include "store/database.h"

/* Returns the journal in use. A failure is left in the database. */
enum journal journal_open(struct database *database, const char *path, enum journal wanted);

/* Commits. False if a reader is in the way, in which case the transaction stays open. */
bool journal_commit(struct database *database, bool must_succeed);

/* Makes the trace one file again, unless a reader still has it open. */
void journal_checkpoint(struct database *database);

#endif
