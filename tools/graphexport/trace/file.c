#include "trace/file.h"

#include "base/file_copy.h"
#include "base/memory.h"
#include "common/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Offsets in SQLite's file header. */
enum {
    HEADER_PAGE_SIZE = 16,    /* two bytes, big-endian; 1 stands for 65536 */
    HEADER_READ_VERSION = 19, /* 2 in WAL mode */
    HEADER_APPLICATION_ID = 68,
    HEADER_BYTES = 100,
};

struct file {
    unsigned char header[HEADER_BYTES];
    off_t size_bytes;
    bool has_log, has_log_index, has_journal;
};

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, extension) == 0;
}

enum file_type file_type_of(const char *path, const unsigned char *start, size_t length)
{
    static const char magic[] = "SQLite format 3";
    if (memcmp(start, magic, length < sizeof magic ? length : sizeof magic) == 0)
        return FILE_SQLITE;
    if (has_extension(path, ".nsys-rep") || has_extension(path, ".qdrep"))
        return FILE_NSIGHT_REPORT;
    if (length >= 2 && start[0] == 0x1f && start[1] == 0x8b)
        return FILE_GZIP;
    size_t first = utf8_bom_size(start, length);
    while (first < length && isspace(start[first]))
        first++;
    return first < length && (start[first] == '{' || start[first] == '[') ? FILE_JSON : FILE_OTHER;
}

/* The path as one word of a shell's command. The caller frees it. */
static char *shell_word(const char *path)
{
    char *word;
    FILE *stream = memory_stream_open(&word);
    fputs(*path == '-' ? "./" : "", stream);
    for (const char *next = path; *next; next++) {
        bool is_plain =
            isalnum((unsigned char)*next) || *next & 0x80 || strchr("/._-+=:,@%", *next);
        fprintf(stream, is_plain ? "%c" : "\\%c", *next);
    }
    memory_stream_close(stream);
    return word;
}

bool nsight_report_refuse(const char *path, struct error *err)
{
    char *word = shell_word(path);
    error_set(err,
              "%s is in Nsight Systems' own format; run `nsys export --type sqlite -o "
              "export.sqlite %s`, then `graphexport import export.sqlite -o imported.sqlite`",
              path, word);
    free(word);
    return false;
}

bool importable_file_refuse(const char *path, const char *description, struct error *err)
{
    char *word = shell_word(path);
    error_set(err, "%s is not a trace: it is %s run `graphexport import %s -o imported.sqlite`",
              path, description, word);
    free(word);
    return false;
}

static bool header_read(struct file *file, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, "%s is not a trace: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    size_t length = fread(file->header, 1, HEADER_BYTES, stream);
    fclose(stream);
    file->size_bytes = status.st_size;

    if (length == 0)
        return error_set(err, "%s is not a trace: it is empty", path);
    enum file_type type = file_type_of(path, file->header, length);
    if (type == FILE_NSIGHT_REPORT)
        return nsight_report_refuse(path, err);
    if (type == FILE_JSON)
        return importable_file_refuse(path, "JSON; if torch.profiler wrote it,", err);
    if (type == FILE_GZIP)
        return importable_file_refuse(path, "gzipped; if it is another profiler's,", err);
    if (type != FILE_SQLITE)
        return error_set(err, "%s is not a trace: it is not a SQLite file", path);
    if (length < HEADER_BYTES)
        return error_set(err, "%s is truncated: it ends inside its header", path);
    return true;
}

/* A link here would lead SQLite to another file, and a pipe would block it. */
static bool sidecar_find(const char *real_path, const char *suffix, bool *exists, struct error *err)
{
    char *name = memory_format("%s%s", real_path, suffix);
    struct stat status;
    *exists = lstat(name, &status) == 0;
    if (*exists && !S_ISREG(status.st_mode))
        error_set(err, "cannot read %s: %s is not a regular file", real_path, name);
    free(name);
    return !error_is_set(err);
}

/* SQLite notices missing pages, but reads the missing end of a page as zeros. */
static bool size_check(const struct file *file, const char *path, struct error *err)
{
    off_t page_bytes = file->header[HEADER_PAGE_SIZE] << 8 | file->header[HEADER_PAGE_SIZE + 1]
                                                                 << 16;
    if (file->has_log || file->has_journal || page_bytes == 0 || file->size_bytes % page_bytes == 0)
        return true;
    return error_set(err, "%s is truncated or corrupt: it ends inside a page", path);
}

char *trace_file_inspect(const char *path, enum access *access, struct error *err)
{
    struct file file = {0};
    if (!header_read(&file, path, err))
        return NULL;
    char *real_path = realpath(path, NULL);
    if (!real_path) {
        error_set(err, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    if (!sidecar_find(real_path, "-wal", &file.has_log, err) ||
        !sidecar_find(real_path, "-shm", &file.has_log_index, err) ||
        !sidecar_find(real_path, "-journal", &file.has_journal, err) ||
        !size_check(&file, path, err)) {
        free(real_path);
        return NULL;
    }
    if (file.has_log)
        *access = file.has_log_index ? ACCESS_SHARED : ACCESS_LOG_ONLY;
    else
        *access = file.header[HEADER_READ_VERSION] == 2 && !file.has_journal ? ACCESS_IMMUTABLE
                                                                             : ACCESS_SHARED;
    return real_path;
}

bool trace_file_is_ours(const char *path)
{
    struct file file = {0};
    struct error err = {0};
    return header_read(&file, path, &err) &&
           memcmp(&file.header[HEADER_APPLICATION_ID], "GAGT", strlen("GAGT")) == 0;
}

bool trace_file_has_log(const char *path)
{
    bool has_log, has_journal;
    struct error err = {0};
    return !sidecar_find(path, "-wal", &has_log, &err) ||
           !sidecar_find(path, "-journal", &has_journal, &err) || has_log || has_journal;
}

static bool bytes_copy(const char *from_path, const char *to_path, struct error *err)
{
    return file_copy(from_path, to_path, O_CREAT | O_EXCL) ||
           error_set(err, "cannot copy %s to %s to recover it: %s", from_path, to_path,
                     strerror(errno));
}

/* Such a journal names a further file, which SQLite would read and delete. The agent writes none.
 */
static bool journal_has_super_journal(const char *path)
{
    static const unsigned char magic[] = {0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7};
    unsigned char end[sizeof magic] = {0};
    FILE *journal = fopen(path, "rbe");
    if (!journal)
        return true;
    bool has_end =
        fseek(journal, -(long)sizeof end, SEEK_END) == 0 && fread(end, sizeof end, 1, journal) == 1;
    fclose(journal);
    return has_end && memcmp(end, magic, sizeof magic) == 0;
}

static bool journal_copy(const char *real_path, const char *copy_path, struct error *err)
{
    char *from = memory_format("%s-journal", real_path);
    char *to = memory_format("%s-journal", copy_path);
    if (bytes_copy(from, to, err) && journal_has_super_journal(to))
        error_set(err, "%s is corrupt: its journal names another file", real_path);
    free(from);
    free(to);
    return !error_is_set(err);
}

char *trace_file_copy(const char *real_path, struct error *err)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        memory_format("%s/graphexport-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    char *copy_path = mkdtemp(folder) ? memory_format("%s/trace", folder) : NULL;
    if (!copy_path)
        error_set(err, "cannot create %s to recover %s: %s", folder, real_path, strerror(errno));
    free(folder);
    if (copy_path && bytes_copy(real_path, copy_path, err) &&
        journal_copy(real_path, copy_path, err))
        return copy_path;
    trace_file_discard(copy_path);
    return NULL;
}

void trace_file_discard(char *copy_path)
{
    static const char *const suffixes[] = {"", "-journal", "-wal", "-shm"};
    if (!copy_path)
        return;
    for (size_t i = 0; i < ARRAY_COUNT(suffixes); i++) {
        char *name = memory_format("%s%s", copy_path, suffixes[i]);
        unlink(name);
        free(name);
    }
    *strrchr(copy_path, '/') = '\0';
    rmdir(copy_path);
    free(copy_path);
}
