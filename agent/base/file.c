#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_GUESS_BYTES = 4096
};

/* Reads until the end of the file, or `limit` bytes. It makes room for `guess` bytes first. */
static char *read_prefix(const char *path, size_t guess, size_t limit, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    char *bytes = NULL;
    ssize_t count;
    *size = 0;
    do {
        size_t room = MIN(MAX(guess, 2 * *size), limit);
        char *grown = realloc(bytes, room + 1);
        bytes = grown ? grown : bytes;
        count = grown ? TEMP_FAILURE_RETRY(read(fd, bytes + *size, room - *size)) : -1;
    } while (count > 0 && (*size += (size_t)count) < limit);
    int error = errno;
    close(fd);
    if (count < 0) {
        free(bytes);
        errno = error;
        return NULL;
    }
    bytes[*size] = '\0';
    return bytes;
}

char *file_read(const char *path, size_t max_bytes, size_t *size)
{
    char *bytes = read_prefix(path, FIRST_GUESS_BYTES, max_bytes + 1, size);
    if (!bytes || *size <= max_bytes)
        return bytes;
    free(bytes);
    errno = EFBIG;
    return NULL;
}

char *file_read_regular(const char *path, size_t max_bytes, size_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > max_bytes)
        return NULL;
    return read_prefix(path, (size_t)status.st_size, (size_t)status.st_size, size);
}
