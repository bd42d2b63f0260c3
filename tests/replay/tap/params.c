#include "tap/params.h"

#include <stdlib.h>
#include <string.h>

enum {
    PTX_LIMIT_BYTES = 16 * 1024
};

/* NULL for any other image. Every binary kind has a NUL byte in its header, which ends the search.
 */
static const char *short_ptx(const char *image)
{
    bool is_short = image && !getenv("GRAPHAGENT_TAP_NO_CODE") &&
                    strnlen(image, PTX_LIMIT_BYTES) < PTX_LIMIT_BYTES;
    return is_short && strstr(image, ".version") ? image : NULL;
}

static void tidy_launch_config(struct parcel *parcel, size_t place, const CUlaunchConfig *config)
{
    parcel_attach(parcel, place + offsetof(CUlaunchConfig, attrs),
                  config->numAttrs ? config->attrs : NULL,
                  config->numAttrs * sizeof *config->attrs);
}

/* Every version of the structure starts like the first. */
static void tidy_kernel_params(CUDA_KERNEL_NODE_PARAMS_v1 *params)
{
    params->kernelParams = NULL;
    params->extra = NULL;
}

static void tidy_alloc_params(CUDA_MEM_ALLOC_NODE_PARAMS *params)
{
    params->accessDescs = NULL;
    params->accessDescCount = 0;
}

static void tidy_node_params(struct parcel *parcel, size_t place, bool has_results)
{
    CUgraphNodeParams *params = parcel_at(parcel, place);
    switch (params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        tidy_kernel_params((CUDA_KERNEL_NODE_PARAMS_v1 *)&params->kernel);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        tidy_alloc_params((CUDA_MEM_ALLOC_NODE_PARAMS *)&params->alloc);
        break;
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        memset(params->reserved1, 0, sizeof params->reserved1);
        break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        parcel_attach(parcel, place + offsetof(CUgraphNodeParams, conditional.phGraph_out),
                      has_results ? params->conditional.phGraph_out : NULL,
                      params->conditional.size * sizeof(CUgraph));
        break;
    default:
        break;
    }
}

static void attach_target(struct parcel *parcel, size_t slot, const struct field *field,
                          const CUpti_CallbackData *data)
{
    const char *params = data->functionParams;
    const void *target = *(const void *const *)(params + field->offset);
    size_t size = field_target_size(field, params);
    size_t place = parcel_attach(parcel, slot, target, size);
    if (!place)
        return;

    bool is_exit = data->callbackSite == CUPTI_API_EXIT;
    if (field->rule == FIELD_OUTPUT && !is_exit)
        memset(parcel_at(parcel, place), 0, size);
    else if (field->rule == FIELD_LAUNCH_CONFIG)
        tidy_launch_config(parcel, place, target);
    else if (field->rule == FIELD_KERNEL_PARAMS)
        tidy_kernel_params(parcel_at(parcel, place));
    else if (field->rule == FIELD_ALLOC_PARAMS)
        tidy_alloc_params(parcel_at(parcel, place));
    else if (field->rule == FIELD_NODE_PARAMS)
        tidy_node_params(parcel, place, is_exit && call_result(data) == CUDA_SUCCESS);
}

void params_attach(struct parcel *parcel, size_t slot, const struct call *call,
                   const CUpti_CallbackData *data)
{
    const char *params = call->params_size ? data->functionParams : NULL;
    size_t place = parcel_attach(parcel, slot, params, call->params_size);
    if (!params)
        return;

    /* Field by field, so that the stack's old bytes in the padding stays out. */
    memset(parcel_at(parcel, place), 0, call->params_size);
    for (const struct field *field = call->fields; field->name; field++) {
        const void *value = params + field->offset;
        if (field->rule == FIELD_VALUE)
            memcpy(parcel_at(parcel, place + field->offset), value, field->size);
        else if (field->rule == FIELD_TEXT)
            parcel_attach_text(parcel, place + field->offset, *(const char *const *)value);
        else if (field->rule == FIELD_IMAGE)
            parcel_attach_text(parcel, place + field->offset,
                               short_ptx(*(const char *const *)value));
        else if (field->rule != FIELD_BLANK)
            attach_target(parcel, place + field->offset, field, data);
    }
}
