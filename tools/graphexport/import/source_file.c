#include "import/source_file.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    CHUNK_BYTES = 256 * 1024
};

bool source_file_open(struct source_file *source, const char *path, struct error *err)
{
    *source = (struct source_file){path};
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, "cannot import %s: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a folder; name the files in it"
                                                 : "not a regular file");
    source->stream = gzopen(path, "rbe");
    if (!source->stream)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    source->bytes = memory_array(CHUNK_BYTES, 1);
    source->progress = progress_begin("reading", status.st_size);
    return source_file_next(source, err) || error_set(err, "cannot import %s: it is empty", path);
}

bool source_file_next(struct source_file *source, struct error *err)
{
    int size = gzread(source->stream, source->bytes, CHUNK_BYTES), failure;
    gzerror(source->stream, &failure);
    source->size = 0;
    if (failure == Z_ERRNO)
        return error_set(err, "cannot read %s: %s", source->path, strerror(errno));
    if (failure == Z_BUF_ERROR)
        return error_set(err, "%s is truncated: its gzip stream ends early", source->path);
    if (failure != Z_OK || size < 0)
        return error_set(err, "%s is corrupt: gzip cannot unpack it", source->path);
    source->size = (size_t)size;
    progress_update(&source->progress, gzoffset(source->stream));
    return size > 0;
}

bool source_file_is_packed(const struct source_file *source)
{
    return !gzdirect(source->stream);
}

bool source_file_unpack(struct source_file *source, const char *copy_path, struct error *err)
{
    FILE *copy = fopen(copy_path, "wbxe");
    bool is_written = copy;
    for (; is_written && source->size > 0; source_file_next(source, err))
        is_written = fwrite(source->bytes, 1, source->size, copy) == source->size;
    if ((copy && fclose(copy) != 0) || !is_written)
        error_set(err, "cannot unpack %s beside the output: %s", source->path, strerror(errno));
    return !error_is_set(err);
}

void source_file_close(struct source_file *source)
{
    progress_end(&source->progress);
    if (source->stream)
        gzclose(source->stream);
    free(source->bytes);
    *source = (struct source_file){0};
}
