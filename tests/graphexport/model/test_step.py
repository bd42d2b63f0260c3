"""Which part of a program the reports take as its step."""

from reports import Case, column


class Step(Case):
    def step(self, *options):
        return self.json("summary", *options)["step"]

    def assert_step(self, description, count, gpu_ns, *options):
        step = self.step(*options)
        self.assertEqual(
            (step["description"], step["count"], step["gpu_ns"]), (description, count, gpu_ns)
        )

    def eager_and_replayed_steps(self):
        trace = self.trace
        graph = trace.graph("decode")
        kernel = graph.kernel("k")
        eager, replayed = (trace.eager.scope(name).scope("step") for name in ("eager", "replay"))
        with trace.running(eager.parent):
            self.repeat(eager, 2, (eager.kernel("k"), 30))
        with trace.running(replayed.parent):
            for _ in range(10):
                with trace.running(replayed):
                    trace.replay(graph, {kernel: 20}, under=replayed)

    def test_it_is_the_outermost_scope_that_repeats(self):
        step = self.trace.eager.scope("main").scope("step")
        brick = step.scope("brick")
        kernel = brick.kernel("k")
        with self.trace.running(step.parent):
            for _ in range(4):
                with self.trace.running(step):
                    self.repeat(brick, 3, (kernel, 10))
        self.assert_step("one run of 'main/step'", 4, 30)
        self.assert_step("one run of 'main/step/brick'", 12, 10, "--step", "brick")
        self.assert_refused("'nowhere'", "summary", "--step", "nowhere")

    def test_a_lone_range_that_is_called_a_step_is_one(self):
        step = self.trace.eager.scope("ProfilerStep")
        with self.trace.running(step):
            self.trace.execute(step.kernel("k"), 30)
        self.assert_step("one run of 'ProfilerStep'", 1, 30)
        self.trace.execute(self.trace.eager.kernel("outside"), 30)
        self.assertEqual(self.step()["source"], "none")

    def test_turns_that_each_name_another_layer_are_doubted(self):
        trace = self.trace
        work = [trace.eager.kernel(name) for name in ("norm", "gemm", "add")]
        for index in range(16):
            layer = trace.eager.scope(f"layer {index}")
            with trace.running(layer):
                trace.execute(layer.kernel("all_gather"), 10)
            for kernel in work:
                trace.execute(kernel, 100)
        self.assertIn("probably the layers of one pass", self.text("summary"))

    def test_a_step_that_waited_for_the_counters_is_not_steady(self):
        trace = self.trace
        trace.meta["counters"] = 1
        step = trace.eager.scope("step")
        kernel = step.kernel("k")
        for index in range(20):
            with trace.running(step):
                trace.execute(kernel, 10**6)
                trace.host_span("tracer", 5 * 10**6 if index == 12 else 1000)
        self.assertEqual((self.step()["count"], self.step()["wall_ns"]), (19, 1_001_000))

    def test_eager_and_replayed_steps_are_not_pooled(self):
        self.eager_and_replayed_steps()
        for options in ([], ["--step", "step"]):
            self.assert_step("one run of 'replay/step'", 10, 20, *options)
        self.assertEqual(self.step()["timing"], "replayed")
        self.assertEqual(self.step()["others"], ["eager/step"])
        for options in (["--step", "eager/step"], ["--graph", "0"]):
            self.assert_step("one run of 'eager/step'", 2, 30, *options)
            self.assertEqual(self.step(*options)["timing"], "eager")

    def test_a_graph_counts_only_with_the_replays_launched_in_the_step(self):
        trace = self.trace
        graph, step = trace.graph("g"), trace.eager.scope("step")
        timings = {graph.kernel("k"): 100}
        for _ in range(7):
            trace.replay(graph, timings)
        for _ in range(3):
            with trace.running(step):
                trace.replay(graph, timings, under=step)
                trace.replay(graph, timings, under=step)
        self.assert_step("one run of 'step'", 3, 200)
        self.assertEqual(column(self.json("summary")["kernels"], "runs"), {"k": 2})

    def test_without_a_repeating_scope_it_is_the_loop_that_takes_most_time(self):
        for name, replays, duration_ns in (("small", 9, 10), ("large", 2, 500)):
            graph = self.trace.graph(name)
            timings = {graph.kernel("k"): duration_ns}
            for _ in range(replays):
                self.trace.replay(graph, timings)
        self.assert_step("one turn of the inferred loop 'large'", 2, 500)
        self.assert_step("one replay of graph 1 'small'", 9, 10, "--graph", "small")

    def test_with_nothing_that_repeats_figures_are_totals(self):
        self.trace.execute(self.trace.eager.kernel("a"), 10)
        self.trace.execute(self.trace.eager.kernel("b"), 5)
        self.assert_step("the whole run", 1, 15)
        self.assertIn("nothing repeats, so these are totals", self.text("summary"))

    def test_a_scope_that_only_warmed_up_a_graph_gives_way_to_its_replay(self):
        model = self.trace.eager.scope("model")
        self.repeat(model, 3, (model.kernel("k"), 900))
        self.repeat(model, 1)  # the capture
        graph = self.trace.graph("model")
        timings = {graph.scope("model").kernel("k"): 100}
        for _ in range(20):
            self.trace.replay(graph, timings)
        self.assert_step("one turn of the inferred loop 'model'", 20, 100)
        self.assert_step("one run of 'model'", 3, 900, "--step", "model")

    def test_tuning_in_a_warm_up_does_not_make_it_the_step(self):
        warm_up, step = self.trace.eager.scope("warm-up"), self.trace.eager.scope("step")
        usual = (warm_up.kernel("k"), 10)
        self.repeat(warm_up, 1, (warm_up.kernel("tune"), 1_000_000), usual)
        self.repeat(warm_up, 2, usual)
        self.repeat(step, 20, (step.kernel("k"), 10))
        self.assert_step("one run of 'step'", 20, 10)

    def test_a_run_whose_capture_failed_is_no_step(self):
        step = self.trace.eager.scope("step")
        self.repeat(step, 1)
        self.trace.graph("g", status="failed", error_path="step/check")
        self.repeat(step, 4, (step.scope("inner").kernel("k"), 10))
        self.assert_step("one run of 'step'", 4, 10)

    def test_a_sample_does_not_make_a_graph_look_idle(self):
        prefill, decode = self.trace.graph("prefill"), self.trace.graph("decode")
        self.trace.replay(prefill, {prefill.kernel("k"): 500})
        self.trace.replay(decode, {decode.kernel("k"): 100})
        for _ in range(49):
            self.trace.replay(decode)
        self.assert_step("one turn of the inferred loop 'decode'", 50, 100)
        self.assertRegex(self.text("summary"), r"2 decode .* ~5\.00 us  1 measured")

    def layer_with_a_capture(self, counted):
        """Two eager runs of 1,000 elements in 100 ns, and a capture of the same scopes."""
        step = self.trace.eager.scope("step")
        layer = step.scope("layer 0")
        brick = layer.scope("mlp")
        kernel = brick.kernel("k")
        for index in range(2 + counted):
            with self.trace.running(step), self.trace.running(layer, elements=1000):
                self.repeat(brick, 1, *[(kernel, 100)] * (index < 2))
        self.trace.graph("g", path="step").scope("step").scope("layer 0").scope("mlp").kernel("k")
        report = self.json("summary")
        (row,) = report["layers"]
        return report["step"]["count"], row["runs"], row["gpu_ns"], round(row["elements_per_s"])

    def test_a_run_that_only_captured_adds_no_runs_and_no_elements(self):
        self.assertEqual(self.layer_with_a_capture(counted=True), (2, 1, 100, 10**10))

    def test_a_capture_made_in_a_pause_takes_no_step_away(self):
        self.assertEqual(self.layer_with_a_capture(counted=False), (2, 1, 100, 10**10))

    def replays_after_a_capture(self):
        """A run that takes 1 ms to capture, then four that each replay 100 ns."""
        step = self.trace.eager.scope("step")
        with self.trace.running(step):
            self.trace.now_ns += 1_000_000
        graph = self.trace.graph("g", path="step")
        timings = {graph.scope("step").kernel("k"): 100}
        for _ in range(4):
            with self.trace.running(step):
                self.trace.replay(graph, timings, under=step)
        return step

    def test_a_run_that_only_captured_adds_no_host_time(self):
        self.replays_after_a_capture()
        self.assert_step("one run of 'step'", 4, 100)
        per_step = self.json("summary")["per_step"]
        self.assertEqual((per_step["host_ns"], per_step["host_has_captures"]), (100, False))

    def test_an_idle_run_is_no_step_and_adds_no_time_to_one(self):
        step = self.replays_after_a_capture()
        for _ in range(3):
            with self.trace.running(step):
                self.trace.now_ns += 1_000_000
        self.assert_step("one run of 'step'", 4, 100)
        self.assertEqual(self.step()["wall_ns"], 100)

    def test_a_run_that_captured_and_replayed_is_a_step(self):
        step = self.trace.eager.scope("step")
        for name in ("step", "step #2"):
            graph = self.trace.graph(name, path="step")
            timings = {graph.scope("step").kernel("k"): 100}
            for _ in range(3):
                with self.trace.running(step):
                    self.trace.replay(graph, timings, under=step)
        self.assert_step("one run of 'step'", 6, 100)

    def sampled_beside_eager_work(self, eager_ns):
        """Ten steps of 100 ns, of which one is measured, and other work outside them."""
        graph, step = self.trace.graph("g"), self.trace.eager.scope("step")
        timings = {graph.kernel("k"): 100}
        for index in range(10):
            with self.trace.running(step):
                self.trace.replay(graph, () if index else timings, under=step)
        self.trace.execute(self.trace.eager.kernel("load"), eager_ns)
        return self.text("summary")

    def test_the_share_of_sampled_steps_is_scaled_up(self):
        self.assertIn("these steps hold only 20.0% of", self.sampled_beside_eager_work(4000))

    def test_a_sample_does_not_make_steps_look_minor(self):
        self.assertNotIn("these steps hold only", self.sampled_beside_eager_work(1000))

    def test_a_graph_with_no_name_is_named_once(self):
        graph = self.trace.graph("graph 1")
        timings = {graph.kernel("k"): 100}
        for _ in range(2):
            self.trace.replay(graph, timings)
        for report in (["summary"], ["critical-path"], ["check"], ["diff", self.db, "--graph", 1]):
            self.assertRegex(self.text(*report), r"one replay of graph 1(;| ·)")
        for report in (["summary"], ["stats", "--by", "graph"]):
            self.assertNotRegex(self.text(*report), r"1 +graph 1")

    def test_scopes_that_change_their_order_do_not_take_turns(self):
        first, second = (self.trace.eager.scope(name) for name in ("first", "second"))
        slow, fast = (first.kernel("k"), 20), (second.kernel("k"), 10)
        for scope, pair in ((first, slow), (second, fast), (second, fast), (first, slow)):
            self.repeat(scope, 1, pair)
        self.assert_step("one run of 'first'", 2, 20)

    def test_scopes_that_take_turns_are_one_step(self):
        scopes = [self.trace.eager.scope(name) for name in ("forward", "backward", "update")]
        work = [(scope.kernel("k"), ns) for scope, ns in zip(scopes, (10, 20, 5))]
        for _ in range(4):
            for scope, pair in zip(scopes, work):
                self.repeat(scope, 1, pair)
        self.assert_step("one turn of the inferred loop 'forward + backward + update'", 4, 35)
        path = self.json("critical-path")["path"]
        self.assertEqual([task["scope"] for task in path], ["forward", "backward", "update"])

    def test_where_threads_run_the_loop_side_by_side_one_gives_the_steps(self):
        trace, step = self.trace, self.trace.eager.scope("step")
        kernel = step.kernel("k")
        for index in range(10):
            for thread in 1, 2:
                trace.now_ns = 1000 * index + 100 * thread
                with trace.running(step, thread=thread):
                    trace.execute(kernel, 900, stream=thread)
        self.assertEqual((self.step()["count"], self.step()["median_wall_ns"]), (10, 1000))

    def test_a_range_around_the_program_gives_each_launch_a_node_and_hides_no_step(self):
        """In one run of a scope, each of a kernel's first 1,024 launches has its own node."""
        main = self.trace.eager.scope("main")
        sync = main.node("sync", "stream sync")
        with self.trace.running(main):
            for index in range(1200):
                if index < 1024:
                    kernels = [main.kernel(name, grid=(8, 1, 1)) for name in "abc"]
                for kernel in kernels:
                    self.trace.execute(kernel, 100)
                self.trace.host_call(sync, 50)
        self.assertEqual((self.step()["count"], self.step()["wall_ns"]), (1200, 350))

    def pause_between_two_series(self, pause_ns):
        kernel = self.trace.eager.kernel("k")
        for index in range(40):
            self.trace.now_ns += pause_ns if index == 20 else 1000
            self.trace.execute(kernel, 9000)
        return self.step()["count"], self.step()["max_wall_ns"]

    def test_a_pause_of_seconds_is_no_part_of_a_step(self):
        self.assertEqual(self.pause_between_two_series(5 * 10**9), (40, 10_000))

    def test_nor_is_a_short_time_in_which_recording_was_off(self):
        self.trace.diagnostic("paused", "recording was off", "note")
        self.assertEqual(self.pause_between_two_series(10**6), (40, 10_000))

    def test_but_a_stall_is(self):
        self.assertEqual(self.pause_between_two_series(10**9), (40, 10**9 + 9000))

    def test_phases_of_equal_length_are_not(self):
        for name, duration_ns in (("first", 10), ("second", 20)):
            scope = self.trace.eager.scope(name)
            self.repeat(scope, 4, (scope.kernel("k"), duration_ns))
        self.assert_step("one run of 'second'", 4, 20)

    def test_a_step_in_the_middle_of_a_long_trace_is_loaded_whole_and_alone(self):
        trace = self.trace
        graph = trace.graph("g")
        timings = {graph.kernel("replayed"): 400_000}
        scopes = [trace.eager.scope(name) for name in ("before", "step", "after")]
        for scope in scopes:
            first, last = scope.kernel("first"), scope.kernel("last")
            for _ in range(100):
                with trace.running(scope):
                    trace.execute(first, 3_000_000)
                    trace.replay(graph, timings, under=scope)
                    trace.execute(last, 2_000_000)
        for name in ("before", "step", "after"):
            report = self.json("critical-path", "--step", name)
            self.assertEqual(
                [(task["name"], task["scope"]) for task in report["path"]],
                [("first", name), ("replayed", ""), ("last", name)],
            )
            self.assertEqual((report["length_ns"], report["operation_count"]), (5_400_000, 3))
