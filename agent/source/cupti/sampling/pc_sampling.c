#include "source/cupti/sampling/pc_sampling.h"

#include "common/text.h"
#include "config/settings.h"
#include "queue/queue.h"
#include "source/cupti/sampling/refusal.h"

#include <cupti_pcsampling.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* A sample every 65,536 cycles. At CUPTI's default, 2,048 on an H200, it takes several times
     * as long to decode the samples as the GPU took to make them. */
    PERIOD_EXPONENT = 16,
    HARDWARE_BUFFER_BYTES = 128 << 20,
    MAX_REASONS = 64,
    BATCH_PCS = 1024,
    FINAL_PCS = 65536, /* whatever is left at the end must fit */
    LOCK_TIMEOUT_S = 2,
};

/* Each stall reason has a _not_issued counter too, which counts a subset of the same samples. */
#define REASON_PREFIX "smsp__pcsamp_warps_issue_stalled_"
#define NOT_ISSUED_SUFFIX "_not_issued"

#define SAMPLING_FUNCTIONS(X)                   \
    X(cuptiPCSamplingEnable)                    \
    X(cuptiPCSamplingDisable)                   \
    X(cuptiPCSamplingGetData)                   \
    X(cuptiPCSamplingGetNumStallReasons)        \
    X(cuptiPCSamplingGetStallReasons)           \
    X(cuptiPCSamplingSetConfigurationAttribute) \
    X(cuptiRegisterComputeCrcCallback)

#define MEMBER(name) __typeof__(name) *(name);
static struct {
    SAMPLING_FUNCTIONS(MEMBER)
} api;

struct buffer {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingStallReason *stalls;
};

struct sampler {
    CUcontext context;
    size_t reason_count;
    uint32_t reason_ids[MAX_REASONS];
    char reason_names[MAX_REASONS][CUPTI_STALL_REASON_STRING_SIZE];
    struct buffer batch, final;
    struct sampler *next;
};

static bool is_on;

/* Held across calls into CUPTI, so a callback must not wait for it for ever. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampler *samplers;

static bool lock_with_timeout(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += LOCK_TIMEOUT_S;
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static void report_refusal(CUptiResult result)
{
    queue_push_diagnostic(DIAGNOSTIC_SAMPLING_UNAVAILABLE, 1, "%s",
                          result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
                              ? refusal_explain(result)
                              : library_error_name(result));
}

/* CUPTI's own checksum ignores most of a cubin, so variants of one kernel would share it. */
uint64_t pc_sampling_checksum(const void *cubin, size_t size)
{
    return is_on && cubin ? (uint32_t)XXH3_64bits(cubin, size) | 1 : 0;
}

static void CUPTIAPI on_checksum_wanted(const void *cubin, size_t size, uint64_t *checksum)
{
    *checksum = pc_sampling_checksum(cubin, size);
}

void pc_sampling_start(void)
{
    if (!settings.pc_sampling)
        return;
    bool is_bound = true;
#define BIND(name) is_bound &= library_bind(cupti.library, #name, &api.name);
    SAMPLING_FUNCTIONS(BIND)
    dlerror();
    CUptiResult result = is_bound ? api.cuptiRegisterComputeCrcCallback(on_checksum_wanted)
                                  : CUPTI_ERROR_NOT_SUPPORTED;
    if (result != CUPTI_SUCCESS)
        report_refusal(result);
    is_on = result == CUPTI_SUCCESS;
}

static bool buffer_allocate(struct buffer *buffer, size_t pc_count, size_t reason_count)
{
    CUpti_PCSamplingPCData *pcs = calloc(pc_count, sizeof *pcs);
    buffer->data = (CUpti_PCSamplingData){sizeof buffer->data, pc_count, .pPcData = pcs};
    buffer->stalls = calloc(pc_count * reason_count, sizeof *buffer->stalls);
    for (size_t i = 0; pcs && buffer->stalls && i < pc_count; i++)
        pcs[i] = (CUpti_PCSamplingPCData){.size = sizeof *pcs,
                                          .stallReason = &buffer->stalls[i * reason_count]};
    return pcs && buffer->stalls;
}

static void sampler_free(struct sampler *sampler)
{
    free(sampler->batch.data.pPcData);
    free(sampler->batch.stalls);
    free(sampler->final.data.pPcData);
    free(sampler->final.stalls);
    free(sampler);
}

static CUptiResult read_reasons(struct sampler *sampler)
{
    CUpti_PCSamplingGetNumStallReasonsParams count = {CUpti_PCSamplingGetNumStallReasonsParamsSize,
                                                      NULL, sampler->context,
                                                      &sampler->reason_count};
    CUptiResult result = api.cuptiPCSamplingGetNumStallReasons(&count);
    if (result != CUPTI_SUCCESS)
        return result;
    /* CUPTI may grant the sampling and then offer no counters. */
    if (!sampler->reason_count)
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    if (sampler->reason_count > MAX_REASONS)
        return CUPTI_ERROR_NOT_SUPPORTED;

    char *names[MAX_REASONS];
    for (size_t i = 0; i < MAX_REASONS; i++)
        names[i] = sampler->reason_names[i];
    CUpti_PCSamplingGetStallReasonsParams reasons = {CUpti_PCSamplingGetStallReasonsParamsSize,
                                                     NULL,
                                                     sampler->context,
                                                     sampler->reason_count,
                                                     sampler->reason_ids,
                                                     names};
    return api.cuptiPCSamplingGetStallReasons(&reasons);
}

static CUptiResult configure(struct sampler *sampler)
{
    CUptiResult result = read_reasons(sampler);
    if (result != CUPTI_SUCCESS)
        return result;
    if (!buffer_allocate(&sampler->batch, BATCH_PCS, sampler->reason_count) ||
        !buffer_allocate(&sampler->final, FINAL_PCS, sampler->reason_count))
        return CUPTI_ERROR_OUT_OF_MEMORY;

#define SETTING(type, member, ...)                                                                \
    {                                                                                             \
        CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##type, .attributeData.member = { __VA_ARGS__ } \
    }
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        SETTING(STALL_REASON, stallReasonData, sampler->reason_count, sampler->reason_ids),
        SETTING(SAMPLING_DATA_BUFFER, samplingDataBufferData, &sampler->final.data),
        SETTING(COLLECTION_MODE, collectionModeData, CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS),
        SETTING(SAMPLING_PERIOD, samplingPeriodData, PERIOD_EXPONENT),
        SETTING(HARDWARE_BUFFER_SIZE, hardwareBufferSizeData, HARDWARE_BUFFER_BYTES),
    };
    CUpti_PCSamplingConfigurationInfoParams configuration = {
        CUpti_PCSamplingConfigurationInfoParamsSize, NULL, sampler->context,
        sizeof attributes / sizeof *attributes, attributes};
    return api.cuptiPCSamplingSetConfigurationAttribute(&configuration);
}

static CUptiResult disable(CUcontext context)
{
    return api.cuptiPCSamplingDisable(
        &(CUpti_PCSamplingDisableParams){CUpti_PCSamplingDisableParamsSize, NULL, context});
}

/* Frees the sampler on failure, unless CUPTI may still write to it. */
static CUptiResult sampler_start(struct sampler *sampler)
{
    CUptiResult result = api.cuptiPCSamplingEnable(
        &(CUpti_PCSamplingEnableParams){CUpti_PCSamplingEnableParamsSize, NULL, sampler->context});
    if (result != CUPTI_SUCCESS || ((result = configure(sampler)) != CUPTI_SUCCESS &&
                                    disable(sampler->context) == CUPTI_SUCCESS))
        sampler_free(sampler);
    return result;
}

void pc_sampling_add_context(CUcontext context)
{
    if (!is_on)
        return;
    if (!lock_with_timeout()) {
        report_refusal(CUPTI_ERROR_HARDWARE_BUSY);
        return;
    }
    struct sampler *sampler = calloc(1, sizeof *sampler);
    CUptiResult result = CUPTI_ERROR_OUT_OF_MEMORY;
    if (sampler) {
        sampler->context = context;
        result = sampler_start(sampler);
    }
    if (result == CUPTI_SUCCESS)
        LL_PREPEND(samplers, sampler);
    else
        report_refusal(result);
    pthread_mutex_unlock(&lock);
}

/* NULL for a counter that is no reason of its own. */
static const char *reason_name(const struct sampler *sampler, uint32_t id)
{
    for (size_t i = 0; i < sampler->reason_count; i++) {
        const char *name = sampler->reason_names[i];
        if (sampler->reason_ids[i] == id && !strstr(name, NOT_ISSUED_SUFFIX) &&
            starts_with(name, REASON_PREFIX))
            return name + strlen(REASON_PREFIX);
    }
    return NULL;
}

/* The function's name is shared with CUPTI's other records, so it is never freed. */
static void push_pc(const struct sampler *sampler, const CUpti_PCSamplingPCData *pc)
{
    const char *function = pc->functionName ? pc->functionName : "";
    for (size_t i = 0; i < pc->stallReasonCount && i < sampler->reason_count; i++) {
        const CUpti_PCSamplingStallReason *stall = &pc->stallReason[i];
        const char *reason = reason_name(sampler, stall->pcSamplingStallReasonIndex);
        if (!reason || !stall->samples)
            continue;
        struct tail_part names[] = {{function, strlen(function) + 1}, {reason, strlen(reason) + 1}};
        queue_push_parts(&(struct event){.kind = EVENT_PC_SAMPLES,
                                         .samples = {pc->cubinCrc, pc->pcOffset, stall->samples}},
                         names, 2);
    }
}

static void push_buffer(const struct sampler *sampler, const CUpti_PCSamplingData *data)
{
    for (size_t i = 0; i < data->totalNumPcs && i < data->collectNumPcs; i++)
        push_pc(sampler, &data->pPcData[i]);
    if (data->droppedSamples || data->hardwareBufferFull)
        queue_push_diagnostic(DIAGNOSTIC_SAMPLES_LOST, 1, "%s", "the GPU's buffer was full");
}

static void sampler_collect(struct sampler *sampler)
{
    CUpti_PCSamplingData *data = &sampler->batch.data;
    CUpti_PCSamplingGetDataParams request = {CUpti_PCSamplingGetDataParamsSize, NULL,
                                             sampler->context, data};
    do {
        data->totalNumPcs = data->remainingNumPcs = 0;
        data->droppedSamples = data->hardwareBufferFull = 0;
        CUptiResult result = api.cuptiPCSamplingGetData(&request);
        if (result != CUPTI_SUCCESS) {
            queue_push_diagnostic(DIAGNOSTIC_SAMPLES_LOST, 1, "%s", library_error_name(result));
            return;
        }
        push_buffer(sampler, data);
    } while (data->totalNumPcs && data->remainingNumPcs);
}

static void sampler_stop(struct sampler *sampler)
{
    LL_DELETE(samplers, sampler);
    sampler_collect(sampler);
    CUptiResult result = disable(sampler->context);
    if (result != CUPTI_SUCCESS) { /* CUPTI may still write to the sampler */
        queue_push_diagnostic(DIAGNOSTIC_SAMPLES_LOST, 1, "%s", library_error_name(result));
        return;
    }
    push_buffer(sampler, &sampler->final.data);
    if (sampler->final.data.remainingNumPcs)
        queue_push_diagnostic(DIAGNOSTIC_SAMPLES_LOST, 1, "%s", "too many were left at the end");
    sampler_free(sampler);
}

void pc_sampling_remove_context(CUcontext context)
{
    if (!is_on || !lock_with_timeout())
        return;
    struct sampler *sampler;
    LL_SEARCH_SCALAR(samplers, sampler, context, context);
    if (sampler)
        sampler_stop(sampler);
    pthread_mutex_unlock(&lock);
}

void pc_sampling_collect(void)
{
    if (!is_on || pthread_mutex_trylock(&lock) != 0)
        return;
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next)
        sampler_collect(sampler);
    pthread_mutex_unlock(&lock);
}

void pc_sampling_finish(void)
{
    if (!is_on || !lock_with_timeout())
        return;
    while (samplers)
        sampler_stop(samplers);
    pthread_mutex_unlock(&lock);
}
