"""Steps that overlap share their time. The traces are synthetic."""

import json

import product
from reports import Case


class SideBySide(Case):
    def rounds(self, lengths_ns, offsets_ns, scope=None, idle_ns=0):
        """In each round, a stream replays the graph from each offset on, for the round's length."""
        trace, start_ns = self.trace, 10**6
        graph = trace.graph("decode")
        kernel = graph.kernel("gemm")
        for length_ns in lengths_ns:
            for stream, offset_ns in enumerate(offsets_ns):
                trace.now_ns = start_ns + offset_ns
                if scope:
                    with trace.running(scope):
                        trace.replay(graph, {kernel: length_ns}, under=scope, stream=7 + stream)
                        trace.now_ns = start_ns + offset_ns + 100
                else:
                    trace.replay(graph, {kernel: length_ns}, stream=7 + stream)
            start_ns += length_ns + idle_ns

    def assert_times(self, step, **expected_ns):
        for key, ns in expected_ns.items():
            self.assertAlmostEqual(step[key] / ns, 1, delta=0.02, msg=key)

    def test_three_steps_in_300_us_take_100_us_each(self):
        self.rounds(100 * [300_000], (0, 200, 400), self.trace.eager.scope("step"))
        report = self.json("report")
        keys = "wall_ns", "median_wall_ns", "p95_wall_ns", "max_wall_ns"
        self.assert_times(report["step"], **dict.fromkeys(keys, 100_000))
        self.assertIsNone(report["slowest"])
        self.assertIn("steps run side by side", self.text("report"))

    def test_so_do_inferred_steps_on_streams_that_are_out_of_phase(self):
        self.rounds(100 * [300_000], (0, 20_000, 90_000))
        keys = "wall_ns", "median_wall_ns", "p95_wall_ns"
        self.assert_times(self.json("report")["step"], **dict.fromkeys(keys, 100_000))

    def test_a_slow_round_is_slow_for_all_of_its_steps(self):
        self.rounds([*15 * [300_000], 900_000, *15 * [300_000]], (0, 200, 400))
        report = self.json("report")
        self.assert_times(report["step"], median_wall_ns=100_000, max_wall_ns=300_000)
        self.assert_times(report["slowest"], count=3, wall_ns=300_000)

    def test_their_short_gaps_are_no_pauses_in_a_trace_that_was_paused(self):
        self.trace.diagnostic("paused", "recording was off", "note")
        self.rounds(100 * [300_000], (0, 200, 400), self.trace.eager.scope("step"), idle_ns=30_000)
        report = self.json("report")
        self.assertEqual(report["left_out"]["pauses"], 0)
        self.assert_times(report["step"], wall_ns=110_000, max_wall_ns=130_000)

    def test_the_critical_path_is_of_a_step_that_holds_its_work(self):
        self.rounds(100 * [300_000], (0, 200, 400))
        self.assert_times(self.json("critical-path"), length_ns=300_000, busy_ns=300_000)

    def test_diff_compares_the_shares(self):
        paths = []
        for length_ns in 300_000, 360_000:
            self.setUp()
            self.rounds(100 * [length_ns], (0, 200, 400))
            paths.append(self.trace.write(self.db))
        text = product.graphexport("diff", *paths, "--json").stdout
        self.assert_times(json.loads(text)["median_wall_ns"], before=100_000, after=120_000)

    def test_each_of_two_kinds_has_its_share(self):
        trace = self.trace
        step = trace.eager.scope("step")
        work = [
            [(step.kernel(name), 500_000) for name in ("gemm", "softmax")],
            [(step.kernel(name), 200_000) for name in ("conv", "relu", "pool")],
        ]
        for index in range(80):
            start_ns = 10**6 * (1 + index // 2) + 30_000 * (index % 2)
            trace.now_ns = 1000 * index
            with trace.running(step):
                for kernel, length_ns in work[index % 2]:
                    trace.execute(kernel, length_ns, start_ns, stream=7 + index % 2)
                    start_ns += length_ns
                trace.now_ns = 1000 * index + 500
        trace.now_ns = 41 * 10**6
        for kind, share_ns in ("1", 700_000), ("2", 300_000):
            keys = "wall_ns", "median_wall_ns", "busy_ns"
            step = self.json("report", "--kind", kind)["step"]
            self.assert_times(step, **dict.fromkeys(keys, share_ns))
        self.assert_refused("beside steps of other kinds", "headroom", "--what-if", "gemm=2x")

    def test_a_prefetch_takes_nothing_from_a_slow_step(self):
        trace, step = self.trace, self.trace.eager.scope("step")
        upload, kernel = step.copy("HtoD", 4096), step.kernel("gemm")
        start_ns = 10**6
        for index in range(60):
            length_ns = 400_000 if index % 10 == 5 else 100_000
            trace.now_ns = 1000 * index  # the host runs far ahead
            with trace.running(step):
                trace.execute(upload, 1000, start_ns - 250_000, stream=8)
                trace.execute(kernel, length_ns, start_ns)
                trace.now_ns = 1000 * index + 500
            start_ns += length_ns
        step = self.json("report")["step"]
        self.assertEqual((step["median_wall_ns"], step["max_wall_ns"]), (100_000, 400_000))
