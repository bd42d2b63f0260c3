"""A worker with no GPU, whose timings and files are synthetic.

FAKE_FAULTS is a JSON object from "<tracer> <workload>", "<tracer> start" or "<tracer> end" to
what goes wrong there. Every turn is appended to the file FAKE_TURNS.
"""

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from bench_path import BENCH

sys.path.insert(0, str(BENCH / "worker"))
import protocol

STEP_NS = {
    "none": 1000,
    "floor": 1250,
    "full": 1300,
    "counters": 1313,
    "sample:100": 1005,
    "graph": 1020,
    "paused": 1001,
    "window:50ms/10s": 1100,
    "window:300ms/60s": 1004,
    "proton": 2000,
}
TIMED = {"start_ns": 10 * 10**9, "end_ns": 70 * 10**9}
FLOOD_SPEEDS = {"flood-1": 1, "flood-2": 2, "flood-4": 5, "flood-8": 4}


def find_tracer():
    library = Path(os.environ.get("CUDA_INJECTION64_PATH", "")).name
    if "GRAPHAGENT_COUNTERS" in os.environ:
        return "counters"
    if library == "libagent.so":
        return "paused" if "GRAPHAGENT_PAUSED" in os.environ else os.environ["GRAPHAGENT_MODE"]
    return "floor" if library else [*sys.argv, "none"][3]


TRACER = find_tracer()


def fault_at(place):
    fault = json.loads(os.environ["FAKE_FAULTS"]).get(f"{TRACER} {place}")
    if fault == "device fault":
        write_trace(0, fault)
    if fault in ("crash", "device fault"):
        raise RuntimeError("the fake worker's last words")
    if fault == "hang":
        time.sleep(600)
    return fault


def write_trace(executions, fault):
    schema = BENCH.parents[1] / "schema"
    with closing(sqlite3.connect(os.environ["GRAPHAGENT_DB"])) as trace, trace:
        trace.execute("pragma synchronous = off")
        trace.executescript("".join((schema / n).read_text() for n in ("tables.sql", "views.sql")))
        meta = {"complete": int(fault != "incomplete"), "mode": TRACER.replace("counters", "full")}
        meta["start_unix_ns"] = time.time_ns() - time.monotonic_ns()
        if TRACER.startswith("window"):
            opened_ns = TIMED["start_ns"] + (-1 if fault == "early window" else 1) * 10**9
            trace.execute("insert into window_rows (start_ns) values (?)", [opened_ns])
        trace.executemany("insert into meta_rows values (?, ?)", meta.items())
        rows = [(1,)] * (executions - (7 if fault == "lose" else 0))
        trace.executemany("insert into execution_rows (node_id) values (?)", rows)
        if fault == "device fault":
            rows = [("device_fault", "loss", "the GPU failed"), ("paused", "note", "it was off")]
            trace.executemany("insert into diagnostic_rows values (?, '', ?, 1, ?)", rows)
        if TRACER == "counters" and fault != "refused":
            trace.execute("insert into counter_rows (runs, duration_ns, shared) values (1, 1, 0)")


def write_output(executions, fault):
    if TRACER == "floor":
        counts = {"records": executions, "dropped": 0, "saw_launch": 1}
        counts["saw_range"] = int(fault != "no ranges")
        Path(os.environ["BENCH_FLOOR_COUNTS"]).write_text(json.dumps(counts))
    elif TRACER != "none":
        write_trace(0 if TRACER == "paused" else executions, fault)
    if "BENCH_STACKS" in os.environ and fault != "no stacks":
        write_stacks()


def write_stacks():
    """What a tracer adds to a step lies in its hooks."""
    start_ns, end_ns = TIMED.values()
    program_ns = (end_ns - start_ns) * STEP_NS["none"] // STEP_NS[TRACER]
    lines = ["object 10 20 0 /lib/libagent.so", f"sample {start_ns + program_ns} 1"]
    lines.append(f"sample {end_ns} 11 1")
    Path(f"{os.environ['BENCH_STACKS']}.1").write_text("\n".join(lines))


def be_an_engine():
    write_output(1, fault_at("end"))
    facts = dict.fromkeys(["typical_ms_per_token", "longest_ms", "output"], 1)
    facts.update(start_s=TIMED["start_ns"] / 1e9, end_s=TIMED["end_ns"] / 1e9)
    print(json.dumps({"tokens_per_second": 1e9 / STEP_NS[TRACER], **facts}))


class FakeProgram:
    executions = 0
    device_bytes = 10**9

    def open(self, workload):
        def steps(count):
            if fault_at(workload) == "leak":
                self.device_bytes += 3_000_000
            self.executions += count * (1000 if workload in FLOOD_SPEEDS else 1)
            turn = [workload, TRACER, os.getpid(), sorted(os.sched_getaffinity(0))]
            with open(os.environ["FAKE_TURNS"], "a") as turns:
                print(json.dumps(turn), file=turns)
            if workload.startswith("mended:"):
                return count * 600
            return count * STEP_NS[TRACER] // FLOOD_SPEEDS.get(workload, 1)

        return steps

    def device_used_bytes(self):
        return self.device_bytes

    def end(self, marker):
        marker.touch()
        fault = fault_at("end")
        if TRACER == "proton":
            (marker.parent / "output/trace.hatchet").write_text('{"time (ns)": 5}')
        else:
            write_output(self.executions, fault)
        # The output was written three seconds after the program's end.
        output = marker.parent / "output"
        for path in (output, *output.iterdir()):
            os.utime(path, (1003, 1003))
        os.utime(marker, (1000, 1000))


if __name__ == "__main__":
    fault_at("start")
    protocol.time_steps = lambda steps, warm_up, count: steps(count)
    protocol.keep_running = lambda steps, *_: {
        **TIMED,
        **dict.fromkeys(("mean_ns", "typical_ns", "longest_ns"), steps(1)),
    }
    protocol.serve(Path(sys.argv[1]), FakeProgram())
