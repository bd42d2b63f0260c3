/* The bytes of a file that may be gzipped. It shows the progress of reading. */
#ifndef GRAPHEXPORT_IMPORT_SOURCE_FILE_H
#define GRAPHEXPORT_IMPORT_SOURCE_FILE_H

#include "base/error.h"
#include "base/progress.h"

#include <stddef.h>

struct source_file {
    const char *path; /* borrowed */
    struct gzFile_s *stream;
    struct progress progress;
    unsigned char *bytes; /* the current chunk */
    size_t size;          /* 0 at the end, and after a failure */
};

/* Reads the first chunk. Call source_file_close() also after a failure. */
bool source_file_open(struct source_file *source, const char *path, struct error *err);

/* Reads the next chunk. False at the end, and on failure. */
bool source_file_next(struct source_file *source, struct error *err);

bool source_file_is_packed(const struct source_file *source);

/* Writes the current chunk and all later ones to a new file. */
bool source_file_unpack(struct source_file *source, const char *copy_path, struct error *err);

void source_file_close(struct source_file *source);

#endif
