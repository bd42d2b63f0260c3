/* Steps in which the GPU mostly waits: for input, for its launches, or for other host code. */
#include "analysis/check/context.h"
#include "analysis/headroom/remedy.h"

#include <math.h>
#include <stdlib.h>

/* Of a step's wall time, what a remedy must save to be advised. */
static const double min_loader_share = 0.1, min_host_share = 0.2;

static void advice_inspect(struct check_context *context, enum finding_kind kind,
                           enum remedy_kind remedy_kind, const char *detail)
{
    struct remedy remedy = host_remedy_make(context->forecast, remedy_kind, context->selection);
    double saves_ns = forecast_saving_ns(context->forecast, &remedy.change);
    free(remedy.change.edits);
    bool is_marked_loader = remedy_kind == REMEDY_DATA_LOADER && !remedy.is_inferred;
    double min_share = is_marked_loader ? min_loader_share : min_host_share;
    bool lacks_long_stretch = remedy_kind == REMEDY_HOST && remedy.count == 0;
    if (lacks_long_stretch || !(saves_ns > 0 && saves_ns >= min_share * context->profile->wall_ns))
        return;
    if (remedy.is_inferred)
        detail =
            "inferred from a long gap before a copy to the device, as no range marks the loader";
    struct finding *finding = remedy.scope ? finding_add_at(context, kind, remedy.scope, detail)
                                           : finding_add(context, kind, "", detail);
    finding->is_advice = true;
    finding->saves_ns = saves_ns;
    finding->count = remedy_kind == REMEDY_DATA_LOADER ? 1 : fmax(round(remedy.count), 1);
    finding->file = remedy.file;
    finding->line = remedy.line;
}

void idle_inspect(struct check_context *context)
{
    const struct step_profile *profile = context->profile;
    if (profile->kind->count < 2 && profile->kind != profile->steps->chosen)
        return;
    advice_inspect(context, FINDING_LAUNCH_BOUND, REMEDY_CUDA_GRAPH,
                   "the GPU finishes each before the host has made the next");
    advice_inspect(context, FINDING_LOADER_BOUND, REMEDY_DATA_LOADER,
                   "the GPU is idle while the host is in the data loader");
    advice_inspect(context, FINDING_HOST_BOUND, REMEDY_HOST, "the GPU has nothing to do meanwhile");
}
