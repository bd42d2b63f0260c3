# tier: interop
"""The benchmark's sections, driving fake workers through the real protocol."""

import io
import json
import os
import shlex
import sys
import tempfile
import unittest
from contextlib import redirect_stderr
from pathlib import Path
from unittest import mock

import bench_path  # noqa: F401
from benchmark import cli, endurance, host, predictions, time_slices
from benchmark.session import Product, Session

FAKE_WORKER = Path(__file__).with_name("fake_worker.py").resolve()
AN_ENGINE = f"import sys; sys.path[0] = {str(FAKE_WORKER.parent)!r}; import fake_worker as f; "
ENGINES = {"toy": shlex.join([sys.executable, "-c", AN_ENGINE + "f.be_an_engine()", "-", "-"])}


class Run:
    """One finished run. Its graphexport is a shell script, which by default does nothing."""

    def __init__(self, case, sections, faults=None, script="", **settings):
        scratch = tempfile.TemporaryDirectory()
        case.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        product = Product(self.folder)
        product.graphexport.parent.mkdir()
        product.graphexport.write_text(f"#!/bin/sh\n{script}")
        product.graphexport.chmod(0o755)

        settings = {"tracers": ["none", "floor", "full"], "rounds": 3, **settings}
        session = Session(product, self.folder, worker_script=FAKE_WORKER, **settings)
        self.results = {"command": "bench", "hardware": {"GPU": "fake"}, "absent": []}
        variables = {
            "FAKE_FAULTS": json.dumps(faults or {}),
            "FAKE_TURNS": str(self.folder / "turns"),
            "CUDA_INJECTION64_PATH": "inherited.so",
        }
        with (
            mock.patch.dict(os.environ, variables),
            mock.patch.object(time_slices.Clock, "at", lambda _, ns: ns),  # fake times are unsliced
            redirect_stderr(io.StringIO()),
        ):
            cli.run_sections(session, sections, self.results, self.folder)
        self.markdown = (self.folder / "bench.md").read_text()
        self.problems = {each["where"]: each["message"] for each in session.problems}

    def turns(self):
        return [json.loads(line) for line in (self.folder / "turns").read_text().splitlines()]

    def row(self, title):
        (line,) = [line for line in self.markdown.splitlines() if line.startswith(f"| {title} |")]
        return line.strip("| ").split(" | ")[1:]


class Counters(unittest.TestCase):
    def test_they_are_compared_with_full(self):
        run = Run(self, ["counters"], rounds=1)
        self.assertEqual(run.problems, {})
        cells = run.row("Decode, eager: `--counters` over `full`")
        self.assertEqual(cells, ["at most 1.02 x", "1.010 x", "met"])

    def test_a_run_that_got_none_meets_no_target(self):
        run = Run(self, ["counters"], {"counters end": "refused"}, rounds=1)
        self.assertEqual(run.problems, {"check of counters": "no node has counters"})
        result = run.row("Peak memory: `--counters` over `full`")[-1]
        self.assertEqual(result, "void: counters failed its check")


class Windows(unittest.TestCase):
    def test_workloads_and_engines_run_whole_and_in_time_slices(self):
        run = Run(self, ["window"], workloads=["decode-eager"], engines=ENGINES)
        self.assertEqual(run.problems, {})
        self.assertEqual(run.row("`window`, with no break"), ["+10.00%"] * 3)
        self.assertEqual(run.row("`window`, in time slices"), ["+0.40%"] * 3)
        self.assertEqual(run.row("the floor"), ["+25%"] * 3)
        self.assertEqual(run.row("toy: `window` over no tracer")[-1], "met")
        self.assertEqual(run.row("points in NVTX hooks"), ["+0.40"] * 3)

    def test_a_crash_in_the_slices_names_its_side_and_spares_the_unbroken_run(self):
        run = Run(
            self, ["window"], {"window:300ms/60s end": "crash"}, workloads=[], engines=ENGINES
        )
        self.assertIn("under window:300ms/60s ended with status 1", run.problems["window on toy"])
        self.assertEqual(run.row("`window`, with no break"), ["+10.00%"])
        self.assertEqual(run.row("toy: `window` over no tracer")[-1], "not measured")

    def test_slices_that_held_no_window_meet_no_target(self):
        faults = {"window:300ms/60s end": "early window"}
        run = Run(self, ["window"], faults, workloads=[], engines=ENGINES)
        self.assertEqual(list(run.problems.values()), ["no window fell in the timed part"])
        self.assertIn("void", run.row("toy: `window` over no tracer")[-1])


class OverTheFloor(unittest.TestCase):
    def test_each_excess_is_judged_and_placed(self):
        run = Run(self, ["floor"], workloads=["decode-eager", "empty-1"], engines=ENGINES)
        self.assertEqual(run.problems, {})
        for name, target in (("Decode, eager", "at most 1.05 x"), ("toy", "at most 1.1 x")):
            self.assertEqual(run.row(f"{name}: `full` over the floor"), [target, "1.040 x", "met"])
        self.assertEqual(run.row("the floor, a step"), ["1.25 us"] * 2)
        self.assertEqual(run.row("points in NVTX hooks"), ["+4.0"] * 2)

    def test_a_broken_trace_or_missing_stacks_void_the_verdict(self):
        faults = {"full end": "incomplete", "floor end": "no stacks"}
        run = Run(self, ["floor"], faults, workloads=["new-graph-50"])
        result = run.row("New 50-node graph: `full` over the floor")[-1]
        self.assertEqual(result, "void: floor, full failed its check")

    def test_a_crash_of_the_workloads_spares_the_engines(self):
        faults = {"full new-graph-50": "crash"}
        run = Run(self, ["floor"], faults, workloads=["new-graph-50"], engines=ENGINES)
        self.assertIn("last words", run.problems["full over the floor"])
        self.assertEqual(run.row("`full`, in time slices"), ["+4.0%"])
        self.assertEqual(host.descendants(os.getpid()), [])


class Predictions(unittest.TestCase):
    def test_a_fault_must_be_among_the_first_two_items_and_save_what_was_predicted(self):
        """Mending a fake program saves 400 ns a step."""
        items = [("cast", 500), ("copy", 300), ("sync", 400)]
        headroom = {"items": [{"kind": kind, "saves_ns": ns} for kind, ns in items]}
        script = f"""[ "$1" = record ] || exec echo '{json.dumps(headroom)}'
            while [ "$1" != -o ]; do shift; done
            export GRAPHAGENT_DB="$2"; shift 3; exec "$@"
        """
        faults = {kind: predictions.Fault(kind, kind) for kind in ("cast", "copy", "sync", "host")}
        with mock.patch.object(predictions, "FAULTS", {"eager": faults.pop("cast"), **faults}):
            run = Run(self, ["predictions"], script=script, rounds=1)
        self.assertEqual(run.problems, {})
        for kind, rank, off in (
            ("cast", "1", "-20%"),
            ("copy", "2", "+33%, **missed**"),
            ("sync", "3", "+0%, **missed**"),
            ("host", "-", "-, **missed**"),
        ):
            self.assertEqual(run.row(kind)[1::5], [rank, off])
        self.assertIn("| at least 5 | 1 | **missed** |", run.markdown)


class Overhead(unittest.TestCase):
    def test_every_tracer_is_compared_with_no_tracer(self):
        names = ["none", "floor", "full", "sample:100", "graph", "paused", "proton"]
        run = Run(self, ["overhead"], tracers=names, workloads=["decode-replayed"])
        self.assertEqual(run.problems, {})
        self.assertEqual(run.row("no tracer, a step"), ["1.00 us"])
        self.assertEqual(run.row("the floor"), ["+25% (25 to 25)"])
        self.assertEqual(run.row("`paused`"), ["+0.1% (0.1 to 0.1)"])
        self.assertEqual(run.row("Proton"), ["+100% (100 to 100)"])
        for pair, cells in {
            "`full` over the floor": ["at most 1.005 x", "1.040 x", "**missed**"],
            "`sample:100` over no tracer": ["at most 1.01 x", "1.005 x", "met"],
            "`graph` over no tracer": ["at most 1.01 x", "1.020 x", "**missed**"],
        }.items():
            self.assertEqual(run.row(f"Decode, replayed: {pair}"), cells)
        saved = json.loads((run.folder / "bench.json").read_text())
        self.assertEqual(len(saved["sections"]["overhead"]["turns"]["decode-replayed"]), 21)
        self.assertEqual(cli.render(saved), run.markdown)

    def test_long_lived_workers_alternate_on_the_same_cpu_and_are_gone_afterwards(self):
        cpu = max(os.sched_getaffinity(0))
        with mock.patch.object(host, "cpus_by_core", return_value=[cpu]):
            turns = Run(self, ["overhead"], workloads=["empty-1", "graph-1000"]).turns()
        order = ["none", "floor", "full", "none", "full", "floor", "full", "none", "floor"]
        self.assertEqual([tracer for _, tracer, _, _ in turns], order * 2)
        self.assertEqual({tuple(cpus) for *_, cpus in turns}, {(cpu,)})
        pids = {pid for _, _, pid, _ in turns}
        self.assertEqual(len(pids), 2 + 3 + 3)
        self.assertEqual([pid for pid in pids if Path(f"/proc/{pid}").exists()], [])

    def test_a_crash_costs_one_tracer_one_workload(self):
        faults = {"full empty-1": "crash"}
        run = Run(self, ["overhead"], faults, workloads=["empty-1", "graph-1000"])
        self.assertEqual(run.row("`full`"), ["-", "+30% (30 to 30)"])
        self.assertEqual(run.row("the floor"), ["+25% (25 to 25)"] * 2)
        self.assertEqual(run.row("Empty kernel: `full` over the floor")[2], "not measured")
        self.assertIn("- empty-1 under full: ended with status 1", run.markdown)
        self.assertIn("last words", run.problems["empty-1 under full"])

    def test_a_crash_is_reported_with_what_its_trace_says(self):
        run = Run(self, ["overhead"], {"full empty-1": "device fault"}, workloads=["empty-1"])
        last_lines = run.problems["empty-1 under full"].splitlines()[-2:]
        self.assertIn("last words", last_lines[0])
        self.assertEqual(last_lines[1].strip(), "device_fault: the GPU failed")

    def test_a_hung_worker_is_killed_and_replaced(self):
        settings = {"tracers": ["none", "proton"], "workloads": ["empty-1", "graph-1000"]}
        run = Run(self, ["overhead"], {"proton empty-1": "hang"}, timeout_s=4, **settings)
        self.assertEqual(run.problems, {"empty-1 under proton": "gave no answer in 4 s"})
        self.assertEqual(run.row("Proton"), ["-", "+100% (100 to 100)"])
        self.assertEqual(host.descendants(os.getpid()), [])

    def test_a_tracer_that_cannot_start_is_tried_once(self):
        settings = {"tracers": ["none", "proton"], "workloads": ["empty-1", "graph-1000"]}
        run = Run(self, ["overhead"], {"proton start": "crash"}, **settings)
        self.assertEqual(list(run.problems), ["empty-1 under proton"])
        self.assertEqual(run.row("no tracer, a step"), ["1.00 us"] * 2)

    def test_tracers_that_did_not_do_their_work_void_the_verdict(self):
        faults = {"full end": "incomplete", "floor end": "no ranges"}
        run = Run(self, ["overhead"], faults, workloads=["decode-replayed"])
        self.assertEqual(
            run.row("Decode, replayed: `full` over the floor"),
            ["at most 1.005 x", "1.040 x", "void: floor, full failed its check"],
        )
        self.assertEqual(run.problems["check of full"], "the trace is not complete")
        self.assertEqual(run.problems["check of floor"], "it got no NVTX ranges")

    def test_with_no_time_to_spend_the_least_number_of_rounds_is_run(self):
        run = Run(
            self, ["overhead"], tracers=["none"], workloads=["empty-1"], rounds=None, effort=0
        )
        self.assertEqual(run.row("rounds"), ["4"])


class Files(unittest.TestCase):
    def test_the_time_to_a_usable_file_runs_from_the_programs_end(self):
        run = Run(self, ["files"], tracers=["full", "proton"])
        self.assertEqual(run.problems, {})
        self.assertEqual(run.row("`full`")[0], "500")
        self.assertEqual(run.row("Proton"), ["-", "0.00 MB", "-", "3.00 s"])
        self.assertEqual(run.row("Decode's end to a usable file")[1:], ["3.000 s", "**missed**"])

    def test_a_peer_that_crashes_at_its_end_leaves_our_row(self):
        run = Run(self, ["files"], {"proton end": "crash"}, tracers=["full", "proton"])
        self.assertEqual(list(run.problems), ["file of proton"])
        self.assertEqual(run.row("`full`")[3], "3.00 s")


class Endurance(unittest.TestCase):
    def test_the_fastest_shape_is_run_and_every_execution_counted(self):
        run = Run(self, ["endurance"], executions=20_000)
        data = run.results["sections"]["endurance"]
        self.assertEqual(run.problems, {})
        self.assertEqual(data["workload"], "flood-4")
        self.assertEqual(
            {name: each["executions"] for name, each in data["runs"].items()},
            {"floor short": 2000, "full short": 2000, "full long": 20_000},
        )
        self.assertEqual(run.row("Long run: executions lost or doubled")[1:], ["0", "met"])
        self.assertEqual(run.row("Long run: device memory's growth")[1:], ["0.0 MB", "met"])

    def test_silent_loss_and_a_leak_are_missed_and_bring_the_floors_long_run(self):
        faults = {"full end": "lose", "full flood-4": "leak"}
        with mock.patch.object(endurance, "CHUNK_STEPS", 5):
            run = Run(self, ["endurance"], faults, executions=20_000)
        self.assertEqual(run.row("Long run: executions lost or doubled")[1:], ["7", "**missed**"])
        self.assertEqual(run.row("Long run: device memory's growth")[1:], ["9.0 MB", "**missed**"])
        self.assertIn("floor long", run.results["sections"]["endurance"]["runs"])

    def test_a_workers_peak_memory_is_not_the_benchmarks_own(self):
        ballast = b"x" * 200_000_000
        run = Run(self, ["endurance"], executions=20_000)
        peak_mb = run.results["sections"]["endurance"]["runs"]["full long"]["peak_mb"]
        self.assertTrue(1 < peak_mb < len(ballast) / 2e6, peak_mb)


class Sections(unittest.TestCase):
    def test_a_section_that_raises_does_not_stop_the_next(self):
        with mock.patch.object(endurance, "measure", side_effect=OSError("disk full")):
            run = Run(self, ["endurance", "overhead"], tracers=["none"], workloads=["empty-1"])
        self.assertIn("- endurance: OSError('disk full')", run.markdown)
        self.assertEqual(run.row("rounds"), ["3"])

    def test_an_interrupt_keeps_what_was_measured(self):
        with mock.patch.object(endurance, "probe_rates", side_effect=KeyboardInterrupt):
            run = Run(self, ["overhead", "endurance"], tracers=["none"], workloads=["empty-1"])
        self.assertIn("these results are partial", run.markdown)
        self.assertEqual(run.row("rounds"), ["3"])
