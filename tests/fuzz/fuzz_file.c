/* link: graphexport_trace */
/* The input is a byte that picks the companion files, a byte for the trace's length, the trace and
 * then what each companion holds. All lie in a folder of the fuzzer's own. SQLite opens none. */
#include "base/memory.h"
#include "fuzz.h"
#include "trace/file.h"

#include <stdio.h>
#include <unistd.h>

enum {
    HAS_LOG = 1 << 0,
    HAS_JOURNAL = 1 << 2
};

static const char *const companions[] = {"trace-wal", "trace-shm", "trace-journal"};
static char folder[] = "/tmp/fuzz_file.XXXXXX";

static void folder_remove(void)
{
    rmdir(folder);
}

/* Returns the path, for file_remove(). */
static char *file_create(const char *name, struct input content)
{
    char *path = memory_format("%s/%s", folder, name);
    FILE *file = fopen(path, "wbe");
    require(file && fwrite(content.bytes, 1, content.size, file) == content.size);
    require(fclose(file) == 0);
    return path;
}

static void file_remove(char *path)
{
    require(!path || unlink(path) == 0);
    free(path);
}

static void copy_try(const char *real_path, struct input journal)
{
    static const char magic[] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    size_t length = strlen(magic);
    bool names_a_file =
        journal.size >= length && memcmp(journal.bytes + journal.size - length, magic, length) == 0;
    struct error err = {0};
    char *copy_path = trace_file_copy(real_path, &err);
    require(!copy_path == names_a_file && error_is_set(&err) == names_a_file);
    trace_file_discard(copy_path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool has_folder;
    if (!has_folder)
        require(mkdtemp(folder) && atexit(folder_remove) == 0);
    has_folder = true;

    struct input input = {bytes, size};
    uint64_t present = take_number(&input, 1);
    size_t length = take_number(&input, 1);
    struct input trace = {input.bytes, length < input.size ? length : input.size};
    struct input rest = {input.bytes + trace.size, input.size - trace.size};
    char *path = file_create("trace", trace);
    char *paths[ARRAY_COUNT(companions)];
    for (size_t i = 0; i < ARRAY_COUNT(companions); i++)
        paths[i] = present >> i & 1 ? file_create(companions[i], rest) : NULL;

    struct error err = {0};
    enum access access;
    char *real_path = trace_file_inspect(path, &access, &err);
    require(!real_path == error_is_set(&err));
    if (real_path) {
        require(trace.size >= 100 && memcmp(trace.bytes, "SQLite format 3", 16) == 0);
        require(access != ACCESS_IMMUTABLE || !(present & (HAS_LOG | HAS_JOURNAL)));
        if (present & HAS_JOURNAL)
            copy_try(real_path, rest);
    }
    free(real_path);
    for (size_t i = 0; i < ARRAY_COUNT(companions); i++)
        file_remove(paths[i]);
    file_remove(path);
    return 0;
}
