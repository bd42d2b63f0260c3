"""graphexport critical-path."""

import json
import random
import re
import unittest

from product import fixture, graphexport
from reports import Case, column
from synthetic import Builder, chain, edge


def names(report):
    return [operation["name"] for operation in report["path"]]


def slacks(report):
    return column(report["path"] + report["off_path"], "slack_ns")


def chains_from(name, successors):
    yield [name]
    for successor in successors[name]:
        for rest in chains_from(successor, successors):
            yield [name, *rest]


def schedule(durations, successors, generator):
    """Start times that keep the dependencies, with random gaps. Keys are in topological order."""
    starts = dict.fromkeys(durations, 0)
    for name, duration_ns in durations.items():
        starts[name] += generator.randrange(20)
        for successor in successors[name]:
            starts[successor] = max(starts[successor], starts[name] + duration_ns)
    return starts


class BruteForce(Case):
    """Every chain of a small random graph is listed and summed."""

    def assert_like_brute_force(self, durations, successors):
        chains = [found for name in durations for found in chains_from(name, successors)]
        lengths = [sum(durations[name] for name in found) for found in chains]
        expected = {
            name: max(lengths) - max(ns for ns, found in zip(lengths, chains) if name in found)
            for name in durations
        }
        report = self.json("critical-path")
        self.assertEqual(report["length_ns"], max(lengths))
        self.assertEqual(lengths[chains.index(names(report))], max(lengths))
        self.assertEqual(slacks(report), expected)
        self.assertEqual(report["summed_ns"], sum(durations.values()))

    def random_body(self, generator, graph, owner, kernels, successors):
        """Adds kernels, empty nodes and child graphs; returns the kernels at any depth."""
        members, ancestors = [], []
        for _ in range(generator.randint(1, 3 if owner else 7)):
            draw = generator.random()
            if draw < 0.2 and (owner is None or owner.owner is None):
                node = graph.node("child_graph", "child graph", owner=owner)
                inside = self.random_body(generator, graph, node, kernels, successors)
            elif draw < 0.35:
                node, inside = graph.node("empty", "empty", owner=owner), []
            else:
                inside = [f"k{len(kernels)}"]
                node = kernels[inside[0]] = graph.kernel(inside[0], owner=owner)
                successors[inside[0]] = set()
            before = set()
            for (earlier, its_kernels), its_ancestors in zip(members, ancestors):
                if generator.random() < 0.4:
                    edge(earlier, node)
                    before |= {*its_kernels, *its_ancestors}
            for name in before:
                successors[name].update(inside)
            members.append((node, inside))
            ancestors.append(before)
        return [name for _, inside in members for name in inside]

    def test_cuda_graphs_with_children_and_empty_nodes(self):
        for seed in range(60):
            generator, self.trace = random.Random(seed), Builder()
            graph = self.trace.graph("g")
            kernels, successors = {"k0": graph.kernel("k0")}, {"k0": set()}
            self.random_body(generator, graph, None, kernels, successors)
            durations = {name: generator.randint(1, 100) for name in kernels}
            starts = schedule(durations, successors, generator)
            self.trace.replay(graph, {kernels[k]: (starts[k], durations[k]) for k in kernels})
            with self.subTest(seed=seed):
                self.assert_like_brute_force(durations, successors)

    def test_eager_work_on_three_streams_with_waits(self):
        for seed in range(60):
            generator, self.trace = random.Random(seed), Builder()
            streams = {f"k{i}": generator.randrange(3) for i in range(generator.randint(1, 11))}
            order = list(streams)
            pairs = [(a, b) for i, a in enumerate(order) for b in order[i + 1 :]]
            waits = [
                (a, b) for a, b in pairs if streams[a] != streams[b] and generator.random() < 0.2
            ]
            successors = {name: set() for name in order}
            for a, b in waits + [(a, b) for a, b in pairs if streams[a] == streams[b]]:
                successors[a].add(b)
            durations = {name: generator.randint(1, 100) for name in order}
            starts = schedule(durations, successors, generator)
            ids = {
                k: self.trace.execute(
                    self.trace.eager.kernel(k), durations[k], starts[k], streams[k]
                )
                for k in order
            }
            for a, b in waits:
                self.trace.wait(ids[a], ids[b])
            with self.subTest(seed=seed):
                self.assert_like_brute_force(durations, successors)


class CriticalPath(Case):
    def diamond(self):
        """10, then 70 beside 30, then 10 ns, with gaps of 2 and 3 ns; each in nested scopes."""
        graph = self.trace.graph("g")
        top, left, right, bottom = (
            graph.scope(f"around {name}").scope("inner").kernel(name)
            for name in ("top", "left", "right", "bottom")
        )
        chain(top, left, bottom)
        chain(top, right, bottom)
        timings = {top: (0, 10), left: (12, 70), right: (11, 30, 8), bottom: (85, 10)}
        return graph, timings

    def test_it_takes_the_slower_branch_and_scopes_add_nothing(self):
        self.trace.replay(*self.diamond())
        report = self.json("critical-path")
        self.assertEqual(names(report), ["top", "left", "bottom"])
        self.assertEqual([operation["gap_ns"] for operation in report["path"]], [None, 2, 3])
        self.assertEqual(slacks(report), {"top": 0, "left": 0, "bottom": 0, "right": 40})
        figures = [report[key] for key in ("length_ns", "gaps_ns", "elapsed_ns", "summed_ns")]
        self.assertEqual((figures, report["timing"]), ([90, 5, 95, 120], "replayed"))
        self.assertRegex(self.text("critical-path"), r"Critical path +90 ns(.|\n)* 40 ns +right")

    def test_dot_highlights_the_path_and_gives_the_rest_their_slack(self):
        graph, timings = self.diamond()
        self.trace.replay(graph, timings)
        top, left, right, bottom = (f"n{node.id}" for node in timings)
        source = self.text("critical-path", "--dot")
        heavy = re.findall(r"^ *(n\d+(?: -> n\d+)?) \[.*penwidth=3", source, re.MULTILINE)
        self.assertCountEqual(heavy, [top, left, bottom, f"{top} -> {left}", f"{left} -> {bottom}"])
        self.assertRegex(source, rf"{right} \[.*slack 40 ns")

    def test_a_loop_has_every_turn_and_a_branch_only_if_taken(self):
        graph = self.trace.graph("g")
        loop = graph.node("conditional", "while")
        slow, fast = (graph.kernel(name, owner=loop, body=0) for name in ("a", "b"))
        choice = graph.node("conditional", "if", owner=loop, body=0)
        then = graph.kernel("then", owner=choice, body=0)
        graph.kernel("else", owner=choice, body=1)
        after = graph.kernel("after")
        edge(slow, choice)
        edge(fast, choice)
        edge(loop, after)
        first_turn = [(slow, (0, 50)), (fast, (0, 20))]
        second_turn = [(slow, (50, 10)), (fast, (50, 40)), (then, (90, 5))]
        self.trace.replay(graph, [*first_turn, *second_turn, (after, (95, 1))])
        report = self.json("critical-path")
        self.assertEqual((names(report), report["length_ns"]), (["a", "b", "then", "after"], 96))
        self.assertEqual([operation["slack_ns"] for operation in report["off_path"]], [30, 30])
        self.assertEqual(report["untimed_count"], 0)

    def test_a_loop_that_starts_a_loops_body_is_split_between_the_outer_turns(self):
        graph = self.trace.graph("g")
        outer = graph.node("conditional", "while")
        inner = graph.node("conditional", "while", owner=outer, body=0)
        work, last = graph.kernel("w", owner=inner, body=0), graph.kernel("z", owner=outer, body=0)
        edge(inner, last)
        self.trace.replay(graph, [(node, 10) for node in (work, work, last, work, last)])
        report = self.json("critical-path")
        self.assertEqual((names(report), report["length_ns"]), (list("wwzwz"), 50))

    def test_a_programmatic_launch_overlaps_and_never_makes_the_path_longer_than_the_replay(self):
        graph = self.trace.graph("g")
        producer, consumer = graph.kernel("producer"), graph.kernel("consumer")
        edge(producer, consumer, programmatic=1)
        self.trace.replay(graph, {producer: (0, 100), consumer: (60, 100)})
        report = self.json("critical-path")
        self.assertEqual((report["length_ns"], report["path"][1]["gap_ns"]), (160, -40))

    def test_a_replay_is_expanded_inside_an_eager_step(self):
        trace = self.trace
        graph, timings = self.diamond()
        step = trace.eager.scope("step")
        upload, other, download = (step.kernel(name) for name in ("upload", "other", "download"))
        for _ in range(2):
            with trace.running(step):
                trace.execute(other, 25, stream=3)
                trace.execute(upload, 5)
                launch = trace.replay(graph, timings, under=step)
                trace.wait(None, trace.execute(download, 7, stream=4), src_launch=launch)
        report = self.json("critical-path")
        self.assertEqual(names(report), ["upload", "top", "left", "bottom", "download"])
        self.assertEqual((report["length_ns"], slacks(report)["other"]), (102, 77))
        self.assertEqual(report["timing"], "eager and replayed")
        self.assertEqual(self.text("critical-path", "--dot").count("digraph"), 2)

    def test_the_step_is_a_typical_one_not_the_first_nor_an_outlier(self):
        step = self.trace.eager.scope("step")
        kernel = step.kernel("k")
        for duration_ns in (90_000, 90_000, 100, 102, 99, 101, 5000):
            self.repeat(step, 1, (kernel, duration_ns))
        report = self.json("critical-path")
        self.assertEqual((report["length_ns"], report["median_of"]), (101, 5))

    def test_in_a_sampled_trace_it_takes_a_measured_replay(self):
        graph, timings = self.diamond()
        step = self.trace.eager.scope("step")
        for index in range(900):
            with self.trace.running(step):
                self.trace.replay(graph, timings if index % 400 == 0 else (), under=step)
        for options in ([], ["--graph", "1"]):
            report = self.json("critical-path", *options)
            self.assertEqual((report["length_ns"], report["median_of"]), (90, 3))

    def test_what_was_not_measured_is_said(self):
        graph = self.trace.graph("g")
        first, last = graph.kernel("first"), graph.kernel("last")
        chain(first, graph.node("host", "host function"), last)
        self.trace.replay(graph, {first: (0, 10), last: (500, 10)})
        report = self.json("critical-path")
        self.assertEqual(
            [report[k] for k in ("length_ns", "gaps_ns", "untimed_count")], [20, 490, 1]
        )
        self.assertIn("no time is known for 1 more operation", self.text("critical-path"))

    def test_a_replay_timed_as_a_whole_is_one_operation(self):
        self.trace.replay(self.diamond()[0], whole_ns=95)
        report = self.json("critical-path")
        self.assertEqual((report["length_ns"], report["whole_count"]), (95, 1))
        self.assertIn("timed only as a whole", self.text("critical-path"))

    def test_replays_on_two_streams_follow_each_other_if_they_are_of_one_executable(self):
        graph, step = self.trace.graph("g"), self.trace.eager.scope("step")
        kernel = graph.kernel("k")
        with self.trace.running(step):
            for stream in (7, 8):
                self.trace.replay(graph, {kernel: 100}, step, stream=stream)
        for builds, length_ns in ((1, 200), (2, 100)):
            graph.row["build_count"] = builds
            self.assertEqual(self.json("critical-path", "--step", "step")["length_ns"], length_ns)

    def test_a_long_path_is_cut_unless_all_is_asked_for(self):
        graph = self.trace.graph("g")
        timings = {graph.kernel(f"k{index}"): 1 + index for index in range(30)}
        chain(*timings)
        self.trace.replay(graph, timings)
        longest = re.findall(r" k(\d+)", self.text("critical-path", "--top", "3"))
        self.assertEqual(longest, ["29", "28", "27"])
        self.assertEqual(len(re.findall(r" k\d+", self.text("critical-path", "--all"))), 30)

    def test_what_has_no_path_is_refused(self):
        self.assert_refused("no measured GPU work", "critical-path")
        graph, timings = self.diamond()
        self.assert_refused("never replayed", "critical-path", "--graph", "1")
        self.assert_refused("either", "critical-path", "--graph", "1", "--step", "x")
        top, *_, bottom = timings
        edge(bottom, top)
        self.trace.replay(graph, timings)
        self.assert_refused("cycle", "critical-path")


class OverlapAtBoundaries(Case):
    def test_an_early_start_counts_across_an_empty_node(self):
        graph = self.trace.graph("decode")
        first, second = graph.kernel("first"), graph.kernel("second")
        chain(first, graph.node("empty", "empty"), second)
        self.trace.replay(graph, {first: (0, 100), second: (30, 100)})
        self.assertEqual(self.json("critical-path")["length_ns"], 130)

    def test_an_early_start_counts_from_a_replay_to_eager_work(self):
        graph, step = self.trace.graph("decode"), self.trace.eager.scope("step")
        with self.trace.running(step):
            self.trace.replay(graph, {graph.kernel("first"): 100}, under=step)
            self.trace.execute(step.kernel("second"), 100, start_ns=self.trace.now_ns - 70)
        path = self.json("critical-path", "--step", "step")
        self.assertEqual((path["length_ns"], path["elapsed_ns"]), (130, 130))
        self.assertEqual(column(path["path"], "slack_ns"), {"first": 0, "second": 0})

    def test_a_kernel_that_waits_for_its_predecessor_counts_from_that_ones_end(self):
        graph = self.trace.graph("g")
        a, b, c = map(graph.kernel, "abc")
        chain(a, b, c, programmatic=1)
        self.trace.replay(graph, {a: (0, 100), b: (10, 120), c: (20, 150)})
        report = self.json("critical-path")
        self.assertEqual(column(report["path"], "busy_ns"), {"a": 100, "b": 30, "c": 40})
        self.assertEqual(column(report["path"], "duration_ns"), {"a": 100, "b": 120, "c": 150})
        self.assertEqual([report[key] for key in ("length_ns", "summed_ns", "busy_ns")], [170] * 3)


class Steps(Case):
    def train(self):
        """A step loads for 500 us, runs `forward` for 100 us, and a loss outside it for 300 us."""
        trace = self.trace
        loader, model = trace.eager.scope("DataLoader.next"), trace.eager.scope("model")
        forward, loss = model.kernel("forward"), trace.eager.kernel("loss")
        sync, update = trace.eager.node("sync", "stream sync"), trace.eager.kernel("update")
        for _ in range(9):
            with trace.running(loader):
                trace.now_ns += 500_000
            with trace.running(model):
                trace.execute(forward, 100_000, launched_ns=trace.now_ns)
            trace.execute(loss, 300_000, launched_ns=trace.now_ns)
            trace.now_ns += 40_000
            trace.execute(update, 10_000, launched_ns=trace.now_ns)
            trace.host_call(sync, 0)

    def test_work_outside_a_scope_is_on_the_path_and_each_gap_has_its_cause(self):
        self.train()
        report = self.json("critical-path")
        self.assertEqual(
            [(row["name"], row["gap_ns"], row["gap_cause"]) for row in report["path"]],
            [("forward", None, None), ("loss", 0, None), ("update", 40_000, "host")],
        )
        self.assertEqual((report["wall_ns"], report["busy_ns"]), (950_000, 410_000))
        self.assertEqual(
            column(report["idle"], "ns", "cause"),
            {"data_loader": 500_000, "host": 32_000, "launch": 8000},
        )

    def test_scope_narrows_the_rows_and_not_the_figures(self):
        self.train()
        report = self.json("critical-path", "--scope", "model")
        self.assertEqual((names(report), report["length_ns"]), (["forward"], 410_000))

    def test_kind_chooses_the_step_and_the_report_says_which(self):
        step = self.trace.eager.scope("step")
        prefill, decode = step.scope("prefill"), step.scope("decode")
        gemm, gemv = prefill.kernel("gemm"), decode.kernel("gemv")
        for duration_ns in 300, 302, 301:
            for scope, work in [(prefill, (gemm, duration_ns))] + [(decode, (gemv, 100))] * 9:
                with self.trace.running(step):
                    self.repeat(scope, 1, work)
        self.assertEqual(names(self.json("critical-path")), ["gemv"])
        report = self.json("critical-path", "--kind", "prefill")
        self.assertEqual((report["length_ns"], report["step_id"]), (301, 21))
        self.assertIn("step 21 of 30", self.text("critical-path", "--kind", "prefill"))


class RealPrograms(unittest.TestCase):
    def json(self, verb, name, *options):
        result = graphexport(verb, fixture(name), "--json", *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_llamas_replay_lasts_its_true_time_although_its_kernels_overlap(self):
        report = self.json("critical-path", "llama", "--graph", "1")
        for key in "elapsed_ns", "length_ns", "summed_ns", "busy_ns":
            self.assertAlmostEqual(report[key], 1.07e6, delta=0.05 * 1.07e6, msg=key)

    def test_a_costly_loss_outside_any_module_is_no_gap(self):
        report = self.json("critical-path", "loss-outside-modules")
        self.assertGreater(report["busy_ns"], 0.995 * report["wall_ns"])
        self.assertLess(report["gaps_ns"], 0.005 * report["wall_ns"])

    def test_the_step_is_the_median_one_of_the_summary_and_its_time_adds_up(self):
        for name in "llama", "llama-eager", "server", "generate", "flax":
            with self.subTest(name):
                path, step = self.json("critical-path", name), self.json("report", name)["step"]
                self.assertEqual(path["step"], step)
                self.assertAlmostEqual(
                    path["wall_ns"], step["median_wall_ns"], delta=0.01 * path["wall_ns"]
                )
                idle_ns = sum(row["ns"] for row in path["idle"])
                self.assertEqual(path["busy_ns"] + idle_ns, path["wall_ns"])
