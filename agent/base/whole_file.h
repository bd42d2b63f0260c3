/* Reads a file that a module or a line table names. */
#ifndef AGENT_BASE_WHOLE_FILE_H
#define AGENT_BASE_WHOLE_FILE_H

#include <stddef.h>

/* The file's bytes and a NUL, which the caller frees. NULL unless it is a readable, regular file of
 * at most `max_size` bytes: the path may be anything, and a pipe or a device must not block us. */
char *whole_file_read(const char *path, size_t max_size, size_t *size);

#endif
