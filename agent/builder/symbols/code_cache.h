/* What is kept of a cubin, and of an image's PTX, until their kernels run. */
#ifndef AGENT_BUILDER_SYMBOLS_CODE_CACHE_H
#define AGENT_BUILDER_SYMBOLS_CODE_CACHE_H

#include "base/alloc.h"
#include "code/ptx.h"
#include "event/event.h"

/* A module's place in a list of module_index.h. */
struct module_link {
    struct module *module;
    struct module_link *prev, *next;
};

struct module_kernel {
    uint64_t name_hash;
    uint64_t code_hash; /* 0 until it is asked for */
    uint32_t symbol;    /* its index in the cubin */
    struct module_link in_own_image, in_any_image;
};

struct module {
    uint64_t id;
    uint64_t image;     /* the serial of the image that it came from; 0 while unclaimed */
    uint64_t checksum;  /* identifies it in PC samples; 0 if none are taken */
    struct blob blob;   /* empty once released */
    struct cubin cubin; /* likewise */
    bool had_lines;
    ARRAY(struct module_kernel) kernels; /* by name_hash */
    struct module_link by_id;
    struct module *prev, *next; /* while it has its blob */
};

struct image {
    uint64_t key; /* its handle */
    uint64_t serial;
    bool is_library;  /* it gives a module for each context */
    struct blob blob; /* its packed PTX; empty once released */
    struct packed_ptx ptx;
    uint64_t ptx_hash; /* 0 until the PTX is released */
    struct handle *handles;
    struct image *prev, *next; /* while it has its blob */
    UT_hash_handle hh;
};

uint64_t kernel_name_hash(const char *symbol);

/* Takes over the blob. NULL unless it is a readable cubin. */
struct module *module_new(struct oom_guard *oom, uint64_t id, struct blob blob);
void module_free(struct module *module);

/* NULL if the module has no such kernel. */
struct module_kernel *module_kernel(const struct module *module, const char *symbol);
uint64_t module_code_hash(const struct module *module, struct module_kernel *kernel);

/* Hashes all kernels, used or not, and frees the cubin. */
void module_release_cubin(struct module *module);

/* Hashes the PTX and releases the blob. Returns the text for the caller to free, or NULL. */
char *image_release_ptx(struct image *image);

#endif
