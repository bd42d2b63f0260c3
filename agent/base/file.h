#ifndef AGENT_BASE_FILE_H
#define AGENT_BASE_FILE_H

#include <stddef.h>

/* The whole file with a NUL after it, for the caller to free. NULL with errno set if it cannot be
 * read or holds more than `max_bytes`. For the writer thread. */
char *file_read(const char *path, size_t max_bytes, size_t *size);

#endif
