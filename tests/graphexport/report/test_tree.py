"""--tree, and through it the selection and the nesting that pictures share."""

# ruff: noqa: RUF001 (the reports write a real multiplication sign)

import json

import product
from samples import Case, decoder, shape
from synthetic import Builder

RMS = "void ops::rms<float>(float*)"


class Tree(Case):
    def test_text_shows_the_nesting_with_times_shapes_and_lines(self):
        decoder(layers=1).write(self.db)
        self.assertEqual(
            self.output(self.db, "--tree", "--graph", "1").splitlines(),
            [
                "Filter  --graph '1'",
                "",
                "graph 1: decode",
                "origin: capture · 4 kernels · 10 replays · 1.04 us of GPU time a replay",
                "",
                "  GPU time  share     mean  runs",
                "    400 ns   3.8%    40 ns    10  embed  grid 1 · block 128",
                "   10.0 us  96.2%  1.00 us    10  layer 0",
                "   1.00 us   9.6%   100 ns    10  ├─ norm",
                "   1.00 us   9.6%   100 ns    10  │  └─ rms<float>  grid 1 · block 128",
                "   9.00 us  86.5%   900 ns    10  └─ mlp",
                "   7.00 us  67.3%   700 ns    10     ├─ up  grid 32×4 · block 128",
                "   2.00 us  19.2%   200 ns    10     └─ down  grid 1 · block 128 · mlp.cu:41",
            ],
        )

    def test_an_autotuners_work_is_marked_and_gives_way_to_that_of_the_loop(self):
        path, fill = product.fixture("generate"), "elementwise<Fill, int>  grid 15360"
        self.assertNotIn(fill, self.output("tree", path))
        lines = self.output("tree", path, "--graph", "0", "--top", "0").splitlines()
        for name, is_marked in (fill, True), ("replay of graph 3", False):
            rows = [line for line in lines if name in line]
            self.assertEqual({"in no steady step" in row for row in rows}, {is_marked}, name)

    def test_calls_in_an_overflow_node_do_not_scale_up_its_time(self):
        trace = Builder()
        overflow = trace.eager.node("other", "(overflow)")
        trace.execute(overflow, 500)
        trace.host_call(overflow, 10)
        trace.write(self.db)
        self.assertEqual(self.output(self.db, "--tree").splitlines()[4].split()[:2], ["500", "ns"])

    def test_a_module_does_not_repeat_its_parents_name(self):
        trace = Builder()
        layers = trace.eager.scope("model").scope("model.layers")
        layers.scope("model.layers.0").scope("model.layers.0.mlp")
        trace.write(self.db)
        names = [line.split()[-1] for line in self.output(self.db, "--tree").splitlines()[4:]]
        self.assertEqual(names, ["model", "layers", "model.layers.0", "mlp"])

    def test_graphs_are_chosen_by_id_range_or_name(self):
        trace = Builder()
        for name in ("prefill", "decode", "decode #2", "a[1]"):
            trace.graph(name).kernel("k")
        trace.write(self.db)
        for choice, ids in [
            ("0,2-3", [0, 2, 3]),
            ("3-99", [3, 4]),
            ("dec*", [2, 3]),
            ("a[1]", [4]),
        ]:
            self.assertEqual(list(self.tree("--graph", choice)), ids)

    def test_unique_keeps_the_first_selected_of_each_family(self):
        trace = Builder()
        for name, same_as in [("a", None), ("b", 1), ("c", 1), ("d", None)]:
            trace.graph(name, same_as=same_as).kernel("k")
        trace.write(self.db)
        self.assertEqual(list(self.tree("--unique")), [0, 1, 4])
        self.assertEqual(list(self.tree("--unique", "--graph", "2-3")), [2])

    def test_scope_matches_a_name_or_the_end_of_a_path(self):
        decoder(layers=2).write(self.db)
        norms = [(f"layer {index}", [("norm", [RMS])]) for index in range(2)]
        self.assertEqual(list(self.tree("--scope", "norm")), [1])
        self.assertEqual(shape(self.tree("--scope", "norm")[1]), norms)
        self.assertEqual(shape(self.tree("--scope", "layer 1/n*")[1]), norms[1:])

    def test_scope_matches_a_module_by_the_name_that_reports_show(self):
        trace = Builder()
        layer = trace.eager.scope("layers.0")
        layer.scope("layers.0.mlp").scope("layers.0.mlp.up").kernel("inner")
        layer.scope("other.mlp").kernel("stranger")
        trace.write(self.db)
        for glob in ("mlp", "up", "mlp.up", "layers.0.mlp"):
            with self.subTest(glob):
                text = self.output(self.db, "--tree", "--scope", glob)
                self.assertIn("inner", text)
                self.assertNotIn("stranger", text)

    def test_a_scope_that_only_encloses_the_selection_has_no_figures(self):
        decoder(layers=1).write(self.db)
        (layer,) = self.tree("--scope", "norm")[1]["children"]
        self.assertNotIn("total_ns", layer)
        self.assertAlmostEqual(layer["children"][0]["share"], 100 / 1040)

    def test_depth_counts_from_the_matched_scope_and_keeps_the_time_below(self):
        decoder(layers=2).write(self.db)
        graph = self.tree("--depth", "1")[1]
        self.assertEqual(shape(graph), ["embed", "layer 0", "layer 1"])
        self.assertEqual([item["total_ns"] for item in graph["children"]], [400, 10000, 10100])
        graph = self.tree("--scope", "layer 1/mlp", "--depth", "2")[1]
        self.assertEqual(shape(graph), [("layer 1", [("mlp", ["up", "down"])])])

    def test_owned_work_counts_once_under_its_owner_and_its_own_scopes(self):
        trace = Builder()
        graph = trace.graph("g")
        outer, captured = graph.scope("outer"), graph.scope("captured")
        child = outer.node("child_graph", "child graph")
        switch = outer.node("conditional", "switch")
        timings = {
            outer.kernel("a", owner=child): 1,
            captured.kernel("b", owner=child): 20,
            outer.kernel("c", owner=switch, body=1): 300,
        }
        outer.kernel("d", owner=switch, body=2)
        trace.replay(graph, timings)
        trace.write(self.db)
        (item,) = self.tree()[1]["children"]
        self.assertEqual(
            shape(item),
            [
                ("child graph", ["a", ("captured", ["b"])]),
                ("switch", [("case 1", ["c"]), ("case 2", ["d"])]),
            ],
        )
        self.assertEqual(item["total_ns"], 321)
        self.assertEqual([body["runs"] for body in item["children"][1]["children"]], [1, 0])

    def test_a_scope_captured_several_times_has_the_mean_of_one_run(self):
        trace = Builder()
        graph = trace.graph("g")
        scope = graph.scope("measured")
        timings = {scope.kernel("k"): 100 for _ in range(5)}
        for _ in range(2):
            trace.replay(graph, timings)
        scope.stats["count"] = 10
        trace.write(self.db)
        (item,) = self.tree()[1]["children"]
        self.assertEqual((item["runs"], item["mean_ns"]), (10, 100))

    def test_a_run_that_only_captured_does_not_lower_an_eager_scopes_mean(self):
        for steps, builds in [(1, 1), (6, 1), (6, 6)]:
            trace = Builder()
            graph = trace.graph("g", build_count=builds)
            graph.scope("step").scope("norm").kernel("k")
            step = trace.eager.scope("step")
            norm = step.scope("norm")
            kernel = norm.kernel("k")
            if builds == 1:
                with trace.running(step), trace.running(norm):
                    trace.now_ns += 10**9
            for _ in range(steps):
                with trace.running(step):
                    for work in [kernel, None][: 1 + (builds > 1)]:
                        with trace.running(norm):
                            if work:
                                trace.execute(work, 800)
            self.db.unlink(missing_ok=True)
            trace.write(self.db)
            (item,) = self.tree()[0]["children"][0]["children"]
            self.assertEqual((item["runs"], item["mean_ns"]), (steps + builds, 800))

    def test_a_nested_loop_does_not_take_its_turns_for_its_runs(self):
        trace = Builder()
        graph = trace.graph("g")
        inner = graph.node("conditional", "while", owner=graph.node("conditional", "while"))
        trace.replay(graph, [(graph.kernel("turn", owner=inner), 100)] * 3)
        inner.stats["count"] = None
        trace.write(self.db)
        (item,) = self.tree()[1]["children"][0]["children"]
        self.assertEqual((item["runs"], item["mean_ns"], item["total_ns"]), (None, None, 300))

    def test_a_branch_of_replays_whose_records_never_came_is_not_said_to_have_never_run(self):
        trace = Builder(complete=0)
        graph = trace.graph("g")
        graph.kernel("turn", owner=graph.node("conditional", "while"))
        trace.replay(graph)
        trace.write(self.db)
        (item,) = self.tree()[1]["children"][0]["children"]
        self.assertIsNone(item["runs"])

    def test_the_time_of_a_replay_is_rounded_as_that_of_its_work(self):
        trace = Builder()
        graph = trace.graph("g")
        kernel = graph.kernel("k")
        for duration_ns in (100, 101, 101):
            trace.replay(graph, {kernel: duration_ns})
        trace.write(self.db)
        self.assertIn("101 ns of GPU time a replay", self.output(self.db, "--tree"))

    def test_sampled_totals_are_estimated_and_marked(self):
        trace = Builder(mode="sample:4")
        graph = trace.graph("g")
        kernel = graph.scope("s").kernel("k")
        for timings in ({kernel: 100}, {}, {}, {}):
            trace.replay(graph, timings)
        trace.write(self.db)
        (scope,) = self.tree()[1]["children"]
        self.assertEqual(
            (scope["total_ns"], scope["mean_ns"], scope["estimated"]), (400, 100, True)
        )
        self.assertIn("~400 ns", self.output(self.db, "--tree"))

    def test_replays_timed_as_a_whole_give_the_graph_a_time_and_its_nodes_none(self):
        trace = Builder(mode="graph")
        graph = trace.graph("g")
        graph.kernel("k")
        trace.replay(graph, whole_ns=5000)
        trace.write(self.db)
        self.assertIn("5.00 us of GPU time a replay", self.output(self.db, "--tree"))
        self.assertIsNone(self.tree()[1]["children"][0]["total_ns"])

    def test_namesakes_are_marked_by_the_launch_that_tells_most_apart(self):
        trace = Builder()
        for name, batch in [("graph", 1), ("graph #2", 8), ("graph #3", 9), ("other", 2)]:
            graph = trace.graph(name)
            graph.kernel("same")
            graph.kernel("tiled", grid=((batch + 7) // 8, 1, 1))
            graph.kernel("exact", grid=(batch, 1, 1))
        trace.write(self.db)
        marks = [f"exact: grid {batch} · block 128" for batch in (1, 8, 9)]
        self.assertEqual([graph["mark"] for graph in self.tree().values()], [None, *marks, None])

    def test_graphs_built_under_no_scope_are_marked_too(self):
        trace = Builder()
        for batch in (1, 2):
            trace.graph(f"graph {batch}").kernel("k", grid=(4 * batch, 1, 1))
        trace.write(self.db)
        self.assertIn("\ngraph 2 (k: grid 8 · block 128)\n", self.output(self.db, "--tree"))

    def test_a_warning_names_its_subject_once(self):
        trace = decoder()
        trace.diagnostic("capture_failed", "a capture failed: error 900", subject="error 900")
        trace.diagnostic("stray_pop", "a pop had no open range", subject="e")
        trace.write(self.db)
        self.assertEqual(
            self.output(self.db, "--tree").splitlines()[-2:],
            [
                "warning: a capture failed: error 900 [capture_failed]",
                "warning: a pop had no open range [stray_pop: e]",
            ],
        )

    def test_an_incomplete_trace_and_its_diagnostics_are_told(self):
        trace = decoder(complete=0)
        trace.diagnostic("sampled", "one replay in 4 is timed", severity="note")
        trace.diagnostic("records_lost", "CUPTI dropped records", severity="loss", count=1200)
        for index in range(5):
            trace.diagnostic("unclosed_range", "a range stayed open", subject=f"r{index}")
        trace.write(self.db)
        lines = self.output(self.db, "--tree").splitlines()
        self.assertIn("warning: the trace is incomplete", lines[-7])
        self.assertEqual(lines[-6], "warning: CUPTI dropped records [records_lost, 1,200 times]")
        self.assertEqual(lines[-2], "warning: and 2 more like it, in the diagnostics view")
        self.assertEqual(lines[-1], "note: one replay in 4 is timed [sampled]")
        caveats = json.loads(self.output(self.db, "--tree", "--json"))["caveats"]
        self.assertEqual(
            [caveat["code"] for caveat in caveats],
            ["incomplete", "records_lost", *["unclosed_range"] * 5, "sampled"],
        )
