"""Which repeats --fold finds, and what it keeps apart."""

# ruff: noqa: RUF001 (the reports write a real multiplication sign)

import random
import re

from pictures import has_cycle
from samples import Case, arrows, decoder, shape
from synthetic import Builder, chain, edge


def plain_graph(names):
    """A chain of kernels under no scope, replayed once. Each takes its name's code, in ns."""
    trace = Builder()
    graph = trace.graph("graph")
    timings = {graph.kernel(name): ord(name) for name in names}
    chain(*timings)
    trace.replay(graph, timings)
    return trace


def unfold(item):
    inner = "".join(map(unfold, item["children"])) if "children" in item else item["name"]
    return inner * item.get("repeats", 1)


class Fold(Case):
    def folded(self):
        return self.tree("--fold")[1]["children"]

    def test_equal_layers_are_shown_once_with_their_count_and_spread(self):
        decoder(layers=4).write(self.db)
        _, layer = self.folded()
        keys = ("repeats", "inferred", "min_mean_ns", "mean_ns", "max_mean_ns", "total_ns")
        self.assertEqual([layer[key] for key in keys], [4, False, 1000, 1015, 1030, 40600])
        self.assertIn(
            "layer 0 … layer 3  ×4 in a row · 1.00 us to 1.03 us (layer 3)",
            self.output(self.db, "--tree", "--fold"),
        )

    def test_a_layer_that_differs_stands_apart(self):
        decoder(layers=8, casting=[3]).write(self.db)
        _, before, odd, after = self.folded()
        self.assertEqual([item.get("repeats") for item in (before, odd, after)], [3, None, 4])
        self.assertEqual(shape(odd)[1], ("mlp", ["up", "down", "cast"]))
        self.assertEqual((after["name"], after["same_as"]), ("layer 4", before["id"]))

    def test_it_stands_apart_also_where_depth_hides_the_difference(self):
        decoder(layers=5, casting=[2]).write(self.db)
        graph = self.tree("--fold", "--depth", "1")[1]
        self.assertEqual(shape(graph), ["embed", "layer 0", "layer 2", "layer 3"])

    def test_launch_shapes_sizes_edges_and_names_keep_layers_apart(self):
        def count_after_folding(name="mlp", grid=(1, 1, 1), size=8, joined=True):
            trace = Builder()
            graph = trace.graph("g")
            usual = ("mlp", (1, 1, 1), 8, True)
            for index, facts in enumerate([usual, (name, grid, size, joined)]):
                brick = graph.scope(f"layer {index}").scope(facts[0])
                work = brick.kernel("k", grid=facts[1]), brick.copy("DtoD", facts[2])
                if facts[3]:
                    edge(*work)
            trace.write(self.db)
            return len(self.folded())

        self.assertEqual(count_after_folding(), 1)
        for change in ({"name": "moe"}, {"grid": (1, 2, 1)}, {"size": 9}, {"joined": False}):
            self.assertEqual(count_after_folding(**change), 2, change)

    def test_alternating_layers_fold_in_pairs(self):
        decoder(layers=6, casting=[1, 3, 5]).write(self.db)
        _, pair = self.folded()
        self.assertEqual((pair["name"], pair["repeats"]), ("layer 0 … layer 5", 3))
        self.assertFalse(pair["inferred"])
        self.assertEqual([layer["name"] for layer in pair["children"]], ["layer 0", "layer 1"])

    def test_work_that_was_never_timed_does_not_lower_the_mean_of_the_rest(self):
        trace = Builder()
        for index, duration_ns in enumerate((100, 100, None)):
            layer = trace.eager.scope(f"layer {index}")
            with trace.running(layer):
                trace.execute(layer.kernel("k"), duration_ns)
        trace.write(self.db)
        self.assertEqual(
            [item["mean_ns"] for item in self.tree("--fold")[0]["children"]], [100, None]
        )

    def test_host_time_is_the_mean_of_all_instances(self):
        trace = Builder()
        for index, duration_ns in enumerate((100, 500)):
            layer = trace.eager.scope(f"layer {index}")
            with trace.running(layer):
                trace.host_call(layer.node("sync", "stream sync"), duration_ns)
        trace.write(self.db)
        for report in ("--tree", "--dot"):
            text = self.output(self.db, report, "--fold")
            self.assertEqual(re.findall(r"(\d+) ns on the host", text), ["300", "300"], report)

    def test_layers_that_only_enclose_the_selection_have_no_times(self):
        for casting in ([], [1, 3]):
            decoder(layers=4, casting=casting).write(self.db)
            arguments = ("--fold", "--scope", "mlp")
            (item,) = self.tree(*arguments)[1]["children"]
            self.assertEqual([key for key in item if key.endswith("_ns")], [])
            self.assertRegex(
                self.output(self.db, "--tree", *arguments), r"\n +layer 0 … layer 3  ×\d\n"
            )

    def test_a_sequence_that_no_range_names_is_written_out(self):
        names = "e" + "nqanf" * 12 + "h"
        plain_graph(names).write(self.db)
        self.assertEqual([item["name"] for item in self.folded()], list(names))

    def test_equal_work_in_a_row_is_shown_once(self):
        plain_graph("e" + "q" * 12 + "h").write(self.db)
        _, repeat, _ = self.folded()
        self.assertEqual((repeat["name"], repeat["repeats"], repeat["inferred"]), ("q", 12, True))

    def test_a_short_repeat_is_written_out(self):
        plain_graph("aqqqb").write(self.db)
        self.assertEqual([item["name"] for item in self.folded()], list("aqqqb"))

    def test_edges_enter_the_first_period_and_leave_the_last(self):
        trace = Builder()
        graph = trace.graph("g")
        kernels = [graph.kernel("e")]
        for index in range(5):
            kernels += [graph.scope(f"{name} {index}").kernel(name) for name in "abc"]
        chain(*kernels, graph.kernel("h"))
        trace.write(self.db)
        self.assertEqual(
            arrows(self.output(self.db, "--dot", "--fold", "--graph", "1")),
            sorted((src, dst, "depends") for src, dst in zip("eabc", "abch")),
        )

    def test_parallel_branches_are_not_said_to_run_in_a_row(self):
        trace = Builder()
        graph = trace.graph("g")
        router = graph.kernel("router")
        for index in range(4):
            edge(router, graph.scope(f"expert {index}").kernel("gemm"))
        trace.write(self.db)
        self.assertIn("expert 0 … expert 3  ×4\n", self.output(self.db, "--tree", "--fold"))

    def test_equal_kernels_in_parallel_chains_are_not_one_row(self):
        def lines(order):
            """Four chains of five kernels, made in the order of their (chain, place)."""
            trace = Builder()
            graph = trace.graph("g")
            kernels = {key: graph.kernel("k") for key in order}
            for index in range(4):
                chain(*(kernels[index, place] for place in range(5)))
            trace.write(self.db)
            return re.findall(r"×\d+[^,]*", self.output(self.db, "--tree", "--fold"))

        by_chain = [(index, place) for index in range(4) for place in range(5)]
        self.assertEqual(lines(by_chain), ["×5 in a row"] * 4)
        self.assertEqual(lines(sorted(by_chain, key=lambda key: key[1])), ["×4"] * 5)

    def test_a_fork_of_equal_kernels_keeps_its_shape(self):
        trace = Builder()
        graph = trace.graph("g")
        top, left, right, bottom = (graph.kernel("k") for _ in range(4))
        chain(top, left, bottom)
        chain(top, right, bottom)
        trace.write(self.db)
        self.assertEqual(len(arrows(self.output(self.db, "--dot", "--fold"))), 4)

    def test_equal_work_with_other_work_between_is_not_one_box(self):
        trace = Builder()
        graph = trace.graph("g")
        scopes = {name: graph.scope(name) for name in "ab"}
        chain(*(scopes[name].kernel(name) for name in "ab" * 6))
        trace.write(self.db)
        self.assertEqual(len(arrows(self.output(self.db, "--dot", "--fold"))), 11)

    def test_no_random_acyclic_graph_is_drawn_with_a_cycle(self):
        folded_count = 0
        for seed in range(60):
            source = random.Random(seed)
            trace = Builder()
            graph = trace.graph("g")
            places = [graph, *(graph.scope(f"part {index}") for index in range(seed % 4))]
            kernels = [source.choice(places).kernel(source.choice("aaab")) for _ in range(30)]
            if seed % 3 == 0:
                source.shuffle(kernels)
            for index, kernel in enumerate(kernels[1:], 1):
                edge(kernels[max(index - source.choice([1, 1, 1, 2, 9]), 0)], kernel)
            trace.write(self.db)
            dot = self.output(self.db, "--dot", "--fold")
            self.assertFalse(has_cycle(dot), seed)
            folded_count += "×" in dot
        self.assertGreater(folded_count, 10)

    def test_random_nested_repeats_unfold_to_the_same_work_and_time(self):
        def sequence(source, depth):
            if depth == 0:
                return source.choice("abcd")
            parts = [sequence(source, depth - 1) for _ in range(source.randint(1, 3))]
            return "".join(part * source.randint(1, 4) for part in parts)

        for seed in range(30):
            names = sequence(random.Random(seed), 3)
            plain_graph(names).write(self.db)
            items = self.folded()
            self.assertEqual("".join(map(unfold, items)), names, seed)
            self.assertEqual(sum(item["total_ns"] for item in items), sum(map(ord, names)), seed)
