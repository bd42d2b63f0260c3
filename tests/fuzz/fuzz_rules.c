/* link: agent_common */
/* The input's first line is a name, and the rest is a user's rule file. */
#include "common/naming/naming.h"
#include "fuzz.h"

enum {
    MAX_SYMBOL_BYTES = 4 << 10 /* that can be demangled on a main thread's stack */
};

static void name_everything(struct naming *naming, const char *name)
{
    struct range_meaning first, again;
    require(naming_range(naming, "NCCL", name, &first));
    require(first.name[0] != '\0' && first.layer >= -1 && !(first.is_brick && first.layer >= 0));
    require(naming_range(naming, "NCCL", name, &again));
    require(again.layer == first.layer && again.category == first.category);

    if (strlen(name) > MAX_SYMBOL_BYTES)
        return;
    char *demangled = naming_demangle(name);
    struct kernel_meaning kernel;
    require(demangled && naming_kernel(naming, demangled, &kernel));
    require(!kernel.src_dtype || !kernel.dst_dtype ||
            strcmp(kernel.src_dtype, kernel.dst_dtype) != 0);
    free(demangled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *line_end = memchr(text, '\n', size);
    size_t name_size = line_end ? (size_t)(line_end - text) : size;

    char error[256] = "";
    struct naming *naming = naming_new(line_end, size - name_size, "input", error, sizeof error);
    if (!naming) {
        require(strncmp(error, "input:", strlen("input:")) == 0);
        return 0;
    }
    char *name = strndup(text, name_size);
    require(name != NULL);
    name_everything(naming, name);
    free(name);
    naming_free(naming);
    return 0;
}
