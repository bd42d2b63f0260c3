#include "runtime/sqlite_setup.h"

#include <errno.h>
#include <sqlite3.h>
#include <unistd.h>

int sqlite_write_errno;

static ssize_t write_noting_errno(int fd, const void *bytes, size_t size, off64_t offset)
{
    ssize_t written = pwrite64(fd, bytes, size, offset);
    if (written < 0)
        sqlite_write_errno = errno;
    return written;
}

void sqlite_setup(void)
{
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_initialize();
    sqlite3_vfs *vfs = sqlite3_vfs_find("unix");
    for (int i = 0; vfs && i < 2; i++)
        vfs->xSetSystemCall(vfs, i ? "pwrite" : "pwrite64",
                            (sqlite3_syscall_ptr)write_noting_errno);
}
