/* link: graphexport_import */
/* The input is a file of Kineto's, plain or gzipped. */
#include "import/kineto.h"
#include "playback_check.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("kineto", MFD_CLOEXEC);
    require(descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size);
    char *path = memory_format("/proc/self/fd/%d", descriptor);

    struct error err = {0};
    struct source_file source;
    struct foreign_file file = {0};
    bool was_read = source_file_open(&source, path, &err) && kineto_read(&file, &source, &err);
    require(was_read != error_is_set(&err));
    playback_check(&file, was_read);
    source_file_close(&source);
    free(path);
    close(descriptor);
    return 0;
}
