#include "event/diagnostic.h"

#define LOSS "loss"
#define WARNING "warning"
#define NOTE "note"

static const struct diagnostic_text texts[] = {
    [DIAGNOSTIC_WORK_UNPLACED] =
        {"work_unplaced", LOSS,
         "GPU work could not be tied to its launch or its graph node, and lies under (unplaced)"},
    [DIAGNOSTIC_WORK_UNTIMED] =
        {"work_untimed", LOSS,
         "work was launched but has no valid time, because it had not ended, the GPU failed or "
         "its record never came"},
    [DIAGNOSTIC_RECORDS_LOST] = {"records_lost", LOSS,
                                 "CUPTI dropped records for lack of memory, so totals are too low",
                                 true},
    [DIAGNOSTIC_EVENTS_LOST] =
        {"events_lost", LOSS,
         "events were dropped because the disk did not answer or memory ran out; work whose scopes "
         "were lost lies under (unknown)",
         true},
    [DIAGNOSTIC_GRAPH_UNKNOWN] = {"graph_unknown", LOSS,
                                  "a CUDA graph was launched whose structure is unknown, because "
                                  "it was built before tracing "
                                  "began or could not be read; its work lies under (unplaced)"},
    [DIAGNOSTIC_NODE_MISMATCH] =
        {"node_mismatch", LOSS,
         "a graph node ran another kernel than it was built with; that work lies under (unplaced)"},
    [DIAGNOSTIC_CUPTI_UNAVAILABLE] = {"cupti_unavailable", LOSS,
                                      "no GPU work is recorded, as CUPTI cannot be used", true},
    [DIAGNOSTIC_CUPTI_BUSY] =
        {"cupti_busy", LOSS,
         "no GPU work is recorded, as another tool has subscribed to CUPTI; run without it", true},
    [DIAGNOSTIC_CUPTI_ERROR] = {"cupti_error", LOSS, "GPU work may be missing", true},
    [DIAGNOSTIC_DEVICE_FAULT] = {"device_fault", LOSS,
                                 "the GPU failed, and ran no more of the program's work"},
    [DIAGNOSTIC_IDLE_DEVICE_FAULT] = {"device_fault", WARNING,
                                      "CUDA failed after all recorded work had ended"},
    [DIAGNOSTIC_WORK_IN_FLIGHT] = {"work_in_flight", WARNING,
                                   "when the GPU failed, this was the first work on its stream or "
                                   "its branch that is not known to have ended"},
    [DIAGNOSTIC_WORK_QUEUED] = {"work_queued", NOTE,
                                "when the GPU failed, this was queued behind the work in flight"},
    [DIAGNOSTIC_RUNS_DROPPED] =
        {"runs_dropped", LOSS,
         "the oldest runs were dropped to keep the file within GRAPHAGENT_MAX_SIZE; nodes, edges "
         "and aggregates are whole"},
    [DIAGNOSTIC_NODES_FOLDED] =
        {"nodes_folded", LOSS,
         "past GRAPHAGENT_MAX_NODES, new scopes, work and graphs were folded into (overflow) "
         "nodes, "
         "which count their time; remove per-call noise from names with GRAPHAGENT_RULES"},
    [DIAGNOSTIC_SCOPES_TOO_DEEP] =
        {"scopes_too_deep", LOSS,
         "ranges nested deeper than 128 make no scope; a pop is probably missing"},
    [DIAGNOSTIC_OUT_OF_MEMORY] = {"out_of_memory", LOSS, "memory ran out, so the trace ends early"},
    [DIAGNOSTIC_STRAY_POP] = {"stray_pop", WARNING,
                              "a pop or an end had no open range; the last range closed before it"},
    [DIAGNOSTIC_UNCLOSED_RANGE] = {"unclosed_range", WARNING, "a range was never closed"},
    [DIAGNOSTIC_RANGES_INTERLEAVED] =
        {"ranges_interleaved", WARNING,
         "start/end ranges overlap without nesting, so work launched meanwhile lies in what "
         "encloses both, or the first time in the newer one; push and pop a range between awaits "
         "instead"},
    [DIAGNOSTIC_CAPTURE_FAILED] = {"capture_failed", WARNING, "a stream capture failed"},
    [DIAGNOSTIC_BAD_SETTING] = {"bad_setting", WARNING, "a setting is ignored", true},
    [DIAGNOSTIC_NO_RANGES] =
        {"no_ranges", NOTE,
         "no NVTX range was seen; if the program has some, its first NVTX call came before CUDA's "
         "start: set NVTX_INJECTION64_PATH to libagent.so too, or use `graphexport record`"},
    [DIAGNOSTIC_SAMPLED] =
        {"sampled", NOTE,
         "replays were counted but not timed, so totals of replayed work are estimates"},
    [DIAGNOSTIC_WHOLE_GRAPHS] =
        {"whole_graphs", NOTE,
         "replays were timed as a whole, so their nodes have counts but no times"},
    [DIAGNOSTIC_PAUSED] = {"paused", NOTE, "recording was off for part of the run"},
    [DIAGNOSTIC_GRAPH_INFERRED] =
        {"graph_inferred", NOTE,
         "a CUDA graph was built or changed between windows, and is known only by its timed work: "
         "it lacks its scopes, its other nodes and the edges between its streams"},
    [DIAGNOSTIC_STAYED_ATTACHED] =
        {"stayed_attached", NOTE,
         "CUPTI stays attached between windows and slows the program, as letting go is not safe",
         true},
    [DIAGNOSTIC_WINDOWS_SKIPPED] = {"windows_skipped", NOTE,
                                    "windows are left out, as CUPTI cannot be attached safely",
                                    true},
    [DIAGNOSTIC_LATE_START] =
        {"late_start", NOTE,
         "tracing began after CUDA had started, so earlier graphs, streams and allocations are "
         "unknown, and the graph mode falls back to full"},
    [DIAGNOSTIC_OLD_CUPTI] =
        {"old_cupti", NOTE,
         "this CUPTI does not report which nodes an update changed, so nodes are paired by "
         "topology alone"},
    [DIAGNOSTIC_NEW_CUPTI] = {"new_cupti", NOTE,
                              "this CUPTI is newer than 13.2, the last whose records were checked; "
                              "GRAPHAGENT_CUPTI can name an older one",
                              true},
    [DIAGNOSTIC_RECORDS_KEPT_ON] =
        {"records_kept_on", NOTE,
         "pauses and untimed replays cost as much as timed work, as switching CUPTI's records off "
         "is not safe",
         true},
    [DIAGNOSTIC_LAUNCH_INFERRED] =
        {"launch_inferred", NOTE,
         "work in a conditional carries no launch id, and was tied to its replay by time"},
    [DIAGNOSTIC_CALLER_INFERRED] = {"caller_inferred", NOTE,
                                    "the work of autograd's threads lies in the ranges of the "
                                    "thread that last launched a kernel on its stream"},
    [DIAGNOSTIC_ORDER_UNKNOWN] =
        {"order_unknown", NOTE,
         "work may wait for something that no traced call gives, such as a kernel's write or "
         "another process, so a critical path may be too short"},
    [DIAGNOSTIC_DEVICE_LAUNCHED] = {"device_launched", NOTE,
                                    "the device launched a graph, which was timed as a whole and "
                                    "tied to its launcher by time"},
    [DIAGNOSTIC_DEVICE_GRAPH_UNSEEN] =
        {"device_graph_unseen", NOTE,
         "the device may launch a graph, which is timed only with CUPTI 13.0 Update 1 or 2, and "
         "not "
         "after a late start or in windows; its runs are not counted"},
    [DIAGNOSTIC_WORK_ESTIMATED] =
        {"work_estimated", NOTE,
         "CUPTI does not time some work, so it is taken to last for as long as its stream or the "
         "host then waited, and has no time if nothing did"},
    [DIAGNOSTIC_COPY_RECORD_MISSING] =
        {"copy_record_missing", NOTE,
         "a copy has no record. Direct copies between GPUs get none with CUPTI 12.9 to 13.1; to "
         "time them, pass CUPTI 13.2 to record --cupti"},
    [DIAGNOSTIC_WORK_UNSEEN] =
        {"work_unseen", NOTE,
         "the GPU's time for this call is not traced, so idle time may be too high and a critical "
         "path too short"},
    [DIAGNOSTIC_CALL_UNKNOWN] =
        {"call_unknown", NOTE,
         "a driver call is newer than this graphagent, so work or dependencies may be missing"},
    [DIAGNOSTIC_OCCURRENCES_FOLDED] =
        {"occurrences_folded", NOTE,
         "equal work ran more than 1024 times in one run of a scope, and the rest share one node; "
         "a range around each step avoids that"},
    [DIAGNOSTIC_RUNS_SUMMED] = {"runs_summed", NOTE,
                                "short ranges that repeat between launches and hold no work are "
                                "stored as sums, so timelines lack them"},
    [DIAGNOSTIC_SHAPES_DROPPED] = {"shapes_dropped", NOTE,
                                   "operators were called with more than 131,072 distinct shapes; "
                                   "those with later ones have only their names"},
    [DIAGNOSTIC_NAME_TRUNCATED] = {"name_truncated", NOTE, "names were cut at 256 KB"},
    [DIAGNOSTIC_RULES_UNMATCHED] = {"rules_unmatched", NOTE,
                                    "rules that were given at recording never matched"},
    [DIAGNOSTIC_JOURNAL_FALLBACK] =
        {"journal_fallback", NOTE,
         "the trace was written without a write-ahead log, so a reader could delay its commits"},
    [DIAGNOSTIC_BUSY_APPROXIMATE] = {"busy_approximate", NOTE,
                                     "records came too late to be checked for overlap, so a "
                                     "device's busy time may be too high"},
    [DIAGNOSTIC_SAMPLING_UNAVAILABLE] = {"sampling_unavailable", LOSS,
                                         "tracing goes on without PC sampling", true},
    [DIAGNOSTIC_SAMPLES_LOST] = {"samples_lost", LOSS, "some PC samples were lost"},
    [DIAGNOSTIC_SAMPLES_UNPLACED] =
        {"samples_unplaced", NOTE,
         "PC samples are left out that fell in a kernel with no node or no known code, or in a "
         "device function compiled apart (-rdc or -G)"},
    [DIAGNOSTIC_COUNTERS_UNAVAILABLE] = {"counters_unavailable", NOTE,
                                         "tracing goes on without hardware counters", true},
    [DIAGNOSTIC_STACKS_PARTIAL] = {"stacks_partial", LOSS, "host stacks lack names or frames",
                                   true},
};

const struct diagnostic_text *diagnostic_text(enum diagnostic diagnostic)
{
    return &texts[diagnostic];
}
