#include "source/cupti/search.h"

#include "common/text.h"
#include "config/install.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_DRIVER_13 = 13000
};

struct version {
    const char *name;
    const char *wheel_folder; /* under site-packages, in NVIDIA's wheel */
};

static const struct version cupti_13 = {"libcupti.so.13", "nvidia/cu13/lib"};
static const struct version cupti_12 = {"libcupti.so.12", "nvidia/cuda_cupti/lib"};

static void *open_loaded(const struct version *version)
{
    return dlopen(version->name, RTLD_NOW | RTLD_NOLOAD);
}

struct wheel_search {
    const struct version *version;
    char path[PATH_MAX];
};

static int find_beside_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    static const char packages[] = "-packages/"; /* site-packages, or Debian's dist-packages */
    struct wheel_search *search = context;
    const char *name = object->dlpi_name, *found = strstr(name, packages);
    return found &&
           snprintf(search->path, PATH_MAX, "%.*s%s%s/%s", (int)(found - name), name, packages,
                    search->version->wheel_folder, search->version->name) < PATH_MAX &&
           access(search->path, R_OK) == 0;
}

/* In the Python environment from which the program has loaded a library. */
static void *open_in_program_wheels(const struct version *version)
{
    struct wheel_search search = {version};
    return dl_iterate_phdr(find_beside_object, &search) ? dlopen(search.path, RTLD_NOW) : NULL;
}

static void *open_in_toolkits(const struct version *version)
{
    static const char *const folders[] = {"extras/CUPTI/lib64", "lib64", "lib"};
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                           "/usr/local/cuda", "/opt/cuda"};
    void *library = dlopen(version->name, RTLD_NOW);
    for (size_t r = 0; !library && r < sizeof roots / sizeof *roots; r++) {
        for (size_t f = 0; roots[r] && !library && f < sizeof folders / sizeof *folders; f++) {
            char path[PATH_MAX];
            if (snprintf(path, PATH_MAX, "%s/%s/%s", roots[r], folders[f], version->name) <
                PATH_MAX)
                library = dlopen(path, RTLD_NOW);
        }
    }
    return library;
}

/* In the Python environment that the agent is installed in, whose lib/ it shares with python3.N. */
static void *open_in_agent_wheels(const struct version *version)
{
    char lib[PATH_MAX], path[PATH_MAX];
    DIR *folder = install_path(".", lib) ? opendir(lib) : NULL;
    if (!folder)
        return NULL;
    void *library = NULL;
    for (const struct dirent *entry; !library && (entry = readdir(folder));)
        if (starts_with(entry->d_name, "python") &&
            snprintf(path, PATH_MAX, "%s/%s/site-packages/%s/%s", lib, entry->d_name,
                     version->wheel_folder, version->name) < PATH_MAX)
            library = dlopen(path, RTLD_NOW);
    closedir(folder);
    return library;
}

/* Two copies would fight over the driver. So first comes one that the program has loaded, and then
 * the one that it will load if it imports PyTorch or JAX later. */
void *search_cupti(int driver_version)
{
    static void *(*const places[])(const struct version *) = {
        open_loaded, open_in_program_wheels, open_in_toolkits, open_in_agent_wheels};
    bool is_driver_older = driver_version && driver_version < FIRST_DRIVER_13;
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof places / sizeof *places; i++)
        if (!(library = places[i](is_driver_older ? &cupti_12 : &cupti_13)))
            library = places[i](is_driver_older ? &cupti_13 : &cupti_12);
    return library;
}
