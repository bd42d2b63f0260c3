/* link: agent_runtime */
/* The input is a process's command line. */
#include "fuzz.h"
#include "runtime/command.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *arguments = calloc(size + 1, 1);
    require(arguments != NULL);
    if (size)
        memcpy(arguments, bytes, size);
    struct oom_guard never_fails; /* libFuzzer aborts when memory runs out */
    char *command = command_quote(&never_fails, arguments, size);
    require(strlen(command) + 1 >= size);
    const char *script = command_script("/usr/bin/python3", arguments, size);
    require(!script || (script > arguments && script < arguments + size && *script != '-'));
    free(command);
    free(arguments);
    return 0;
}
