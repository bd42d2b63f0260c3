/* Reads a whole file. The result has a NUL after its `*size` bytes, and the caller frees it. */
#ifndef AGENT_BASE_FILE_H
#define AGENT_BASE_FILE_H

#include <stddef.h>

/* Also for files in /proc, whose size is not known beforehand. NULL with errno set if the file
 * cannot be read or holds more than `max_bytes`. */
char *file_read(const char *path, size_t max_bytes, size_t *size);

/* For a path that the program or a cubin names, which may be anything: NULL unless it is a regular
 * file, so that no pipe or device is opened. */
char *file_read_regular(const char *path, size_t max_bytes, size_t *size);

#endif
