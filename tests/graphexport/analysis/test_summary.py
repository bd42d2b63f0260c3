"""graphexport DB."""

import sqlite3
from contextlib import closing

from product import graphexport
from reports import Case, column


class Summary(Case):
    def decoder(self, layers=2, replays=10, measured=None):
        """Layer i holds 100 ns of attention and 300 + 10 i ns of MLP; sampling takes 50 ns."""
        graph = self.trace.graph("decode")
        timings = {}
        for index in range(layers):
            layer = graph.scope(f"model.layers.{index}")
            attention = layer.scope(f"model.layers.{index}.attn", category="Attention")
            mlp = layer.scope(f"model.layers.{index}.mlp", category="FFN")
            timings[attention.kernel("attend", op="Attention")] = 100
            timings[mlp.kernel("gemm", op="Matmul")] = 300 + 10 * index
        timings[graph.kernel("argmax", op="Reduce")] = 50
        step = self.trace.eager.scope("step")
        for index in range(replays):
            with self.trace.running(step):
                is_measured = measured is None or index in measured
                self.trace.replay(graph, timings if is_measured else (), under=step)

    def test_overlap_makes_busy_time_less_than_summed_time(self):
        kernel = self.trace.eager.kernel("k")
        for start_ns, duration_ns, stream in ((0, 100, 1), (50, 100, 2), (400, 100, 1)):
            self.trace.execute(kernel, duration_ns, start_ns, stream)
        gpu = self.json("summary")["gpu"]
        self.assertEqual(
            [gpu[key] for key in ("span_ns", "busy_ns", "idle_ns", "summed_ns", "replayed_ns")],
            [500, 250, 250, 300, None],
        )
        self.assertIn("busy 250 ns (50.0%) and idle 250 ns", self.text("summary"))

    def test_a_step_is_broken_down_by_category_layer_brick_and_kernel(self):
        self.decoder()
        report = self.json("summary")
        expected = {
            "categories": {"FFN": 610, "Attention": 200, "(none)": 50},
            "layers": {"model.layers.1": 410, "model.layers.0": 400},
            "bricks": {"mlp": 610, "attn": 200},
            "ops": {"Matmul": 610, "Attention": 200, "Reduce": 50},
            "kernels": {"gemm": 610, "attend": 200, "argmax": 50},
        }
        for key, times in expected.items():
            self.assertEqual(list(column(report[key], "gpu_ns").items()), list(times.items()))
        self.assertAlmostEqual(report["bricks"][0]["share"], 610 / 860)
        self.assertEqual(report["kernels"][0]["path"], "model.layers.1/model.layers.1.mlp")
        self.assertEqual((report["per_step"]["gpu_ns"], report["per_step"]["kernels"]), (860, 5))
        (graph,) = report["graphs"]
        self.assertEqual((graph["launch_count"], graph["replay_ns"]), (10, 860))

    def test_scope_narrows_the_breakdown(self):
        self.decoder()
        report = self.json("summary", "--scope", "model.layers.1")
        self.assertEqual(column(report["kernels"], "gpu_ns"), {"gemm": 310, "attend": 100})

    def test_a_scope_holds_the_replays_that_are_launched_in_it(self):
        self.decoder()
        scoped, whole = self.json("summary", "--scope", "step"), self.json("summary")
        self.assertEqual(
            (scoped.pop("filter")["scope"], whole.pop("filter")["scope"]), ("step", None)
        )
        self.assertEqual(scoped, whole)

    def test_a_scope_with_some_of_a_graphs_replays_gets_their_count_and_their_time(self):
        graph, step = self.trace.graph("g"), self.trace.eager.scope("step")
        gemm, norm = graph.kernel("gemm"), graph.kernel("norm")
        draft, verify = step.scope("draft"), step.scope("verify")
        for _ in range(4):
            with self.trace.running(step):
                for scope, factor in ((draft, 1), (draft, 1), (draft, 1), (verify, 5)):
                    with self.trace.running(scope):
                        self.trace.replay(graph, {gemm: 90 * factor, norm: 10 * factor}, scope)
        report = self.json("summary", "--scope", "draft")
        self.assertEqual(column(report["kernels"], "gpu_ns"), {"gemm": 270, "norm": 30})
        per_step = [report["per_step"][key] for key in ("gpu_ns", "kernels", "shared_out")]
        self.assertEqual(per_step, [300, 6, True])
        self.assertIn("times are prorated", self.text("summary", "--scope", "draft"))

    def test_rates_come_from_declared_elements_and_from_bytes(self):
        step = self.trace.eager.scope("step")
        brick = step.scope("norm", kind="brick")
        kernel, copy = brick.kernel("k"), step.copy("HtoD", 4000)
        for _ in range(3):
            with self.trace.running(step):
                self.trace.execute(copy, 1000)
                with self.trace.running(brick, elements=500, bytes=2000):
                    self.trace.execute(kernel, 250)
        report = self.json("summary")
        self.assertAlmostEqual(report["bricks"][0]["elements_per_s"], 2e9, delta=1)
        self.assertAlmostEqual(report["bricks"][0]["bytes_per_s"], 8e9, delta=1)
        self.assertIsNone(column(report["kernels"], "bytes_per_s")["k"])
        self.assertRegex(self.text("summary"), r"norm .* 2 G +8 GB/s\n(.|\n)*HtoD .* 4 GB/s")

    def test_eager_and_replayed_runs_of_one_kernel_have_a_row_each(self):
        step, graph = self.trace.eager.scope("step"), self.trace.graph("g")
        eager, timings = step.kernel("k"), {graph.kernel("k"): 10}
        for _ in range(2):
            with self.trace.running(step):
                self.trace.execute(eager, 70)
                self.trace.replay(graph, timings, under=step)
        kernels = self.json("summary")["kernels"]
        self.assertEqual(column(kernels, "gpu_ns", by="timing"), {"eager": 70, "replayed": 10})
        self.assertIn("eager and replayed", self.text("summary"))

    def test_a_sample_is_scaled_up_and_marked(self):
        self.decoder(replays=10, measured={0, 5})
        report = self.json("summary")
        self.assertEqual((report["step"]["gpu_ns"], report["step"]["estimated"]), (860, True))
        self.assertIn("~860 ns of GPU work", self.text("summary"))
        self.assertIsNone(report["gpu"]["idle_ns"])
        self.assertIn("busy at least", self.text("summary"))

    def test_work_whose_runs_are_unknown_is_not_left_out_in_silence(self):
        graph = self.trace.graph("g")
        graph.kernel("head")
        graph.kernel("body", owner=graph.node("conditional", "while")).stats["count"] = None
        self.trace.replay(graph, whole_ns=500)
        self.assertIn("1 kernel · uncounted work in conditionals", self.text("summary"))

    def test_replays_timed_as_a_whole_count_once(self):
        graph = self.trace.graph("g")
        graph.kernel("k")
        for _ in range(4):
            self.trace.replay(graph, whole_ns=500)
        report = self.json("summary")
        self.assertEqual((report["step"]["gpu_ns"], report["gpu"]["replayed_ns"]), (500, 2000))

    def test_a_large_model_fits_one_screen_and_ends_with_the_warnings(self):
        self.decoder(layers=80)
        self.trace.diagnostic("records_lost", "the buffers ran out", "loss")
        lines = self.text("summary").splitlines()
        self.assertLessEqual(len(lines), 50)
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertIn("  … 75 more, down to 400 ns; --top 0 shows all", lines)
        self.assertEqual(lines[-1], "warning: the buffers ran out [records_lost]")

    def test_it_is_the_default_and_needs_no_executions(self):
        self.decoder()
        before = self.text("summary")
        with closing(sqlite3.connect(self.db)) as connection, connection:
            for table in ("execution_rows", "launch_rows", "scope_run_rows"):
                connection.execute(f"DELETE FROM {table}")
        self.assertEqual(graphexport(self.db).stdout, before)

    def test_unsteady_replays_are_pointed_out(self):
        graph = self.trace.graph("g")
        kernel = graph.kernel("k")
        for duration_ns in (100, 101, 110):
            self.trace.replay(graph, {kernel: duration_ns})
        self.assertNotIn("mislead", self.text("summary"))
        self.trace.replay(graph, {kernel: 900})
        self.assertIn("take from 100 ns to 900 ns, so means may mislead", self.text("summary"))

    def test_unsteady_replays_outside_the_scope_are_not_pointed_out(self):
        for name, durations_ns in (("unsteady", (100, 900)), ("steady", (100, 100))):
            graph, scope = self.trace.graph(name), self.trace.eager.scope(name)
            kernel = graph.kernel("k")
            with self.trace.running(scope):
                for duration_ns in durations_ns:
                    self.trace.replay(graph, {kernel: duration_ns}, scope)
        self.assertNotIn("mislead", self.text("summary", "--scope", "steady"))

    def test_an_empty_trace_says_so(self):
        self.assertIn("GPU      no work was measured", self.text("summary"))

    def test_hostile_names_stay_text_in_all_three_reports(self):
        name = "a\x1b[31m\n%s\udcff"
        scope = self.trace.eager.scope(name, category=name)
        self.repeat(scope, 2, (scope.kernel(name), 10))
        self.trace.meta["command"] = name
        for verb in ("summary", "critical-path", "stats"):
            self.assertNotIn("\x1b", self.text(verb))
            self.assertIn("a\\x1b[31m\\n%s\ufffd", self.text(verb))
            self.assertEqual(self.json(verb)["caveats"], [])

    def test_json_escapes_the_controls_that_a_terminal_would_obey(self):
        scope = self.trace.eager.scope("层\x9b31m\u202e")
        self.repeat(scope, 2, (scope.kernel("k"), 10))
        for verb in ("summary", "critical-path", "stats"):
            self.assertIn("层\\u009b31m\\u202e", self.text(verb, "--json"))


class PartOfTheRun(Case):
    def test_a_slow_replay_outside_the_step_is_not_in_its_time(self):
        graph, step = self.trace.graph("decode"), self.trace.eager.scope("step")
        gemm = graph.kernel("gemm")
        self.trace.replay(graph, {gemm: 5000}, under=self.trace.eager.scope("warm-up"))
        for _ in range(4):
            with self.trace.running(step):
                self.trace.replay(graph, {gemm: 1000}, under=step)
        summary = self.json("summary")
        self.assertEqual((summary["step"]["gpu_ns"], summary["kernels"][0]["gpu_ns"]), (1000, 1000))
        self.assertNotIn("hold only", self.text("summary"))

    def test_steps_with_little_of_the_time_are_flagged(self):
        self.trace.execute(self.trace.eager.kernel("train"), 9000)
        log = self.trace.eager.scope("log")
        self.repeat(log, 4, (log.kernel("sum"), 250))
        self.assertIn("these steps hold only 10.0% of the GPU time", self.text("summary"))
