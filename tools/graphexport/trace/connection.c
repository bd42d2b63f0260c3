#include "trace/connection.h"

#include "base/memory.h"
#include "trace/file.h"

#include <ctype.h>
#include <sqlite3.h>
#include <stdlib.h>

enum {
    BUSY_TIMEOUT_MS = 5000
};

/* The URI's parameters, and what to run before the first read. */
struct open_mode {
    const char *parameters;
    const char *set_up;
};

static const struct open_mode open_modes[] = {
    [ACCESS_SHARED] = {"mode=ro", ""},
    [ACCESS_IMMUTABLE] = {"mode=ro&immutable=1", ""},
    [ACCESS_LOG_ONLY] = {"mode=ro&vfs=unix-none", "PRAGMA main.locking_mode = EXCLUSIVE"},
};
static const struct open_mode private_copy = {"mode=rw", ""};

bool connection_explain(sqlite3 *db, const char *path, struct error *err)
{
    switch (sqlite3_errcode(db)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return error_set(err, "%s is truncated or corrupt: %s", path, sqlite3_errmsg(db));
    case SQLITE_INTERRUPT:
        return error_set(err, "%s is corrupt: it takes far more reading than its size allows",
                         path);
    case SQLITE_BUSY:
        return error_set(err, "cannot read %s: its writer keeps it locked; try again later", path);
    default:
        return error_set(err, "cannot read %s: %s", path, sqlite3_errmsg(db));
    }
}

/* The caller frees the result with sqlite3_free(). */
static char *uri_format(const char *real_path, const char *parameters)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, "file://");
    for (const unsigned char *byte = (const unsigned char *)real_path; *byte; byte++)
        sqlite3_str_appendf(uri, isalnum(*byte) || *byte == '/' ? "%c" : "%%%02x", *byte);
    sqlite3_str_appendf(uri, "?%s", parameters);
    char *text = sqlite3_str_finish(uri);
    if (!text)
        memory_exhausted();
    return text;
}

/* Nothing that the file defines may run: no view, trigger or virtual table. */
static void connection_harden(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_drop_modules(db, NULL);
}

/* Sets `*db` also on failure, as it then holds the cause. The first read fixes the snapshot. */
static bool snapshot_open(sqlite3 **db, const char *real_path, const struct open_mode *open_mode)
{
    char *uri = uri_format(real_path, open_mode->parameters);
    int result = sqlite3_open_v2(
        uri, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(uri);
    if (result != SQLITE_OK)
        return false;
    connection_harden(*db);
    sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS);
    return sqlite3_exec(*db, open_mode->set_up, NULL, NULL, NULL) == SQLITE_OK &&
           sqlite3_exec(*db,
                        "PRAGMA cell_size_check = ON; BEGIN; SELECT 1 FROM sqlite_master LIMIT 1",
                        NULL, NULL, NULL) == SQLITE_OK;
}

static bool copy_open(sqlite3 **db, const char *real_path, struct error *err)
{
    char *copy_path = trace_file_copy(real_path, err);
    if (!copy_path)
        return false;
    connection_close(*db);
    bool opened = snapshot_open(db, copy_path, &private_copy);
    trace_file_discard(copy_path);
    return opened;
}

sqlite3 *connection_open(const char *path, struct error *err)
{
    enum access access;
    char *real_path = trace_file_inspect(path, &access, err);
    if (!real_path)
        return NULL;
    sqlite3 *db = NULL;
    bool opened = snapshot_open(&db, real_path, &open_modes[access]);
    if (!opened && sqlite3_extended_errcode(db) == SQLITE_READONLY_ROLLBACK)
        opened = copy_open(&db, real_path, err);
    free(real_path);

    if (opened)
        return db;
    connection_explain(db, path, err);
    connection_close(db);
    return NULL;
}

void connection_close(sqlite3 *db)
{
    sqlite3_close_v2(db);
}
