"""What orders eager work, and what gives it its identity."""

import unittest

import gpu
from scenarios import TimedProgram, path_of


def reachable(edges, start):
    seen, pending = set(), [start]
    while pending:
        source = pending.pop()
        new = {dst for src, dst in edges if src == source} - seen
        seen |= new
        pending += new
    return seen


class EagerOrder(TimedProgram, unittest.TestCase):
    def traced(self):
        return gpu.traced("eager_order", ["eager_order"])

    def assert_order(self, name, sequence, waits):
        scenario = self.scenario(name)
        self.assertCountEqual(scenario.edges(0, ["sequence"]), sequence)
        self.assertCountEqual(scenario.edges(0, ["depends"]), [wait[:2] for wait in waits])
        self.assertCountEqual(scenario.waits(), waits)

    def test_neighbours_on_a_stream_are_in_sequence(self):
        sequence = [*path_of("first", "second", "third"), ("apart", "apart_tail")]
        self.assert_order("stream_order", sequence, [])

    def test_a_wait_is_for_the_events_latest_record(self):
        self.assert_order(
            "event_wait",
            path_of("superseded", "awaited", "later") + path_of("early", "waiting", "following"),
            [("awaited", "waiting", "event")],
        )

    def test_a_wait_passes_through_a_stream_with_no_work(self):
        self.assert_order("wait_through_idle_stream", [], [("awaited", "waiting", "event")])

    def test_a_replay_waits_and_is_waited_for(self):
        self.assertCountEqual(
            self.scenario("wait_around_replay").waits(),
            [("producer", "replay", "event"), ("replay", "consumer", "event")],
        )

    def test_the_legacy_stream_orders_only_blocking_streams(self):
        self.assert_order(
            "default_stream",
            [("blocking_before", "blocking_after"), ("free_before", "free_after")],
            [
                ("blocking_before", "legacy", "default stream"),
                ("legacy", "blocking_after", "default stream"),
            ],
        )

    def test_a_host_wait_is_a_node_and_orders_other_streams(self):
        for target, sync in (("stream", "stream"), ("event", "event"), ("device", "context")):
            with self.subTest(target):
                scenario = self.scenario(f"host_waits_for_{target}")
                node = scenario.node(f"{sync} sync")
                self.assertEqual((node.kind, node.place, node.count), ("sync", "waiting", 1))
                (waiting,) = [s for s in scenario.scopes(0) if s.name == "waiting"]
                self.assertIn(node.host_ns, range(500, waiting.host_ns))
                self.assertEqual(scenario.waits(), [("awaited", "released", "host")])
                self.assertEqual(reachable(scenario.edges(0), "awaited"), {node.label, "released"})

    def test_a_host_function_is_a_node(self):
        scenario = self.scenario("host_function")
        node = scenario.node("host function")
        self.assertEqual((node.kind, node.count, node.total_ns), ("host", 1, None))
        self.assertIn("after", reachable(scenario.edges(0), "before"))

    def test_a_cooperative_launch_has_its_shape(self):
        node = self.scenario("cooperative").node("together")
        self.assertEqual((node.grid_x, node.block_x), (4, 64))

    def test_a_cluster_launch_has_its_shape(self):
        scenario = self.scenario("clustered")
        node = scenario.node("clustered")
        self.assertEqual((node.grid_x, node.cluster_x, node.dynamic_shared_bytes), (8, 2, 256))
        self.assertIsNone(scenario.node("plain").cluster_x)

    def test_each_occurrence_in_a_scope_is_a_node(self):
        nodes = self.scenario("few_passes").labelled("thrice")
        self.assertCountEqual(
            [(node.grid_x, node.count, node.shape_varies) for node in nodes],
            [(1, 3, 0), (2, 3, 0), (3, 3, 0)],
        )

    def test_a_changing_shape_sets_varies(self):
        node = self.scenario("few_passes").node("growing")
        self.assertEqual((node.grid_x, node.count, node.shape_varies), (5, 3, 1))

    def test_ten_times_the_steps_add_no_nodes_and_no_edges(self):
        few, many = self.scenario("few_passes"), self.scenario("many_passes")
        self.assertCountEqual(
            [(node.place, node.label) for node in many.work()],
            [(node.place, node.label) for node in few.work()],
        )
        self.assertCountEqual(many.edges(0), few.edges(0))
        links = many.links(0, ["sequence"])
        self.assertEqual([link.count for link in links if link.dst.label == "growing"], [30])

    def test_outside_any_scope_the_shape_tells_nodes_apart(self):
        nodes = self.scenario("outside_any_scope", top="").labelled("bare")
        self.assertCountEqual([(node.grid_x, node.count) for node in nodes], [(2, 3), (7, 2)])

    def test_streams_have_their_nvtx_names(self):
        scenario = self.scenario("named_streams")
        sql = "select name from streams where context = ? and stream = ?"
        names = {"compute": "compute lane", "transfer": "transfer lane", "anonymous": None}
        for label, name in names.items():
            (execution,) = scenario.executions(f"on_{label}")
            self.assertEqual(scenario.trace.value(sql, execution.context, execution.stream), name)

    def test_two_contexts_stay_apart(self):
        scenario = self.scenario("two_contexts")
        self.assertCountEqual(
            [edge for edge in scenario.edges(0) if "stream sync" not in edge],
            [("primary_head", "primary_tail"), ("second_head", "second_tail")],
        )
        self.assertEqual(scenario.waits(), [])
        primary, second = (
            {e.context for end in ("head", "tail") for e in scenario.executions(f"{name}_{end}")}
            for name in ("primary", "second")
        )
        self.assertEqual((len(primary), len(second), len(primary | second)), (1, 1, 2))

    def test_one_kernel_on_two_devices_is_two_nodes(self):
        if "two_devices" not in self.traced().facts:  # the program leaves it out with one device
            self.skipTest("needs a second GPU")
        scenario = self.scenario("two_devices")
        self.assertCountEqual([node.device for node in scenario.labelled("everywhere")], [0, 1])
        self.assertEqual([run.device for run in scenario.executions("everywhere")], [1, 0])
