"""graphexport diff, on synthetic runs that differ in ways which are easy to misread."""

import itertools
import random

from case import cast
from runs import DiffCase, block, edited, model
from synthetic import Builder, chain

OPS = ("Norm", "Matmul", "Attention", "Matmul", "Elementwise")


def plain_layers(count=8):
    """(name, op, duration) of the kernels of equal layers."""
    return [(op.lower(), op, 1000) for _ in range(count) for op in OPS]


def replayer(kernels, graph_size=1000, steps=8):
    """No scopes: a step replays the kernels, in graphs of `graph_size`, and waits for them."""
    trace, graphs = Builder(), {}
    for first in range(0, len(kernels), graph_size):
        graph = trace.graph(f"part {first}")
        part = kernels[first : first + graph_size]
        graphs[graph] = {graph.kernel(name, op=op): ns for name, op, ns in part}
        chain(*graphs[graph])
    sync = trace.eager.node("sync", "stream sync")
    for _ in range(steps):
        for graph, timings in graphs.items():
            trace.replay(graph, timings)
        trace.host_call(sync, 10)
    return trace


def server(counts, slow_size=None):
    """A graph for each batch size, replayed `counts[size]` times in a random order. A kernel takes
    100 ns for each sequence, and twice that at `slow_size`."""
    trace, graphs = Builder(), {}
    step = trace.eager.scope("step")
    for size in counts:
        graph = trace.graph(f"graph {len(graphs) + 1}")
        ns = 100 * size * (2 if size == slow_size else 1)
        timings = {
            graph.kernel(name, op=op, grid=(size, 1, 1)): ns for name, op, _ in plain_layers(2)
        }
        graphs[size] = graph, timings
    sizes = [size for size, count in counts.items() for _ in range(count)]
    random.Random(len(sizes)).shuffle(sizes)
    for size in sizes:
        with trace.running(step):
            trace.replay(*graphs[size], under=step)
    return trace


def eager_loop(turn, steps=48):
    """`turn(trace, step, index)` is the body of a range. `trace.node_of` makes a node only once."""
    trace, nodes = Builder(), {}
    step = trace.eager.scope("step")

    def node_of(make, *arguments, **columns):
        key = (make, arguments, tuple(columns.items()))
        if key not in nodes:
            nodes[key] = make(*arguments, **columns)
        return nodes[key]

    trace.node_of = node_of
    for index in range(steps):
        with trace.running(step):
            for name, op, ns in plain_layers(1):
                trace.execute(node_of(step.kernel, name, op=op), ns)
            turn(trace, step, index)
    return trace


class TrafficMix(DiffCase):
    def walls(self, report):
        return sorted(
            (kind["wall_ns"]["before"], kind["wall_ns"]["after"]) for kind in report["kinds"]
        )

    def test_each_batch_size_is_compared_with_itself_whatever_its_share_or_graph(self):
        runs = server({1: 900, 8: 20, 64: 5}), server({64: 90, 8: 9, 1: 30})
        status, report = self.diff(*runs, "--max-slowdown", 0)
        self.assertEqual((status, report["times"]), (0, []))
        self.assertEqual(self.walls(report), [(1000, 1000), (8000, 8000), (64000, 64000)])

    def test_two_batch_sizes_that_only_one_run_has_are_not_taken_for_one(self):
        status, report = self.diff(server({1: 20, 8: 20}), server({1: 20, 64: 20}))
        self.assertEqual((status, self.walls(report)), (0, [(1000, 1000)]))
        for side in ("before", "after"):
            self.assertEqual(len(report[side]["unpaired_kinds"]), 1)

    def test_a_slowdown_of_a_minor_kind_fails_the_limit(self):
        runs = server({1: 10, 64: 50}), server({1: 10, 64: 50}, slow_size=1)
        status, report = self.diff(*runs, "--max-slowdown", 5)
        self.assertEqual(
            (status, [kind["too_slow"] for kind in report["kinds"]]), (1, [False, True])
        )
        self.assertEqual(self.diff(*runs, "--max-slowdown", 5, "--kind", 1)[0], 0)
        self.assertEqual(self.diff(*runs, "--kind", 2)[1]["wall_ns"]["slowdown_percent"], 100)

    def test_a_kind_that_b_lacks_cannot_be_asked_for(self):
        paths = self.write(server({1: 20, 8: 20})), self.write(server({1: 20}))
        self.assert_refused("has no steps like those", "diff", *paths, "--kind", 1)


class Renumbering(DiffCase):
    def test_one_more_generated_kernel_does_not_change_all_later_ones(self):
        for pattern in ("triton_poi_fused_{}_{}", "loop_{}_fusion_{}", "input_{}_fusion.{}"):

            def compiled(ops, pattern=pattern):
                return replayer([(pattern.format(op, i), op, 1000) for i, op in enumerate(ops)])

            after = [*OPS, "AsType", *OPS, *OPS]
            self.assertEqual(
                self.changes(compiled(OPS * 3), compiled(after)), [("added 1 AsType",)]
            )

    def test_the_number_in_a_librarys_kernel_is_its_tile(self):
        runs = (replayer([("norm", "Norm", 1), (f"gemm_{n}", "Matmul", 1)]) for n in (64, 128))
        self.assertEqual(
            self.changes(*runs, "detail"),
            [("another kernel for 1 Matmul", "gemm_64 became gemm_128")],
        )


class EqualWork(DiffCase):
    def test_of_equal_copies_the_one_with_the_new_time_is_the_added_one(self):
        def program(durations):
            copies = [("copy", "Copy", ns) for ns in durations]
            return replayer([*plain_layers(1), *copies, *plain_layers(1)])

        for durations in set(itertools.permutations((2000, 2000, 180_000))):
            report = self.diff(program((2000, 2000)), program(durations))[1]
            found = [(change["text"], change["effect_ns"]) for change in report["changes"]]
            self.assertEqual((found, report["times"]), ([("added 1 Copy", 180_000)], []), durations)

    def test_one_more_run_of_a_shared_node_gets_the_time_that_it_added(self):
        def program(*durations):
            def turn(trace, step, _):
                for ns in durations:
                    trace.execute(trace.node_of(step.kernel, "copy", op="Copy"), ns)

            return eager_loop(turn)

        runs = program(2000, 2000), program(2000, 180_000, 2000)
        self.assertEqual(self.changes(*runs, "effect_ns"), [("added 1 Copy", 180_000)])
        self.assertEqual(self.changes(*runs[::-1], "effect_ns"), [("removed 1 Copy", -180_000)])
        self.assertEqual(self.diff(*runs)[1]["times"], [])

    def test_work_added_to_equal_layers_is_all_that_changes_wherever_the_graphs_are_cut(self):
        for seed in range(20):
            rng, kernels = random.Random(seed), plain_layers(12)
            count, size = rng.randint(1, 6), rng.choice((13, 25, 1000))
            for _ in range(count):
                kernels.insert(rng.randint(1, len(kernels) - 1), ("cast", "AsType", 700))
            runs = replayer(plain_layers(12), size), replayer(kernels, size)
            changes = self.diff(*runs)[1]["changes"]  # a line for each inferred layer, at most
            self.assertEqual({(c["kind"], c["op"]) for c in changes}, {("added", "AsType")}, seed)
            self.assertEqual(sum(change["effect_ns"] for change in changes), 700 * count, seed)

    def test_more_changes_than_one_search_aligns_are_all_found(self):
        before = plain_layers(700)
        after = [
            kernel
            for each in before
            for kernel in [each, *[("cast", "AsType", 1)] * (each[1] == "Norm")]
        ]
        runs = (replayer(kernels, len(kernels), steps=3) for kernels in (before, after))
        self.assertEqual(self.changes(*runs), [("added 700 AsType",)])


class Drift(DiffCase):
    def test_a_graph_that_is_rebuilt_as_the_cache_grows_is_one_graph(self):
        def program(version_count, extra=()):
            trace = Builder()
            step = trace.eager.scope("step")
            for version in range(version_count):
                graph = trace.graph(f"graph {version + 1}")
                timings = {
                    graph.kernel(name, op=op, grid=(1 + version * (op == "Attention"), 1, 1)): ns
                    for name, op, ns in [*plain_layers(2), *extra]
                }
                chain(*timings)
                for _ in range(10):
                    with trace.running(step):
                        trace.replay(graph, timings, under=step)
            return trace

        for counts in ((1, 3), (2, 7), (5, 1)):
            self.assertEqual(self.changes(*map(program, counts)), [], counts)
        self.assertEqual(
            self.changes(program(2), program(7, [("cast", "AsType", 30)]), "effect_ns"),
            [("added 1 AsType", 30)],
        )

    def test_ranges_whose_names_hold_sizes_are_one_range(self):
        def program(first_size, count, extra=()):
            trace = Builder()
            graph = trace.graph("decode")
            timings = {graph.kernel(name, op=op): ns for name, op, ns in plain_layers(2)}
            for size in range(first_size, first_size + count):
                scope = trace.eager.scope(f"execute_context_1({size})_generation_32(32)")
                with trace.running(scope):
                    trace.replay(graph, timings, under=scope)
                    for name, op, ns in [("sample", "Random", 50), *extra]:
                        trace.execute(scope.kernel(name, op=op), ns)
            return trace

        self.assertEqual(self.changes(program(100, 30), program(700, 50)), [])
        self.assertEqual(
            self.changes(program(100, 30), program(700, 50, [("cast", "AsType", 30)])),
            [("added 1 AsType",)],
        )

    def test_routed_experts_differ_only_if_clearly_more_run(self):
        def program(seed, most):
            rng = random.Random(seed)

            def turn(trace, step, _):
                for _ in range(rng.randint(most - 4, most)):
                    grid = (rng.randint(1, 6), 1, 1)
                    trace.execute(trace.node_of(step.kernel, "expert", op="Expert", grid=grid), 100)

            return eager_loop(turn, 96)

        for seed in range(8):
            self.assertEqual(self.changes(program(seed, 8), program(seed + 50, 8)), [], seed)
        (change,) = self.diff(program(0, 8), program(1, 14))[1]["changes"]
        self.assertEqual((change["kind"], change["op"]), ("added", "Expert"))
        self.assertAlmostEqual(change["count"], 6, delta=1)

    def test_an_eager_kernel_whose_shape_varies_has_no_shape_to_compare(self):
        def program(first_grid):
            def turn(trace, step, _):
                trace.execute(trace.node_of(step.kernel, "k", grid=(first_grid, 1, 1), varies=1), 9)

            return eager_loop(turn)

        self.assertEqual(self.changes(program(2), program(128)), [])

    def test_one_odd_step_is_no_change_however_much_it_runs(self):
        def checkpoint(trace, step, index):
            for _ in range(200 * (index == 30)):
                trace.execute(trace.node_of(step.copy, "DtoH", 64), 10)

        self.assertEqual(self.changes(eager_loop(lambda *_: None), eager_loop(checkpoint)), [])


class Idle(DiffCase):
    def program(self, load_ns, gemm_ns=1000):
        def turn(trace, step, _):
            with trace.running(trace.node_of(step.scope, "tokenize")):
                trace.now_ns += load_ns
            trace.execute(trace.node_of(step.kernel, "last"), gemm_ns, launched_ns=trace.now_ns)

        return eager_loop(turn)

    def test_host_time_is_listed_with_its_scope_and_fails_the_limit(self):
        status, report = self.diff(
            self.program(100_000), self.program(700_000), "--max-slowdown", 5
        )
        self.assertEqual((status, report["changes"], report["times"]), (1, [], []))
        self.assertEqual(
            (report["wall_ns"]["before"], report["wall_ns"]["after"]), (106_000, 706_000)
        )
        (idle,) = report["idle"]
        self.assertEqual((idle["cause"], idle["scope"]), ("host", "step/tokenize"))
        self.assertAlmostEqual(idle["effect_ns"], 600_000, delta=1)

    def test_slower_work_in_a_faster_step_passes(self):
        runs = self.program(100_000), self.program(50_000, gemm_ns=9000)
        status, report = self.diff(*runs, "--max-slowdown", 0)
        self.assertEqual((status, report["times"][0]["effect_ns"]), (0, 8000))
        text = self.text(0, "diff", *map(self.write, runs))
        self.assertLess(text.index("less idle time"), text.index("more time for"))


class LargeSteps(DiffCase):
    def test_steps_that_are_too_large_to_read_twice_still_have_a_noise(self):
        def program(slow_ns):
            trace = Builder()
            graph = trace.graph("g")
            slow, shaky = graph.kernel("slow"), graph.kernel("shaky")
            timings = {graph.kernel("k"): 1 for _ in range(34_000)}
            for shaky_ns in (10_000, 20_000, 30_000 + slow_ns // 100):
                trace.replay(graph, {**timings, slow: slow_ns, shaky: shaky_ns})
            return trace

        status, report = self.diff(program(1000), program(901_000), "--max-slowdown", 5)
        found = [(change["detail"], change["effect_ns"]) for change in report["times"]]
        self.assertEqual((status, found), (1, [("slow", 900_000)]))


class Widening(DiffCase):
    def widening(self, build, layers):
        return self.diff(model(), model(edited(build, layers)))[1]["widening"]

    def test_it_is_the_first_cast_and_not_the_costliest(self):
        def build(layer):
            return [
                *(cast(layer, "bfloat16", "float32") for _ in range(layer.layer)),
                *block(layer),
            ]

        found = self.widening(build, (1, 2, 3))
        self.assertEqual((found["dtype"], found["scope"]), ("float32", "capture/layer 1"))

    def test_a_cast_back_points_to_the_new_kernel_that_made_the_type(self):
        def build(layer):
            scale = (
                [layer.kernel("scale", op="Elementwise", promotes=1)] if layer.layer == 1 else []
            )
            back = [cast(layer, "float32", "bfloat16")] if layer.layer == 3 else []
            return [*scale, *block(layer), *back]

        found = self.widening(build, (1, 3))
        self.assertEqual((found["dtype"], found["name"], found["layer"]), ("float32", "scale", 1))

    def test_a_type_that_only_unchanged_work_makes_is_not_new(self):
        def build(layer):
            narrow, widen = cast(layer, "float32", "bfloat16"), cast(layer, "bfloat16", "float32")
            return [narrow, *block(layer), widen]

        self.assertIsNone(self.widening(build, (1, 2, 3)))

    def test_without_scopes_the_work_before_it_tells_the_place(self):
        kernels = [("norm", "Norm", 1), ("a", "Matmul", 1), ("norm", "Norm", 1), ("b", "Matmul", 1)]
        after = [*kernels[:3], ("cast", "AsType", 1), kernels[3]]
        text = self.text(1, "diff", self.write(replayer(kernels)), self.write(replayer(after)))
        self.assertIn("the wider type first appears at cast, after Norm 2 of the step's 2.", text)


class Options(DiffCase):
    def test_equal_runs_give_only_the_wall_time_the_steps_and_the_verdict(self):
        lines = self.text(0, "diff", self.write(model()), self.write(model())).splitlines()
        self.assertEqual([line.split()[0] for line in lines if line], ["Wall", "A", "B", "Same"])

    def test_scope_keeps_the_changes_in_it_even_if_only_one_run_has_it(self):
        after = model(edited(lambda s: [*block(s), s.scope(f"new{s.layer}").kernel("k")], (1, 2)))
        for scope, found in (("layer 0", []), ("layer 1", ["new1"]), ("new2", ["new2"])):
            status, report = self.diff(model(), after, "--scope", scope)
            scopes = [change["scope"].rsplit("/")[-1] for change in report["changes"]]
            self.assertEqual((status, scopes), (len(found), found))
        paths = self.write(model()), self.write(after)
        self.assert_refused("'absent'", "diff", *paths, "--scope", "absent")

    def test_a_graph_that_was_never_replayed_can_be_asked_for(self):
        runs = [replayer(plain_layers(count), steps=0) for count in (1, 2)]
        status, report = self.diff(*runs, "--graph", 1)
        self.assertEqual((status, report["wall_ns"]["before"]), (1, None))
        self.assertEqual(report["operations_by_op"]["Matmul"], {"before": 2, "after": 4})
