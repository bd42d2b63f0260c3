/* link: graphexport_cmd */
/* The input is a path for `record -o`. No file is opened or removed. */
#include "base/memory.h"
#include "cmd/record/paths.h"
#include "cmd/record/pattern_glob.h"
#include "fuzz.h"

#include <fnmatch.h>

/* --force removes what the glob matches, so a plain name must match only itself. */
static void glob_check(const char *pattern)
{
    char *glob = pattern_glob(pattern, 2);
    require(glob || strstr(pattern, "%p"));
    if (glob && !strchr(pattern, '%')) {
        char *longer = memory_format("%sx", pattern);
        require(fnmatch(glob, pattern, 0) == 0 && fnmatch(glob, longer, 0) == FNM_NOMATCH);
        free(longer);
    }
    free(glob);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *pattern = rest_as_text((struct input){bytes, size});
    glob_check(pattern);
    if (*pattern) {
        /* The checks look at the folder, so they get one that does not exist. */
        char *path = memory_format("no such folder/%s%s", size % 2 ? "%%" : "%r", pattern);
        struct error fault = {0};
        char *value = path_check_trace(path, &fault);
        require(!value == error_is_set(&fault));
        require(!value || (*value == '/' && strstr(value, path)));
        free(value);
        free(path);
    }
    free(pattern);
    return 0;
}
