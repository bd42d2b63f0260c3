#include "source/cupti/sampling/pm_sampler.h"

#include "common/text.h"
#include "queue/queue.h"
#include "source/cupti/activity/records.h"
#include "source/cupti/sampling/pm_api.h"
#include "source/cupti/sampling/refusal.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* With CUPTI's own memory these stay within 256 MB. A sample is smaller in the hardware's
     * buffer than in the image that it is decoded to, which leaves room for a late stop. */
    HARDWARE_BUFFER_BYTES = 27 << 20,
    IMAGE_BYTES = 36 << 20,
    MAX_WINDOW_SAMPLES = 4096,
    STOP_DELAY_NS = 300000, /* from the call to the last sample */

    METRIC_CONTEXT_SWITCH = COUNTER_COUNT,
    METRIC_COUNT,
    MAX_SPELLINGS = 2,
};

#define SHARE_OF_TIME ".avg.pct_of_peak_sustained_elapsed"

/* The first spelling that a chip knows is used. On every chip of CUPTI 13.0 they fit one pass. */
static const char *const spellings[METRIC_COUNT][MAX_SPELLINGS] = {
    [COUNTER_DRAM_READ_BYTES] = {"dram__bytes_read.sum", "dram__bytes_op_read.sum"},
    [COUNTER_DRAM_WRITE_BYTES] = {"dram__bytes_write.sum", "dram__bytes_op_write.sum"},
    [COUNTER_L2_BYTES] = {"lts__t_bytes.sum"},
    [COUNTER_SM_ACTIVE_NS] = {"sm__cycles_active" SHARE_OF_TIME},
    [COUNTER_TENSOR_ACTIVE_NS] = {"sm__pipe_tensor_cycles_active_realtime" SHARE_OF_TIME},
    [COUNTER_ISSUE_ACTIVE_NS] = {"sm__inst_executed_realtime" SHARE_OF_TIME},
    [METRIC_CONTEXT_SWITCH] = {"gpu__gr_cycles_active_cmd_ctxsw.sum"},
};

#define MEMBER(name, ...) CUptiResult (*(name))(struct pm_##name *);
static struct {
    PM_CALLS(MEMBER)
} api;

#define PARAMETERS(name, ...) ((struct pm_##name){pm_##name##_size, NULL, __VA_ARGS__})
#define CALL(name, ...) succeeded(api.name(&PARAMETERS(name, __VA_ARGS__)), #name)

/* The metrics that a chip has, and the configuration that collects them. */
struct chip {
    const char *name;
    void *host;
    const char *metric_names[METRIC_COUNT];
    int metrics[METRIC_COUNT]; /* what each of those names measures */
    size_t metric_count;
    uint8_t *config;
    size_t config_bytes;
};

struct pm_sampler {
    uint32_t device;
    struct chip chip;
    void *session;
    int64_t interval_ns;
    uint8_t *image; /* of one window */
    size_t image_bytes, capacity;
    size_t sample_count, read_count;
};

static void (*stop_at_exit)(void);

static bool succeeded(CUptiResult result, const char *call)
{
    if (result != CUPTI_SUCCESS)
        queue_push_diagnostic(DIAGNOSTIC_COUNTERS_UNAVAILABLE, 1, "%s (%s in %s)",
                              refusal_explain(result), library_error_name(result), call);
    return result == CUPTI_SUCCESS;
}

static bool is_allocated(const void *memory)
{
    return memory || succeeded(CUPTI_ERROR_OUT_OF_MEMORY, "malloc");
}

/* CUPTI's profiler makes static objects as it first needs them, and crashes once exit() has
 * destroyed them. Handlers run in reverse order, so ours is registered again after each stage. */
static bool precede_destructors(void)
{
    return atexit(stop_at_exit) == 0 || succeeded(CUPTI_ERROR_OUT_OF_MEMORY, "atexit");
}

bool pm_sampler_load(void (*at_exit)(void))
{
    stop_at_exit = at_exit;
    bool is_bound = true;
#define BIND(name, symbol, ...) is_bound &= library_bind(cupti.library, #symbol, &api.name);
    PM_CALLS(BIND)
    dlerror();
    if (!is_bound)
        queue_push_diagnostic(DIAGNOSTIC_COUNTERS_UNAVAILABLE, 1,
                              "this CUPTI (API version %u) has no PM sampling; set "
                              "GRAPHAGENT_CUPTI to a libcupti of CUDA 12.6 or later",
                              cupti.version);
    return is_bound;
}

static void choose_metrics(struct chip *chip)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        for (size_t i = 0; i < MAX_SPELLINGS && spellings[metric][i]; i++) {
            const char *name = spellings[metric][i];
            if (api.describe_metric(&PARAMETERS(describe_metric, chip->host, name)) ==
                CUPTI_SUCCESS) {
                chip->metrics[chip->metric_count] = metric;
                chip->metric_names[chip->metric_count++] = name;
                break;
            }
        }
    }
}

static bool chip_configure(struct chip *chip, uint32_t device)
{
    struct pm_chip_name named = PARAMETERS(chip_name, device);
    if (!succeeded(api.chip_name(&named), "chip_name"))
        return false;
    chip->name = named.name;
    struct pm_host_new host = PARAMETERS(host_new, PM_PROFILER_TYPE, chip->name);
    if (!succeeded(api.host_new(&host), "host_new"))
        return false;
    chip->host = host.host;
    choose_metrics(chip);
    if (!chip->metric_count)
        return succeeded(CUPTI_ERROR_NOT_SUPPORTED, "describe_metric");

    struct pm_config_size size = PARAMETERS(config_size, chip->host);
    if (!CALL(add_metrics, chip->host, chip->metric_names, chip->metric_count) ||
        !succeeded(api.config_size(&size), "config_size"))
        return false;
    chip->config_bytes = size.bytes;
    return is_allocated(chip->config = calloc(1, size.bytes)) &&
           CALL(config_image, chip->host, size.bytes, chip->config);
}

/* Turing and GA100 can only count the cycles of a clock, which are about a nanosecond each. */
static int trigger_of(const struct chip *chip)
{
    bool has_no_timer = starts_with(chip->name, "TU") || strcmp(chip->name, "GA100") == 0;
    return has_no_timer ? PM_TRIGGER_BY_CYCLES : PM_TRIGGER_BY_TIME;
}

static void session_end(struct pm_sampler *sampler)
{
    if (sampler->session)
        api.disable(&PARAMETERS(disable, sampler->session));
    sampler->session = NULL;
}

/* A session must be asked this before it will use an image. */
static bool image_measure(struct pm_sampler *sampler, size_t capacity)
{
    struct pm_image_size size = PARAMETERS(image_size, sampler->session, sampler->chip.metric_names,
                                           sampler->chip.metric_count, (uint32_t)capacity);
    if (!succeeded(api.image_size(&size), "image_size"))
        return false;
    sampler->capacity = capacity;
    sampler->image_bytes = size.bytes;
    return true;
}

/* A session keeps its first configuration, and ignores later ones. */
static bool session_renew(struct pm_sampler *sampler, int64_t interval_ns)
{
    session_end(sampler);
    struct pm_enable enable = PARAMETERS(enable, sampler->device);
    if (!succeeded(api.enable(&enable), "enable"))
        return false;
    sampler->session = enable.session;
    sampler->interval_ns = interval_ns;
    const struct chip *chip = &sampler->chip;
    return CALL(configure, sampler->session, chip->config_bytes, chip->config,
                HARDWARE_BUFFER_BYTES, (uint64_t)interval_ns, trigger_of(chip), PM_KEEP_OLDEST) &&
           image_measure(sampler, sampler->capacity) && precede_destructors();
}

/* Decoding drops whatever does not fit the image, so that must hold a whole window. */
static bool image_allocate(struct pm_sampler *sampler)
{
    return (sampler->image_bytes <= IMAGE_BYTES ||
            image_measure(sampler, sampler->capacity * IMAGE_BYTES / sampler->image_bytes)) &&
           is_allocated(sampler->image = calloc(1, sampler->image_bytes));
}

/* Makes every call once, so that none has anything left to make when the program exits. */
static bool rehearse(struct pm_sampler *sampler)
{
    static struct pm_batch batch;
    return pm_sampler_start(sampler) && pm_sampler_stop(sampler) &&
           pm_sampler_read(sampler, &batch);
}

struct pm_sampler *pm_sampler_open(uint32_t device)
{
    struct pm_sampler *sampler = calloc(1, sizeof *sampler);
    if (!is_allocated(sampler))
        return NULL;
    *sampler = (struct pm_sampler){device, .capacity = MAX_WINDOW_SAMPLES};
    bool is_open = CALL(initialize) && precede_destructors() &&
                   chip_configure(&sampler->chip, device) &&
                   session_renew(sampler, SHORTEST_INTERVAL_NS) && image_allocate(sampler) &&
                   rehearse(sampler);
    if (precede_destructors() && is_open)
        return sampler;
    pm_sampler_close(sampler);
    return NULL;
}

void pm_sampler_close(struct pm_sampler *sampler)
{
    if (!sampler)
        return;
    session_end(sampler);
    if (sampler->chip.host)
        api.host_free(&PARAMETERS(host_free, sampler->chip.host));
    free(sampler->chip.config);
    free(sampler->image);
    free(sampler);
}

bool pm_sampler_set_interval(struct pm_sampler *sampler, int64_t interval_ns)
{
    return interval_ns == sampler->interval_ns || session_renew(sampler, interval_ns);
}

int64_t pm_sampler_interval_ns(const struct pm_sampler *sampler)
{
    return sampler->interval_ns;
}

int64_t pm_sampler_window_ns(const struct pm_sampler *sampler)
{
    return (int64_t)sampler->capacity * sampler->interval_ns - STOP_DELAY_NS;
}

bool pm_sampler_start(struct pm_sampler *sampler)
{
    return CALL(start, sampler->session);
}

/* A session cannot start again until its samples are decoded, nor ever after an overflow. */
bool pm_sampler_stop(struct pm_sampler *sampler)
{
    uint8_t *image = sampler->image;
    size_t bytes = sampler->image_bytes;
    sampler->sample_count = sampler->read_count = 0;
    if (!CALL(stop, sampler->session) || !CALL(image_clear, sampler->session, bytes, image))
        return false;

    struct pm_decode decode = PARAMETERS(decode, sampler->session, image, bytes);
    CUptiResult result = api.decode(&decode);
    if (decode.has_overflowed)
        return session_renew(sampler, sampler->interval_ns);
    struct pm_image_info info = PARAMETERS(image_info, image, bytes);
    if (!succeeded(result, "decode") || !succeeded(api.image_info(&info), "image_info"))
        return false;
    sampler->sample_count = info.completed;
    return true;
}

static bool evaluate(struct pm_sampler *sampler, size_t index, struct counter_sample *sample)
{
    struct chip *chip = &sampler->chip;
    double values[METRIC_COUNT];
    if (!CALL(evaluate, chip->host, sampler->image, sampler->image_bytes, index, chip->metric_names,
              chip->metric_count, values))
        return false;

    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        sample->amounts[counter] = -1;
    double percent_ns = (double)(sample->end_ns - sample->start_ns) / 100;
    for (size_t i = 0; i < chip->metric_count; i++) {
        int metric = chip->metrics[i];
        if (metric == METRIC_CONTEXT_SWITCH)
            sample->has_context_switch = values[i] > 0;
        else if (metric >= COUNTER_SM_ACTIVE_NS)
            sample->amounts[metric] = (float)(values[i] * percent_ns);
        else
            sample->amounts[metric] = (float)values[i];
    }
    return true;
}

bool pm_sampler_read(struct pm_sampler *sampler, struct pm_batch *batch)
{
    batch->count = 0;
    while (sampler->read_count < sampler->sample_count &&
           batch->count < sizeof batch->samples / sizeof *batch->samples) {
        size_t index = sampler->read_count++;
        struct pm_sample_times times =
            PARAMETERS(sample_times, sampler->session, sampler->image, sampler->image_bytes, index);
        if (!succeeded(api.sample_times(&times), "sample_times"))
            return false;
        struct counter_sample *sample = &batch->samples[batch->count];
        *sample = (struct counter_sample){records_time_ns(times.start), records_time_ns(times.end)};
        if (index == 0) /* it spans all the time before the start */
            continue;
        if (!evaluate(sampler, index, sample))
            return false;
        batch->count++;
    }
    batch->is_last = sampler->read_count == sampler->sample_count;
    return true;
}
