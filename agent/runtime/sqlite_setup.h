/* The process-wide set-up of the agent's private copy of SQLite, which only the writer uses. */
#ifndef AGENT_RUNTIME_SQLITE_SETUP_H
#define AGENT_RUNTIME_SQLITE_SETUP_H

/* The errno of SQLite's last failed write, which SQLite itself loses while it cleans up. */
extern int sqlite_write_errno;

/* Turns SQLite's mutexes off, so that a fork cannot leave one locked. Call it before the writer
 * starts: a child forked while SQLite initializes itself could never use it. */
void sqlite_setup(void);

#endif
