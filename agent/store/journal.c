#include "store/journal.h"

#include "store/path.h"

#include <sys/vfs.h>

enum {
    OPEN_TIMEOUT_MS = 1000,
    COMMIT_TIMEOUT_MS = 3000,
    CHECKPOINT_ATTEMPTS = 20,
    CHECKPOINT_PAUSE_MS = 10
};

/* Without syncs a trace survives the death of its process, though not of its machine. */
static const char tuning[] = "PRAGMA synchronous = OFF; PRAGMA cache_size = -4096;"
                             "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF;"
                             "PRAGMA journal_size_limit = 16777216";

/* On these a write-ahead log seems to work, but its shared memory is not shared between hosts. */
static bool is_on_network(const char *path)
{
    static const unsigned long magics[] = {
        0x6969,     /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* CephFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x18031977, /* WekaFS */
    };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
        if ((uint32_t)status.f_type == magics[i])
            return true;
    return false;
}

static int note_wal(void *is_wal, int count, char **values, char **names)
{
    (void)names;
    *(bool *)is_wal = count == 1 && values[0] && strcmp(values[0], "wal") == 0;
    return 0;
}

/* Switching to WAL marks the file's header before WAL is known to work. Only a connection that
 * needs no shared memory can switch it back. */
static void unmark_wal(const char *path)
{
    sqlite3 *connection;
    bool is_unmarked =
        sqlite3_open_v2(path, &connection, SQLITE_OPEN_READWRITE, "unix-none") == SQLITE_OK &&
        sqlite3_exec(connection, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE",
                     NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_close(connection);
    if (is_unmarked)
        path_remove_companions(path);
}

static bool try_journal(struct database *database, const char *path, enum journal journal)
{
    *database = (struct database){database->oom, database->write_errno};
    const char *vfs = journal == JOURNAL_NOLOCK ? "unix-none" : NULL;
    if (!database_check(database,
                        sqlite3_open_v2(path, &database->connection, SQLITE_OPEN_READWRITE, vfs)))
        return false;
    sqlite3_busy_timeout(database->connection, OPEN_TIMEOUT_MS);
    database_run_script(database, tuning);
    bool is_wal = false;
    if (journal == JOURNAL_WAL && database_is_ok(database))
        database_check(database, sqlite3_exec(database->connection, "PRAGMA journal_mode = WAL",
                                              note_wal, &is_wal, NULL));
    database_run_script(database, "BEGIN IMMEDIATE; COMMIT");
    sqlite3_busy_timeout(database->connection, 0);
    return database_is_ok(database) && is_wal == (journal == JOURNAL_WAL);
}

enum journal journal_open(struct database *database, const char *path, enum journal wanted)
{
    enum journal journal = wanted;
    if (wanted == JOURNAL_AUTO)
        journal = is_on_network(path) ? JOURNAL_ROLLBACK : JOURNAL_WAL;
    for (; !try_journal(database, path, journal) && journal != JOURNAL_NOLOCK; journal++) {
        database_close(database);
        if (journal == JOURNAL_WAL)
            unmark_wal(path);
    }
    return journal;
}

bool journal_commit(struct database *database, bool must_succeed)
{
    if (!database_is_ok(database))
        return false;
    sqlite3_busy_timeout(database->connection, must_succeed ? COMMIT_TIMEOUT_MS : 0);
    int result = sqlite3_exec(database->connection, "COMMIT", NULL, NULL, NULL);
    sqlite3_busy_timeout(database->connection, 0);
    return (result != SQLITE_BUSY || must_succeed) && database_check(database, result);
}

void journal_checkpoint(struct database *database)
{
    for (int attempt = 0; attempt < CHECKPOINT_ATTEMPTS; attempt++) {
        if (sqlite3_exec(database->connection, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL) !=
            SQLITE_BUSY)
            return;
        sqlite3_sleep(CHECKPOINT_PAUSE_MS);
    }
    sqlite3_wal_checkpoint(database->connection, NULL);
}
