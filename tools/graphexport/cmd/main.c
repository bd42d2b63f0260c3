#include "base/memory.h"
#include "base/output.h"
#include "cmd/dispatch.h"

#include <jansson.h>
#include <stdlib.h>

/* With this, a JSON report can never come out with a part silently missing. */
static void *json_allocate(size_t bytes)
{
    return memory_array(bytes, 1);
}

int main(int argc, char **argv)
{
    (void)argc;
    json_set_alloc_funcs(json_allocate, free);

    struct error err = {0};
    enum status status = dispatch(argv, &err);
    if (output_close(&(struct output){.file = stdout}, &err))
        return (int)status;
    message_print("%s", err.message);
    return STATUS_ERROR;
}
