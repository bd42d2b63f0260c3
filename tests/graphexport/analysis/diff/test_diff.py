"""graphexport diff, on runs of a small model with one thing changed at a time."""

import random
import re
import shutil
import subprocess
import unittest
from collections import Counter

from case import HOSTILE, cast
from runs import LAYERS, DiffCase, block, edited, model, with_casts, with_gemm
from synthetic import Builder, chain, edge


def dag(edges, names="abcd", programmatic=()):
    """A graph of kernels called by the letters; "ab" is an edge. It has no scopes."""
    trace = Builder()
    graph = trace.graph("g")
    nodes = {name: graph.kernel(name) for name in names}
    for src, dst in edges:
        edge(nodes[src], nodes[dst], programmatic=int(src + dst in programmatic))
    for _ in range(4):
        trace.replay(graph, dict.fromkeys(nodes.values(), 1000))
    return trace


def two_graphs(first_ns, second_ns, second_kernel="b"):
    trace = Builder()
    for name, duration_ns in (("a", first_ns), (second_kernel, second_ns)):
        graph = trace.graph(f"graph {len(trace.rows['graph_rows'])}")
        kernel = graph.kernel(name)
        for _ in range(4):
            trace.replay(graph, {kernel: duration_ns})
    return trace


def branching(replays, runs):
    """Replays of a kernel and a conditional, whose body runs `runs(replay)` times. With None for
    `runs`, they are timed as a whole."""
    trace = Builder()
    graph = trace.graph("g")
    head, loop = graph.kernel("head"), graph.node("conditional", "while")
    body = graph.kernel("body", owner=loop, body=0)
    chain(head, loop)
    for index in range(replays):
        if runs:
            trace.replay(graph, [(head, 1000)] + [(body, 1000)] * runs(index))
        else:
            trace.replay(graph, whole_ns=1000)
    return trace


class Sameness(DiffCase):
    def test_runs_of_different_length_are_the_same(self):
        self.assertEqual(self.changes(model(steps=2), model(steps=50)), [])
        self.assertEqual(self.changes(model(block, 0, 2), model(block, 0, 50)), [])

    def test_eager_warm_up_inside_the_step_is_not_pooled_with_the_replays(self):
        def time(node, _):
            return 9000 if node.graph.id == 0 else 1000

        status, report = self.diff(model(block, 8, 5, time), model(block, 90, 5, time))
        self.assertEqual((status, report["mixes_timings"]), (0, False))
        walls = {kind["wall_ns"]["before"]: kind["wall_ns"]["after"] for kind in report["kinds"]}
        self.assertEqual(walls.pop(8000), 8000)
        self.assertIn(walls, ({}, {72000: 72000}))

    def test_runs_that_one_trace_could_not_count_are_not_tallied_as_a_difference(self):
        counted, whole = branching(4, lambda _: 5), branching(4, None)
        next(node for node in whole.nodes if node.owner).stats["count"] = None
        for pair in ((counted, whole), (whole, counted)):
            kernels = next(op for op in self.diff(*pair)[1]["ops"] if op["name"] == "kernel")
            self.assertEqual((kernels["before"], kernels["after"]), (2, 2))
        self.assertIn("uncounted work", self.text(0, "diff", *map(self.write, pair)))

    def test_a_branch_that_is_seldom_taken_is_no_warm_up(self):
        short, long = (branching(count, lambda index: index % 4 == 0) for count in (8, 80))
        status, report = self.diff(short, long)
        self.assertEqual((status, report["before"]["warm_up_runs"]), (0, 0))

    def test_the_turns_of_a_loop_differ_only_if_both_runs_saw_them(self):
        five = branching(8, lambda _: 5)
        self.assertEqual(self.changes(five, branching(8, None)), [])
        self.assertEqual(self.changes(five, branching(8, lambda _: 7)), [("added 2 kernel",)])

    def test_a_kernel_with_no_record_has_an_unknown_cluster(self):
        clustered = model(with_gemm(cluster_x=2, cluster_y=1, cluster_z=1))
        self.assertEqual(self.changes(clustered, model(with_gemm(registers=None))), [])
        self.assertEqual(self.changes(clustered, model()), [("another launch shape for 4 Matmul",)])

    def test_work_in_every_tenth_step_is_the_same_at_any_length(self):
        def program(steps):
            trace = Builder()
            step = trace.eager.scope("step")
            usual, logging = step.kernel("k"), [step.kernel("log") for _ in range(10)]
            for index in range(steps):
                with trace.running(step):
                    for node in [usual, *logging] if index % 10 == 0 else [usual]:
                        trace.execute(node, 100)
            return trace

        for steps in (11, 35, 41):
            self.assertEqual(self.changes(program(steps), program(200)), [])

    def test_a_run_of_one_step_takes_its_step_from_the_other(self):
        self.assertEqual(self.changes(model(block, 0, 1), model(block, 0, 9)), [])

    def test_a_stall_cannot_make_the_runs_choose_different_scopes(self):
        def program(stalled):
            trace = Builder()
            for name, steps in (("prefill", 2), ("decode", 5)):
                scope = trace.eager.scope(name)
                kernel = scope.kernel(name)
                for _ in range(steps):
                    with trace.running(scope):
                        trace.execute(kernel, 10**6 if name == stalled else 100)
            return trace

        for order in (("prefill", "decode"), ("decode", "prefill")):
            status, report = self.diff(*map(program, order))
            names = sorted(tuple(kind["names"].values()) for kind in report["kinds"])
            self.assertEqual((status, names), (0, [("decode",) * 2, ("prefill",) * 2]))

    def test_a_stall_cannot_make_the_runs_choose_different_graphs(self):
        self.assertEqual(self.changes(two_graphs(100, 101), two_graphs(101, 100)), [])

    def test_what_only_one_trace_knows_is_no_difference(self):
        def program(size, memory, **columns):
            return model(lambda s: [s.copy("HtoD", size, memory), s.kernel("k", **columns)])

        known = program(8, "pinned", dynamic_shared_bytes=64, code_hash="aa")
        self.assertEqual(self.changes(known, program(None, None)), [])
        pageable = program(8, "pageable")
        self.assertEqual(self.changes(known, pageable), [("another size or memory for 4 Copy",)])

    def test_the_order_in_which_a_graphs_nodes_were_made_does_not_matter(self):
        edges = ["ab", "ac", "bd", "cd"]
        self.assertEqual(self.changes(dag(edges), dag(edges, "dcba")), [])


class Structure(DiffCase):
    def test_the_same_change_in_many_layers_is_one_line(self):
        after = model(edited(with_casts(2), (0, 1, 3)))
        self.assertEqual(
            self.changes(model(), after, "scope", "layers", "detail", "effect_ns"),
            [("added 6 AsType", "capture/layer *", "0-1, 3", "f16 → f32", 6000)],
        )
        text = self.text(1, "diff", self.write(model()), self.write(after))
        self.assertIn("added 6 AsType in capture/layer * (2 in each of layers 0-1, 3)", text)

    def test_other_counts_are_other_lines_with_the_largest_effect_first(self):
        before = model(lambda layer: with_casts({1: 1, 2: 5}.get(layer.layer, 0))(layer))
        self.assertEqual(
            self.changes(before, model(), "scope", "effect_ns"),
            [
                ("removed 5 AsType", "capture/layer 2", -5000),
                ("removed 1 AsType", "capture/layer 1", -1000),
            ],
        )

    def test_of_equal_kernels_the_one_with_new_neighbours_is_the_added_one(self):
        after = model(edited(lambda layer: [layer.kernel("gemm", op="Matmul"), *block(layer)], [2]))
        report = self.diff(model(), after)[1]
        first_in_layer = next(n for n in after.nodes if n.layer == 2 and n.kind == "kernel")
        self.assertEqual(
            [change["nodes"] for change in report["changes"]],
            [[{"before": None, "after": first_in_layer.id, "effect_ns": 1000}]],
        )
        self.assertEqual(report["edges"], {"added": 2, "removed": 1})

    def test_a_kernels_launch_shape_code_and_identity_are_compared(self):
        before = model(with_gemm(code_hash="aa"))
        shapes = "gemm: grid 1 · block 128 became grid 6 · block 128"
        for build, text, detail in (
            (with_gemm(grid=(6, 1, 1)), "another launch shape for 4 Matmul", shapes),
            (with_gemm(code_hash="bb"), "other code for 4 Matmul", "gemm: aa became bb"),
            (with_gemm("gemv"), "another kernel for 4 Matmul", "gemm became gemv"),
        ):
            self.assertEqual(self.changes(before, model(build), "detail"), [(text, detail)])

    def test_a_kernel_that_was_split_became_the_longest_of_its_parts(self):
        times = {"whole": 9000, "prepare": 500, "main": 4000, "reduce": 700, "short": 400}

        def split_into(*names):
            durations = {}

            def build(layer):
                around = block(layer)
                parts = {layer.kernel(name, op="Attention"): times[name] for name in names}
                durations.update(parts)
                return [*around, *parts]

            return model(build, time=lambda node, _: durations.get(node, 1000))

        one, three = split_into("whole"), split_into("prepare", "main", "reduce")
        self.assertIn(
            ("another kernel for 4 Attention", "whole became main"),
            self.changes(one, three, "detail"),
        )
        self.assertIn(
            ("another kernel for 4 Attention", "main became whole"),
            self.changes(three, one, "detail"),
        )
        changes = self.changes(split_into("short"), split_into("prepare", "main"), "detail")
        self.assertIn(("another kernel for 4 Attention", "short became prepare"), changes)

    def test_a_modules_hash_counts_only_where_the_kernels_own_is_missing(self):
        def program(**hashes):
            return model(with_gemm(**hashes))

        own = [program(code_hash="aa", ptx_hash=ptx) for ptx in ("01", "02")]
        self.assertEqual(self.changes(*own), [])
        modules = [program(ptx_hash=ptx) for ptx in ("01", "02")]
        self.assertEqual(self.changes(*modules), [("other code for 4 Matmul",)])

    def test_work_that_changes_its_scope_has_moved(self):
        after = model(
            edited(lambda s: [s.kernel("norm", op="Norm"), s.scope("mlp").kernel("gemm")], [1])
        )
        self.assertEqual(
            self.changes(model(), after, "kind", "scope")[0][1:], ("moved", "capture/layer 1/mlp")
        )

    def test_bytes_allocated_and_copied_are_counted_for_a_step(self):
        def program(size):
            return model(lambda s: [s.transfer("alloc", size), s.copy("HtoD", 2 * size)])

        status, report = self.diff(program(10), program(1000))
        self.assertEqual((status, {item["kind"] for item in report["changes"]}), (1, {"transfer"}))
        self.assertEqual(
            report["bytes"],
            [
                {"name": "copied HtoD", "before": 80, "after": 8000},
                {"name": "allocated", "before": 40, "after": 4000},
            ],
        )
        self.assertIn("caching allocator", report["bytes_note"])

    def test_branches_that_were_serialised_show_as_edges(self):
        changes = self.changes(dag(["ab", "ac", "bd", "cd"]), dag(["ab", "bc", "cd"]), "detail")
        self.assertCountEqual(
            changes,
            [
                ("added 1 edge", "c after b"),
                ("removed 1 edge", "c after a"),
                ("removed 1 edge", "d after b"),
            ],
        )

    def test_an_edge_that_becomes_programmatic_has_changed(self):
        self.assertEqual(
            self.changes(dag(["ab"]), dag(["ab"], programmatic=["ab"]), "detail"),
            [("changed 1 edge", "b after a: now programmatic")],
        )

    def test_programs_with_other_names_are_compared_by_op(self):
        def port(layer):
            work = [layer.kernel("rms", op="Norm"), layer.kernel("qmm", op="Matmul")]
            return work + [cast(layer, "f16", "f32") for _ in range(3 * (layer.layer == 2))]

        report = self.diff(model(), model(port, name="block_{}"))[1]
        self.assertEqual(report["aligned_by"], "op")
        self.assertEqual(
            [(change["text"], change["scope"]) for change in report["changes"]],
            [
                ("added 3 AsType", "capture/block_2"),
                ("another kernel for 4 Matmul", "capture/block_*"),
                ("another kernel for 4 Norm", "capture/block_*"),
            ],
        )
        self.assertEqual(report["casts"], [{"name": "f16 → f32", "before": 0, "after": 3}])
        self.assertEqual(self.changes(model(), model(name="block_{}")), [])

    def test_eager_and_replayed_steps_align_but_are_never_compared_in_silence(self):
        eager = model(block, 0, 8)
        self.assertEqual(
            self.changes(model(), eager), [("the step is replayed in A, but eager in B",)]
        )
        text = self.text(1, "diff", self.write(model()), self.write(eager))
        self.assertIn("warning: these times set eager work against replayed work", text)

    def test_added_less_removed_is_the_difference_in_op_counts_for_random_programs(self):
        def program(seed):
            rng, counts = random.Random(seed), Counter()

            def build(layer):
                ops = rng.choices(["Norm", "Matmul", "Rope"], k=rng.randint(1, 6))
                counts.update(ops)
                return [layer.kernel(f"{op}{rng.randint(0, 1)}", op=op) for op in ops]

            return model(build, steps=rng.randint(2, 9)), counts

        for seed in range(25):
            (before, expected), (after, found) = program(seed), program(seed + 100)
            self.assertEqual(self.changes(before, program(seed)[0]), [], seed)
            for change in self.diff(before, after)[1]["changes"]:
                if sign := {"added": 1, "removed": -1}.get(change["kind"]):
                    expected[change["op"]] += sign * change["count"]
            self.assertEqual(+expected, found, seed)


def gemm_takes(*durations_ns):
    """The durations take turns from step to step. A gemm is the second kernel of its layer."""

    def time(node, step):
        return durations_ns[step % len(durations_ns)] if node.row["op"] == "Matmul" else 1000

    return model(time=time, steps=12)


class Time(DiffCase):
    def test_time_is_reported_but_sets_the_status_only_over_the_limit(self):
        before, after = gemm_takes(1000), gemm_takes(1240)
        status, report = self.diff(before, after)
        self.assertEqual(
            (status, [(item["text"], item["effect_ns"]) for item in report["times"]]),
            (0, [("more time for 4 Matmul", 960)]),
        )
        self.assertAlmostEqual(report["summed_ns"]["slowdown_percent"], 12)
        self.assertEqual(self.diff(before, after, "--max-slowdown", 11)[0], 1)
        self.assertEqual(self.diff(before, after, "--max-slowdown", 13)[0], 0)
        self.assertEqual(self.diff(after, before, "--max-slowdown", 0)[0], 0)

    def test_a_difference_within_the_noise_is_none(self):
        before, after = gemm_takes(800, 1000, 1200), gemm_takes(1000, 1200, 1400)
        status, report = self.diff(before, after, "--max-slowdown", 1)
        noise_ns = round(2**0.5 * 3 * (1600 / 1.349) / 10**0.5)  # of 12 slices on each side
        self.assertEqual((status, report["times"], report["wall_ns"]["noise"]), (0, [], noise_ns))

    def test_one_stall_moves_the_mean_but_is_noise(self):
        after = gemm_takes(*[1000] * 11, 10**6)
        status, report = self.diff(gemm_takes(1000), after, "--max-slowdown", 0)
        self.assertEqual((status, report["times"], report["idle"]), (0, [], []))
        self.assertEqual(report["wall_ns"]["after"], (11 * 8000 + 4 * 1_001_000) / 12)
        self.assertEqual(report["median_wall_ns"]["after"], 8000)

    def test_stalls_that_roam_are_told_from_slower_work(self):
        roaming = model(time=lambda node, step: 9000 if node.layer == step % LAYERS else 1000)
        for after, told in ((roaming, True), (gemm_takes(5000), False)):
            text = self.text(0, "diff", self.write(model()), self.write(after))
            self.assertEqual("as on a shared GPU" in text, told)

    def test_lost_overlap_counts_against_the_limit(self):
        def program(offset_ns):
            trace = Builder()
            graph = trace.graph("g")
            timings = {graph.kernel("a"): (0, 1000), graph.kernel("b"): (offset_ns, 1000)}
            for _ in range(4):
                trace.replay(graph, timings)
            return trace

        status, report = self.diff(program(0), program(500), "--max-slowdown", 49)
        self.assertEqual((status, report["elapsed_ns"]["after"]), (1, 1500))

    def test_replays_timed_as_a_whole_or_in_a_sample_can_be_gated(self):
        def program(whole_ns):
            trace = Builder()
            graph = trace.graph("g")
            graph.kernel("k")
            for index in range(20):
                trace.replay(graph, whole_ns=None if index % 4 else whole_ns)
                trace.now_ns += whole_ns if index % 4 else 0
            return trace

        status, report = self.diff(program(1000), program(2000), "--max-slowdown", 50)
        self.assertEqual((status, report["changes"], report["summed_ns"]["after"]), (1, [], 2000))

    def test_a_limit_with_no_time_to_go_by_is_an_error(self):
        paths = self.write(Builder()), self.write(model())
        self.assert_refused("no measured GPU time", "diff", *paths, "--max-slowdown", 5)


class Output(DiffCase):
    def test_the_picture_has_the_changes_their_neighbours_and_the_edge_that_gave_way(self):
        paths = self.write(model()), self.write(model(edited(with_casts(2), [1])))
        statements = re.findall(r"( -> )?\w+ \[class=(\w+)", self.text(1, "diff", *paths, "--dot"))
        self.assertEqual(
            Counter(statements),
            {("", "added"): 2, ("", "same"): 2, (" -> ", "added"): 3, (" -> ", "removed"): 1},
        )

    def hostile_pair(self):
        after = model(edited(lambda s: [*block(s), s.scope(HOSTILE).kernel(HOSTILE)], [1]))
        return self.write(model()), self.write(after)

    def test_hostile_names_stay_text(self):
        self.assertNotIn("\x1b", self.text(1, "diff", *self.hostile_pair()))
        (change,) = self.report("diff", *self.hostile_pair())[1]["changes"]
        self.assertTrue(change["scope"].endswith(HOSTILE.replace("\udcff", "\ufffd")))

    @unittest.skipUnless(shutil.which("dot"), "needs Graphviz")
    def test_graphviz_reads_the_picture_without_a_warning(self):
        picture = self.text(1, "diff", *self.hostile_pair(), "--dot")
        drawn = subprocess.run(
            ["dot", "-Tsvg"], input=picture, capture_output=True, encoding="utf-8", check=True
        )
        self.assertEqual(drawn.stderr, "")

    def test_what_lies_outside_the_step_is_told_and_can_be_chosen(self):
        paths = self.write(two_graphs(600, 400)), self.write(two_graphs(600, 400, "c"))
        self.assertIn("only B has are not compared: 4 of 'graph 2'", self.text(0, "diff", *paths))
        self.assertEqual(self.report("diff", *paths)[1]["after"]["time_share"], 0.6)
        self.assertIn("b became c", self.text(1, "diff", *paths, "--graph", 2))
        self.assert_refused("selects 2 CUDA graphs", "diff", *paths, "--graph", "1,2")
        self.assert_refused("not both", "diff", *paths, "--graph", 2, "--step", "x")

    def test_each_traces_caveats_are_given(self):
        after = model()
        after.meta["complete"] = 0
        text = self.text(0, "diff", self.write(model()), self.write(after))
        self.assertIn("warning: B: the trace is incomplete", text)

    def test_bad_usage_is_refused(self):
        path = self.write(model())
        self.assert_refused("missing.sqlite", "diff", path, self.folder / "missing.sqlite")
        self.assert_refused("one format at a time", "diff", path, path, "--dot", "--json")
        self.assert_refused("max-slowdown", "diff", path, path, "--max-slowdown", "much")
        self.assert_refused("'nowhere'", "diff", path, path, "--step-b", "nowhere")
        self.assert_refused("will not overwrite", "diff", path, path, "-o", path)
