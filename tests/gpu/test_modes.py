"""The cheap modes keep structure and counts whole, and never cost other work its records."""

import unittest
from collections import Counter

import gpu
from scenarios import (
    CountedProgram,
    PlacedProgram,
    Scenario,
    assert_typically_within,
    instance,
    path_of,
)

OFTEN = ["often_head", "often_body", "often_tail"]


class CheapMode(CountedProgram):
    def test_structure_is_complete(self):
        scenario = self.scenario("two_executables")
        often, seldom = scenario.graphs
        self.assertCountEqual(scenario.edges(often), path_of(*OFTEN))
        self.assertEqual((often.launch_count, seldom.launch_count), (40, 20))

    def test_every_eager_kernel_is_timed(self):
        sql = """select path, count, timed_count from nodes join node_stats on node_id = id
            where graph_id = 0 and kind = 'kernel'"""
        rows = self.traced().trace.rows(sql)
        self.assertIn(("two_executables/request", 40, 40), rows)
        self.assertEqual([row for row in rows if row[1] != row[2]], [])


class Sampled(CheapMode, unittest.TestCase):
    def traced(self):
        return gpu.traced("replays", ["replays"], options=["--mode", "sample:10"])

    def test_a_replay_is_traced_wholly_or_only_counted(self):
        for name in ("two_executables", "back_to_back"):
            scenario = self.scenario(name)
            for launch in scenario.launches():
                labels = [node.label for node in scenario.work(launch.graph_id)]
                self.assertEqual(launch.ran, Counter(labels if launch.detail == "nodes" else []))
                self.assertEqual(launch.duration_ns is None, launch.detail == "counted")

    def test_timed_count_is_the_number_of_traced_replays(self):
        scenario = self.scenario("two_executables")
        traced = Counter(run.graph_id for run in scenario.launches() if run.detail == "nodes")
        for graph in scenario.graphs:
            self.assertEqual(
                {(node.count, node.timed_count) for node in scenario.work(graph)},
                {(graph.launch_count, traced[graph.id])},
            )

    def test_one_replay_in_ten_of_each_executable_is_traced(self):
        scenario = self.scenario("two_executables")
        often, seldom = scenario.graphs
        self.assertEqual(
            Counter((launch.graph_id, launch.detail) for launch in scenario.launches()),
            {
                (often.id, "nodes"): 4,
                (often.id, "counted"): 36,
                (seldom.id, "nodes"): 2,
                (seldom.id, "counted"): 18,
            },
        )

    def test_the_trace_says_that_it_is_sampled(self):
        trace = self.traced().trace
        self.assertIn("sampled", trace.diagnostics("note"))
        self.assertEqual(trace.meta()["mode"], "sample:10")


@gpu.live_only
class SampledInACrowd(CheapMode, unittest.TestCase):
    mode = "sample:10"

    def traced(self):
        name = "replays_crowded_" + self.mode.partition(":")[0]
        options = ["--mode", self.mode]
        return gpu.traced(name, ["replays", "crowded"], options=options, recorded=False)

    def test_other_threads_lose_nothing(self):
        scenario = self.scenario("beside_threads")
        for label in ("north", "east", "south"):
            durations_ns = [run.duration_ns for run in scenario.executions(label)]
            self.assertEqual(len(durations_ns), 2000, label)
            assert_typically_within(self, durations_ns, 300, 20_000)

    def test_kernels_in_flight_keep_their_time(self):
        runs = self.scenario("beside_long_kernels").executions("slow")
        self.assertEqual([run.duration_ns >= 19_900_000 for run in runs], [True] * 4)


@gpu.live_only
class SampledBesideALoop(unittest.TestCase):
    def test_a_loop_in_flight_keeps_every_iteration(self):
        run, name = SampledInACrowd().traced(), "beside_a_long_loop"
        runs = Scenario(run.trace, run.facts[name], name).executions("slow")
        self.assertEqual([each.duration_ns >= 19_900_000 for each in runs], [True] * 4)


class WholeGraphs(CheapMode, unittest.TestCase):
    def traced(self):
        return gpu.traced("replays_whole", ["replays"], env={"GRAPHAGENT_MODE": "graph"})

    def test_each_replay_is_timed_as_a_whole(self):
        scenario = self.scenario("back_to_back")
        launches = scenario.launches()
        self.assertEqual([(launch.detail, launch.ran) for launch in launches], [("whole", {})] * 40)
        assert_typically_within(self, [launch.duration_ns for launch in launches], 1_000, 50_000)
        (node,) = [node for node in scenario.work(0) if node.kind == "graph_launch"]
        self.assertEqual(node.total_ns, sum(launch.duration_ns for launch in launches))
        self.assertEqual((scenario.node("head").count, scenario.node("head").total_ns), (40, None))

    def test_the_trace_says_so(self):
        trace = self.traced().trace
        self.assertIn("whole_graphs", trace.diagnostics("note"))
        self.assertEqual(trace.meta()["mode"], "graph")


@gpu.live_only
class WholeGraphsInACrowd(SampledInACrowd, WholeGraphs):
    mode = "graph"

    def device_counts(self):
        """Without the bodies of conditionals, which this mode cannot count."""
        sql = "select path, name from nodes where owner_id is not null"
        bodies = {(path, instance(name)) for path, name in self.traced().trace.rows(sql)}
        counts = super().device_counts()
        return Counter({key: 0 if key in bodies else runs for key, runs in counts.items()})


class WholeConditionals(PlacedProgram, unittest.TestCase):
    """Only a node's records tell how often a body ran, and this mode has none."""

    def traced(self):
        return gpu.traced("conditionals_whole", ["conditionals"], env={"GRAPHAGENT_MODE": "graph"})

    def test_the_work_in_a_body_has_no_count(self):
        counts = {node.label: node.count for node in self.scenario("if_else").work()}
        self.assertEqual(
            [counts[label] for label in ("decide", "if", "taken", "otherwise", "after")],
            [5, 5, None, None, 5],
        )

    def test_nor_has_anything_in_a_nested_body(self):
        nodes = self.scenario("nested_conditionals").work()
        self.assertEqual({node.count for node in nodes if node.owner_id}, {None})

    def test_each_replay_is_timed_as_a_whole(self):
        trace = self.traced().trace
        self.assertEqual(trace.column("select distinct detail from launches"), ["whole"])
        assert_typically_within(
            self, trace.column("select duration_ns from launches"), 1_000, 200_000
        )
