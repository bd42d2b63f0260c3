#include "base/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096
};

char *file_read(const char *path, size_t max_bytes, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    ssize_t got = 0;
    *size = 0;
    do {
        *size += (size_t)got;
        text = alloc_grow(text, &capacity, *size + BLOCK_BYTES + 1, 1);
        got = read(fd, text + *size, BLOCK_BYTES);
    } while (got > 0 && *size <= max_bytes);

    int error = got < 0 ? errno : *size > max_bytes ? EFBIG : 0;
    close(fd);
    if (error) {
        free(text);
        errno = error;
        return NULL;
    }
    text[*size] = '\0';
    return text;
}
