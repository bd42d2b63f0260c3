#include "base/safe_read.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

bool safe_read(void *copy, const void *source, size_t size)
{
    struct iovec local = {copy, size}, remote = {(void *)(size_t)source, size};
    ssize_t copied = process_vm_readv(gettid(), &local, 1, &remote, 1, 0);
    if (copied >= 0 || errno == EFAULT)
        return copied == (ssize_t)size;
    memcpy(copy, source, size); /* a sandbox forbids the call */
    return true;
}
