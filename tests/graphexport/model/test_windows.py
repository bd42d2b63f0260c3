"""A trace of --mode window gives the whole steps within its windows. The programs are made up."""

import json
import os
from contextlib import ExitStack, contextmanager

import product
from case import Case
from planted import LAUNCH_NS, Model, Program

SEEDS = range(int(os.environ.get("GRAPHAGENT_TEST_SEEDS", "3")))
AWAY_NS = 10**10


class Windowed(Program):
    """Only what it issues within a window is stored. Ranges that are open then begin earlier."""

    def __init__(self, seed):
        super().__init__(seed)
        self.trace.meta["mode"] = "window:50ms/10s"
        self.window = None
        self._ranges = []

    def record(self, length_ns, turn, turn_ns):
        """Runs turns through a window that opens at a random moment of one."""
        self.host_ns = self.gpu_ns = self._now_ns() + AWAY_NS
        start_ns = self.host_ns + self.random.randint(1, turn_ns)
        self.trace.append("window_rows", start_ns=start_ns, end_ns=start_ns + length_ns)
        self.window = self.trace.rows["window_rows"][-1]
        self.window["stall_ns"] = 1000 * self.window["id"]
        self.trace.diagnostic("paused", "recording was off for part of the run", "note")
        del self.trace.rows["diagnostic_rows"][1:]
        while self.host_ns < self.window["end_ns"]:
            turn()

    def _is_stored(self, after_ns=0):
        window, now_ns = self.window, self.host_ns + after_ns
        if not window or not window["start_ns"] <= now_ns < window["end_ns"]:
            return False
        for entry in self._ranges:
            if entry["name"]:
                self.host_ns, host_ns = entry["start_ns"], self.host_ns
                entry["stack"].enter_context(super().scope(entry.pop("name")))
                entry["name"], self.host_ns = None, host_ns
        return True

    @contextmanager
    def scope(self, name):
        with ExitStack() as stack:
            self._ranges.append({"name": name, "start_ns": self.host_ns, "stack": stack})
            yield
            self._ranges.pop()

    def _issue(self, store, duration_ns):
        if self._is_stored() and self._is_stored(2 * LAUNCH_NS):
            self.window.setdefault("first_work_ns", self._now_ns())
            store()
            self.window["last_work_ns"] = self.gpu_ns
        else:
            self.work(LAUNCH_NS)
            self.gpu_ns = self._now_ns() + duration_ns

    def launch(self, kernels, size=1):
        for kernel in kernels:
            self._issue(lambda k=kernel: Program.launch(self, [k], size), kernel[1])

    def copy(self, direction, size_bytes):
        self._issue(lambda: Program.copy(self, direction, size_bytes), 1000)

    def replay(self, name, kernels, size=1, is_timed=True):
        self._issue(lambda: Program.replay(self, name, kernels), sum(k[1] for k in kernels))

    def sync(self):
        if self._is_stored():
            super().sync()
        else:
            self.host_ns = self._now_ns() + 2000


class Windows(Case):
    def serve(self, seed, style, step, turns_in_window, host_ns=(20000,) * 8):
        """Returns the report, and the length of a turn in each window."""
        program = Windowed(f"{style} {seed}")
        model = Model(program, style)
        lengths = []
        for own_ns in host_ns:

            def turn(own_ns=own_ns):
                with program.turn(own_ns), program.scope(step):
                    program.work(own_ns)
                    model.run()
                    program.fetch()

            program.window = None
            for _ in range(20):
                turn()
            lengths.append(int(program.truth(own_ns)[1]))
            program.record(int(turns_in_window * lengths[-1]), turn, lengths[-1])
        self.kernels = len(model.head + model.layer * model.layer_count + model.tail)
        self.path = program.write(self.folder / "windows.sqlite")
        return json.loads(product.graphexport("report", self.path, "--json").stdout), lengths

    def each_program(self):
        for seed in SEEDS:
            for style in Model.STYLES:
                for step in (None, "step"):
                    yield seed, style, step

    def test_only_whole_steps_count_and_the_time_between_windows_is_nothing(self):
        for case in self.each_program():
            with self.subTest(case):
                report, lengths = self.serve(*case, turns_in_window=6.5)
                self.assertEqual(report["step"]["kernels"], self.kernels)
                self.assertEqual(report["other_steps"], [])
                self.assertAlmostEqual(report["step"]["wall_ns"] / lengths[0], 1, delta=0.05)
                self.assertLess(
                    max(row["max_wall_ns"] for row in report["windows"]), 2 * lengths[0]
                )
                self.assertLessEqual({row["steps"] for row in report["windows"]}, {3, 4, 5})
                self.assertLess(report["run"]["span_ns"], 8 * 8 * lengths[0])
                self.assertEqual(report["left_out"]["pauses"], 0)

    def test_a_step_that_slows_down_shows_in_its_windows(self):
        report, lengths = self.serve(0, "graph", None, 12, (10**5, 10**5, 10**6, 3 * 10**5))
        for row, length_ns in zip(report["windows"], lengths):
            self.assertAlmostEqual(row["median_wall_ns"] / length_ns, 1, delta=0.06)
            self.assertAlmostEqual(row["busy_ns"] / report["step"]["busy_ns"], 1, delta=0.06)
        text = product.graphexport("report", self.path).stdout
        self.assertRegex(text, r"Windows +4, 4 of them with this step .* longest stall 4(\.0+)? us")
        self.assertRegex(text, r"\n +3 .* slowest\n")

    def test_steps_that_run_side_by_side_share_their_time(self):
        trace = Windowed("side by side").trace
        graph = trace.graph("decode")
        kernel, step = graph.kernel("gemm"), trace.eager.scope("step")
        for length_ns in (300_000, 600_000):
            start_ns = trace.now_ns = trace.now_ns + AWAY_NS
            for turn in range(100):
                for stream in range(3):  # each ends just before the one that was launched before it
                    with trace.running(step):
                        timings = {kernel: (0, length_ns - 2000 * stream)}
                        trace.replay(graph, timings, under=step, stream=7 + stream)
                        trace.now_ns = start_ns + turn * length_ns + 1000 * (stream + 1)
                trace.now_ns = start_ns + (turn + 1) * length_ns
            times = {"start_ns": start_ns, "first_work_ns": start_ns}
            trace.append("window_rows", **times, end_ns=trace.now_ns, last_work_ns=trace.now_ns)
        path = trace.write(self.folder / "threads.sqlite")
        report = json.loads(product.graphexport("report", path, "--json").stdout)
        for row, wall_ns in zip(report["windows"], (100_000, 200_000)):
            for key in "wall_ns", "median_wall_ns":
                self.assertAlmostEqual(row[key] / wall_ns, 1, delta=0.03)

    def test_windows_shorter_than_a_step_give_no_step_and_say_why(self):
        report, _ = self.serve(0, "modules", "step", turns_in_window=0.6)
        self.assertEqual((report["step"], report["idle"]), (None, []))
        self.assertIn("a window must last", str(report["notes"]))
        refusal = product.graphexport("report", self.path, "--step", "step")
        self.assertIn("no window", refusal.stderr)

    def test_no_report_shows_the_time_between_windows(self):
        self.serve(0, "modules", "step", 6.5)
        for verb in ("headroom", "critical-path", "check", "stats", "tree"):
            with self.subTest(verb):
                text = product.graphexport(verb, self.path).stdout
                self.assertNotRegex(text, r"\d s\b")
