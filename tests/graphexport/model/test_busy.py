"""Each busy nanosecond is charged once. The traces are synthetic."""

from reports import Case, column
from synthetic import chain, edge


class Charging(Case):
    def setUp(self):
        super().setUp()
        self.step = self.trace.eager.scope("step")

    def steps(self, count=6, after_ns=0):
        for index in range(count):
            with self.trace.running(self.step):
                yield index
                self.trace.now_ns += after_ns

    def assert_charged(self, expected, busy_ns):
        report = self.json("report", "--step", "step")
        self.assertEqual(column(report["kernels"], "gpu_ns"), expected)
        self.assertEqual(report["step"]["busy_ns"], busy_ns)
        idle_ns = sum(row["ns"] for row in report["idle"])
        self.assertEqual(busy_ns + idle_ns, report["step"]["wall_ns"])
        return report

    def early_starts(self):
        """Each kernel starts at once, and waits for the one before."""
        graph = self.trace.graph("g")
        timings = dict(zip(map(graph.kernel, "abc"), ((0, 100), (10, 290), (20, 680))))
        chain(*timings, programmatic=1)
        return graph, timings

    def test_a_programmatic_edge_charges_from_the_predecessors_end(self):
        graph, timings = self.early_starts()
        for _ in self.steps():
            self.trace.replay(graph, timings, under=self.step)
        report = self.assert_charged({"a": 100, "b": 200, "c": 400}, 700)
        self.assertEqual(column(report["kernels"], "duration_ns"), {"a": 100, "b": 290, "c": 680})
        self.assertEqual(report["graphs"][0]["replay_ns"], 700)
        rows = self.json("tree", "--graph", 1)["graphs"][0]["children"]
        self.assertEqual(column(rows, "mean_ns"), {"a": 100, "b": 200, "c": 400})
        self.assertAlmostEqual(column(rows, "share")["c"], 4 / 7)

    def test_a_kernel_that_ends_before_its_predecessor_is_charged_nothing(self):
        graph = self.trace.graph("g")
        timings = dict(zip(map(graph.kernel, "abc"), ((0, 100), (10, 20), (40, 160))))
        chain(*timings, programmatic=1)
        for _ in self.steps():
            self.trace.replay(graph, timings, under=self.step)
        self.assert_charged({"a": 100, "b": 0, "c": 100}, 200)

    def test_so_does_an_early_start_on_a_stream(self):
        first, second = self.step.kernel("a"), self.step.kernel("b")
        for _ in self.steps():
            start_ns = self.trace.now_ns
            self.trace.execute(first, 100, start_ns)
            self.trace.execute(second, 250, start_ns + 50)
        self.assert_charged({"a": 100, "b": 200}, 300)

    def test_two_streams_share_their_overlap(self):
        first, second = self.step.kernel("a"), self.step.kernel("b")
        for _ in self.steps(after_ns=500):
            start_ns = self.trace.now_ns
            self.trace.execute(first, 100, start_ns, stream=1)
            self.trace.execute(second, 260, start_ns + 40, stream=2)
        self.assert_charged({"a": 70, "b": 230}, 300)

    def test_so_do_the_branches_of_a_graph(self):
        graph = self.trace.graph("g")
        top, *branches = map(graph.kernel, "abcd")
        for branch in branches:
            edge(top, branch)
        timings = {top: (0, 100), **dict(zip(branches, ((100, 90), (100, 190), (100, 290))))}
        for _ in self.steps():
            self.trace.replay(graph, timings, under=self.step)
        self.assert_charged({"a": 100, "b": 30, "c": 80, "d": 180}, 390)

    def test_devices_share_nothing(self):
        first, second = self.step.kernel("a"), self.step.kernel("b", device=1)
        for _ in self.steps(after_ns=100):
            start_ns = self.trace.now_ns
            self.trace.execute(first, 100, start_ns)
            self.trace.execute(second, 300, start_ns)
        report = self.assert_charged({"a": 100, "b": 300}, 300)
        self.assertEqual(
            report["step_devices"],
            [{"id": 0, "busy_ns": 100, "idle_ns": 300}, {"id": 1, "busy_ns": 300, "idle_ns": 100}],
        )

    def test_a_prefetch_that_runs_during_the_step_before_adds_no_busy_time(self):
        copy, gemm = self.step.copy("HtoD", 4096), self.step.kernel("gemm")
        for index in range(12):  # the host runs ahead
            self.trace.now_ns = 1000 + index
            with self.trace.running(self.step):
                self.trace.execute(copy, 200, 9_500 + 1000 * index, stream=2)
                self.trace.execute(gemm, 1000, 10_000 + 1000 * index)
                self.trace.now_ns = 1001 + index
        self.trace.now_ns = 22_000
        report = self.json("report")
        self.assertAlmostEqual(report["step"]["busy_ns"], 1000, delta=20)
        self.assertAlmostEqual(column(report["kernels"], "gpu_ns")["memcpy HtoD"], 100, delta=20)

    def test_a_counted_replay_is_charged_like_the_measured_ones(self):
        graph, timings = self.early_starts()
        for index in self.steps(count=10, after_ns=300):
            self.trace.replay(graph, timings if index % 5 == 0 else (), under=self.step)
            self.trace.now_ns += 700 * (index % 5 != 0)
        report = self.assert_charged({"a": 100, "b": 200, "c": 400}, 700)
        self.assertEqual((report["step"]["estimated"], report["idle_estimated"]), (True, True))

    def test_a_whole_replay_is_busy_throughout_and_says_so(self):
        graph, _ = self.early_starts()
        for _ in self.steps(after_ns=300):
            self.trace.replay(graph, under=self.step, whole_ns=700)
        self.assertTrue(self.assert_charged({}, 700)["idle_estimated"])
        self.assertIn("the gaps in them count as busy", self.text("report"))

    def test_of_many_steps_some_are_read_and_no_period_misleads(self):
        kernel = self.step.kernel("k")
        for index in self.steps(count=4096):
            self.trace.execute(kernel, 300 if index % 8 == 0 else 100)
            self.trace.now_ns += 4_096_000 * (index == 2001)
        report = self.assert_charged({"k": 125}, 125)
        self.assertEqual(report["step"]["wall_ns"], 1125)
        self.assertIn("its parts are estimated from", self.text("report", "--step", "step"))

    def test_a_run_that_only_captured_is_in_no_mean_of_the_tree(self):
        kernel = self.step.kernel("k")
        with self.trace.running(self.step):
            self.trace.graph("g", path="step", built_ns=self.trace.now_ns).kernel("k")
            self.trace.now_ns += 5000
        self.repeat(self.step, 4, (kernel, 100))
        (row,) = self.json("tree", "--graph", 0)["graphs"][0]["children"]
        self.assertEqual((row["runs"], row["total_ns"], row["mean_ns"]), (5, 400, 100))
