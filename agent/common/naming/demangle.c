/* Uses only libiberty's callback interfaces: the others exit when memory runs out. */
#include "common/naming/naming.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 256 << 10, /* back references let a short symbol stand for a huge name */
};

struct demangling {
    const char *symbol;
    char *name;
    size_t size;
    jmp_buf give_up;
    bool out_of_memory;
};

static void name_append(const char *part, size_t size, void *data)
{
    struct demangling *job = data;

    if (job->size + size > MAX_NAME_BYTES)
        longjmp(job->give_up, 1);
    char *name = realloc(job->name, job->size + size + 1);
    if (!name) {
        job->out_of_memory = true;
        longjmp(job->give_up, 1);
    }
    memcpy(name + job->size, part, size);
    job->name = name;
    job->size += size;
    name[job->size] = '\0';
}

/* By default the demangler refuses symbols over 1 KB, which CUTLASS's and PyTorch's often are. The
 * caller's large stack makes it safe to lift that limit. */
static bool demangling_run(struct demangling *job)
{
    if (setjmp(job->give_up) != 0)
        return false;
    /* Rust's legacy symbols are valid C++ symbols too, so Rust comes first. */
    if (rust_demangle_callback(job->symbol, 0, name_append, job))
        return true;
    job->size = 0;
    return cplus_demangle_v3_callback(job->symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                                      name_append, job);
}

char *naming_demangle(const char *symbol)
{
    bool is_mangled = symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
    struct demangling job = {.symbol = symbol};

    if (is_mangled && strlen(symbol) <= NAMING_MAX_SYMBOL_BYTES && demangling_run(&job) &&
        job.size > 0)
        return job.name;
    free(job.name);
    return job.out_of_memory ? NULL : strdup(symbol);
}
