"""--dot --one-step."""

import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

from product import fixture, graphexport
from samples import Case, arrows, decoder, titles
from synthetic import Builder, edge


class OneStep(Case):
    def dot(self, *options):
        return self.output(self.db, "--dot", "--one-step", *options)

    def operations(self, *options):
        return Counter(re.findall(r'label ="(\w+)"', self.dot("--labels", "op", *options)))

    def write_mixed_steps(self):
        """Each step has a copy, three runs of a brick with a cast, two replays and a sync."""
        trace = Builder()
        graph = trace.graph("g")
        timings = {graph.kernel("gemm", op="Matmul"): 50, graph.kernel("cast", op="AsType"): 5}
        step = trace.eager.scope("step")
        brick, warm_up = step.scope("brick"), step.kernel("tune", op="Tune")
        copy, cast = step.copy("HtoD", 64), brick.kernel("cast", op="AsType")
        sync = step.node("sync", "stream sync")
        for index in range(5):
            with trace.running(step):
                if index == 0:
                    trace.execute(warm_up, 900)
                trace.execute(copy, 10)
                for _ in range(3):
                    with trace.running(brick):
                        trace.execute(cast, 5)
                trace.replay(graph, timings, under=step)
                trace.replay(graph, timings, under=step)
                trace.host_call(sync, 7)
        with trace.running(step):  # as a capture leaves one
            pass
        trace.write(self.db)

    def test_each_operation_counts_as_often_as_it_ran_in_a_step_after_warm_up(self):
        self.write_mixed_steps()
        self.assertEqual(self.operations(), {"Copy": 1, "AsType": 5, "Matmul": 2, "sync": 1})
        self.assertIn("'step'", graphexport(self.db, "--dot", "--one-step").stderr)

    def test_step_graph_and_scope_narrow_it(self):
        self.write_mixed_steps()
        self.assertEqual(self.operations("--step", "brick"), {"AsType": 1})
        self.assertEqual(self.operations("--graph", "1"), {"AsType": 1, "Matmul": 1})
        self.assertEqual(self.operations("--scope", "brick"), {"AsType": 3})

    def test_runs_of_different_length_give_the_same_counts(self):
        for replays in (2, 50):
            decoder(layers=4, casting=[2], replays=replays).write(self.db)
            self.assertEqual(self.operations(), {"kernel": 1, "Norm": 4, "Matmul": 8, "AsType": 1})

    def test_a_loop_has_each_iteration_and_a_branch_only_if_taken(self):
        trace = Builder()
        graph = trace.graph("g")
        loop, choice = graph.node("conditional", "while"), graph.node("conditional", "if")
        first, second = (graph.kernel(name, owner=loop, body=0) for name in ("first", "second"))
        edge(first, second)
        graph.kernel("untaken", owner=choice, body=0)
        trace.replay(graph, [(first, 1), (second, 1)] * 2)
        trace.write(self.db)
        source = self.dot()
        self.assertEqual(Counter(titles(source).values()), {"first": 2, "second": 2, "if": 1})
        self.assertEqual(arrows(source).count(("first", "second", "depends")), 2)

    def test_a_replay_that_was_timed_as_a_whole_keeps_its_time(self):
        trace = Builder(mode="graph")
        graph, step = trace.graph("g"), trace.eager.scope("step")
        graph.kernel("replayed")
        eager = step.kernel("eager")
        for _ in range(2):
            with trace.running(step):
                trace.execute(eager, 100)
                trace.replay(graph, under=step, whole_ns=300)
        trace.write(self.db)
        self.assertIn("2 kernels · 400 ns of GPU time", self.dot())
        self.assertIn("300 ns · 75.0%", self.dot())

    def test_a_kernel_that_starts_early_is_charged_from_its_predecessors_end(self):
        trace = Builder()
        graph = trace.graph("g")
        first, second = graph.kernel("first"), graph.kernel("second")
        edge(first, second, programmatic=1)
        trace.replay(graph, {first: (0, 100), second: (10, 150)})
        trace.write(self.db)
        self.assertIn("2 kernels · 160 ns of GPU time", self.dot())

    def test_eager_work_keeps_its_stream_order_and_waits(self):
        trace = Builder()
        step = trace.eager.scope("step")
        top, left, right = (step.kernel(name) for name in ("top", "left", "right"))
        for _ in range(2):
            with trace.running(step):
                forked = trace.execute(top, 10)
                trace.execute(left, 10)
                trace.wait(forked, trace.execute(right, 10, stream=8))
        trace.write(self.db)
        self.assertEqual(
            arrows(self.dot()), [("top", "left", "sequence"), ("top", "right", "depends")]
        )

    def test_arrows_lead_from_eager_work_through_a_replay(self):
        trace = Builder()
        graph, step = trace.graph("g"), trace.eager.scope("step")
        left, right, inner = graph.kernel("left"), graph.kernel("right"), graph.kernel("inner")
        edge(left, inner, programmatic=1)
        first, last = step.kernel("first"), step.kernel("last")
        for _ in range(2):
            with trace.running(step):
                trace.execute(first, 10)
                trace.replay(graph, {left: 10, right: 10, inner: 10}, under=step)
                trace.execute(last, 10)
        trace.write(self.db)
        self.assertCountEqual(
            [arrow[:2] for arrow in arrows(self.dot())],
            [
                ("first", "left"),
                ("first", "right"),
                ("left", "inner"),
                ("right", "last"),
                ("inner", "last"),
            ],
        )

    def test_it_draws_the_operations_of_the_critical_paths_step(self):
        for name, kind in ("llama", "1"), ("server", "2"), ("loss-outside-modules", "1"):
            with self.subTest(name):
                self.db = fixture(name)
                path = json.loads(self.output("critical-path", self.db, "--kind", kind, "--json"))
                ran = Counter(row["op"] for row in path["path"] + path["off_path"] if row["op"])
                drawn = self.operations("--kind", kind)
                self.assertEqual({op: drawn[op] for op in ran}, ran)

    def test_host_calls_eager_work_and_replays_are_numbered_in_launch_order(self):
        trace = Builder()
        graph, step = trace.graph("g"), trace.eager.scope("step")
        replayed = graph.kernel("replayed")
        first, last = step.kernel("first"), step.kernel("last")
        early, late = step.node("sync", "early"), step.node("sync", "late")
        for _ in range(2):
            with trace.running(step):
                trace.execute(first, 10)
                trace.host_call(early, 7)
                trace.replay(graph, {replayed: 10}, under=step)
                trace.host_call(late, 7)
                trace.execute(last, 10)
        trace.write(self.db)
        drawn = sorted((int(node[1:]), title) for node, title in titles(self.dot()).items())
        self.assertEqual(
            [title for _, title in drawn], ["first", "early", "replayed", "late", "last"]
        )

    def test_a_gpu_clock_that_is_off_hides_no_work(self):
        for skew_ns, has_unscoped_work in [
            (-4 * 10**8, True),
            (4 * 10**8, True),
            (-(10**11), False),
        ]:
            with self.subTest(skew_ns):
                trace = Builder()
                step, unscoped = trace.eager.scope("step"), trace.eager.kernel("unscoped")
                kernel = step.kernel("k", op="Scale")
                for _ in range(4):
                    with trace.running(step):
                        for _ in range(3):
                            trace.execute(kernel, 10**7)
                    for _ in range(20 * has_unscoped_work):
                        trace.execute(unscoped, 10**6)
                for row in trace.rows["execution_rows"]:
                    row["start_ns"] += skew_ns
                trace.write(self.db)
                self.assertEqual(self.operations("--step", "step"), {"Scale": 3})

    def test_a_run_of_the_wrong_kind_of_node_is_refused(self):
        for table, kind, phrase in [
            ("execution_rows", "scope", "ran as work"),
            ("host_call_rows", "scope", "ran as work"),
            ("scope_run_rows", "kernel", "not of a scope"),
        ]:
            with self.subTest(table):
                self.write_mixed_steps()
                inner = "WHERE parent_run_id IS NOT NULL" if table == "scope_run_rows" else ""
                with closing(sqlite3.connect(self.db)) as connection:
                    connection.executescript(
                        f"UPDATE {table} SET node_id = "
                        f"(SELECT max(id) FROM nodes WHERE kind = '{kind}') {inner}"
                    )
                self.assert_refused([self.db, "--dot", "--one-step"], "corrupt", phrase)

    def test_a_trace_with_no_step_is_refused(self):
        trace = Builder()
        trace.execute(trace.eager.kernel("k"), 10)
        trace.write(self.db)
        self.assert_refused([self.db, "--dot", "--one-step"], "no step")
        self.assert_refused([self.db, "--dot", "--one-step", "--step", "x"], "'x'")
        self.assert_refused(["graph", self.db, "--step", "x"], "matches --step")
