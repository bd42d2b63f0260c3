#include "base/output.h"

#include "base/memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A database, its write-ahead log or its rollback journal. */
static bool is_sqlite_file(const char *path)
{
    static const char *const magics[] = {"SQLite format 3", "\x37\x7f\x06\x82", "\x37\x7f\x06\x83",
                                         "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"};
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char start[16];
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    for (size_t i = 0; i < ARRAY_COUNT(magics); i++)
        if (length >= strlen(magics[i]) && memcmp(start, magics[i], strlen(magics[i])) == 0)
            return true;
    return false;
}

bool path_is_sqlite_sidecar(const char *path)
{
    if (fnmatch("*-@(wal|shm|journal)", path, FNM_EXTMATCH) != 0)
        return false;
    char *database = memory_format("%.*s", (int)(strrchr(path, '-') - path), path);
    bool exists = is_sqlite_file(database);
    free(database);
    return exists;
}

static bool wants_colour(FILE *file)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

bool path_is_stream(const char *path)
{
    struct stat status;
    return fnmatch("@(-|/dev/std*|/dev/fd/*|/proc/*/fd/*)", path, FNM_EXTMATCH) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* A stream is written in place, as is a file in a folder that takes no draft. */
static FILE *file_open(struct draft *draft, const char *path)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (path_is_stream(path) || (exists && access(path, W_OK) != 0))
        return fopen(path, "we");
    int file = draft_create(draft, path);
    if (file < 0)
        return exists && (errno == EACCES || errno == EROFS) ? fopen(path, "we") : NULL;
    FILE *stream = fdopen(file, "w");
    if (!stream)
        memory_exhausted();
    return stream;
}

bool output_open(struct output *output, const char *path, struct error *err)
{
    *output = (struct output){0};
    if (!path || strcmp(path, "-") == 0) {
        output->file = stdout;
        output->colour = wants_colour(stdout);
        return true;
    }
    if (is_sqlite_file(path) || path_is_sqlite_sidecar(path))
        return error_set(err, "will not overwrite %s: it is a SQLite file; give -o another name",
                         path);
    output->file = file_open(&output->draft, path);
    if (!output->file)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    output->path = memory_text(path);
    return true;
}

bool output_close(struct output *output, struct error *err)
{
    if (!output->file)
        return !error_is_set(err);
    bool failed = fflush(output->file) != 0 || ferror(output->file);
    if (output->path && fclose(output->file) != 0)
        failed = true;
    if (!failed && !error_is_set(err) && output->draft.path)
        failed = !draft_publish(&output->draft);
    if (failed)
        error_set(err, "cannot write %s: %s", output->path ? output->path : "to stdout",
                  strerror(errno));
    draft_discard(&output->draft);
    free(output->path);
    *output = (struct output){0};
    return !error_is_set(err);
}

const char *output_style(const struct output *output, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
        [STYLE_CYAN] = "\033[36m",
    };
    return output->colour ? sequences[style] : "";
}

size_t output_width(const struct output *output)
{
    enum {
        USUAL_WIDTH = 80,
        MAX_WIDTH = 10000
    };
    struct winsize size;
    if (ioctl(fileno(output->file), TIOCGWINSZ, &size) != 0)
        return SIZE_MAX;
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width > 0 && width <= MAX_WIDTH)
        return (size_t)width;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}
