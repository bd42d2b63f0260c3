/* Plays a recording into an injection library, as the driver, CUPTI and the program would. */

#include "format/fatal.h"
#include "player/clock.h"
#include "player/delivery.h"
#include "player/dump.h"
#include "player/faults.h"
#include "player/nvtx.h"
#include "player/stop.h"
#include "player/threads.h"
#include "standin/standin.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALL_DEPTH_LIMIT = 16
};

/* Never released: the agent may use a record's name until the process is gone. */
static struct recording recording;
static struct options options;

static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (!path)
        return;
    void *library = dlopen(path, RTLD_NOW);
    int (*initialize)(void) = library ? (int (*)(void))dlsym(library, "InitializeInjection") : NULL;
    if (!initialize)
        fatal("cannot inject %s: %s", path, dlerror());
    initialize();
}

static void play_call(size_t index)
{
    /* A word for each open call, which the subscriber may keep from its entry to its exit. */
    static _Thread_local uint64_t words[CALL_DEPTH_LIMIT];
    static _Thread_local unsigned depth;

    const struct entry *entry = &recording.entries[index];
    CUpti_CallbackData *data = entry->body;
    bool is_enter = data->callbackSite == CUPTI_API_ENTER;
    data->correlationData = &words[(is_enter ? depth++ : --depth) % CALL_DEPTH_LIMIT];
    if (is_enter)
        *data->correlationData = 0;
    else
        delivery_before_exit(index);
    standin_call_back(CUPTI_CB_DOMAIN_DRIVER_API, entry->id, data);
    if (is_enter)
        delivery_after_enter(index);
}

static void play_entry(size_t index)
{
    if ((int64_t)index == options.stop_at) {
        delivery_leave_rest();
        stop_here(&options);
    }
    const struct entry *entry = &recording.entries[index];
    clock_advance(entry->time_ns);
    if (entry->kind == ENTRY_INJECTION)
        inject();
    else if (entry->kind == ENTRY_CALL)
        play_call(index);
    else if (entry->kind == ENTRY_RESOURCE)
        standin_call_back(CUPTI_CB_DOMAIN_RESOURCE, entry->id, entry->body);
    else if (entry->kind == ENTRY_RECORD)
        delivery_add_record(index);
    else if (entry->kind == ENTRY_DELIVERY)
        delivery_complete();
    else if (entry->kind == ENTRY_FACT && !query_is_constant(entry->id))
        standin_learn(entry->id, entry->body);
    else if (entry->kind == ENTRY_NVTX && !options.no_ranges)
        nvtx_play(entry->id, entry->body);
}

static void prepare_standins(void)
{
    for (size_t i = 0; i < recording.entry_count; i++) {
        const struct entry *entry = &recording.entries[i];
        if (entry->kind != ENTRY_FACT || !query_is_constant(entry->id))
            continue;
        struct fact *fact = entry->body;
        if (entry->id == QUERY_CUPTI_VERSION && options.cupti_version)
            memcpy(fact->answer, &(uint32_t){(uint32_t)options.cupti_version}, sizeof(uint32_t));
        if (entry->id == QUERY_DEVICE_COUNT && options.peer_copies)
            memcpy(fact->answer, &(int){2}, sizeof(int));
        standin_learn(entry->id, fact);
    }
    if (options.explain)
        standin_explain();
    standin_refuse_subscribers(options.holder);
    standin_fail_query(options.fail_query);
}

int main(int argc, char **argv)
{
    options = options_parse(argc, argv);
    stop_check(&options);
    recording = recording_read(options.path);
    delivery_prepare(&recording, &options);
    faults_apply(&recording, &options);
    if (options.dump) {
        dump_recording(&recording);
        return EXIT_SUCCESS;
    }

    prepare_standins();
    clock_start(recording.entries[0].body);
    if (options.pace)
        clock_run();
    threads_play(&recording, play_entry);
    delivery_leave_rest();
    if (options.stop_at >= (int64_t)recording.entry_count)
        stop_here(&options);
    clock_run();
    return EXIT_SUCCESS;
}
