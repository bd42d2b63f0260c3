"""Programs that work as MLX and llama.cpp do: a new graph at every step, pushed into an old one."""

import os
import subprocess
import unittest

import gpu
import product
from scenarios import TimedProgram, path_of


class MlxLike(TimedProgram, unittest.TestCase):
    def traced(self):
        return gpu.traced("mlx_like", ["mlx_like", "30"])

    def test_thirty_steps_of_three_forms_make_three_graphs(self):
        scenario = self.scenario("engine")
        self.assertEqual(scenario.versions(), [0, 1, 2] * 10)
        self.assertEqual([(g.build_count, g.launch_count) for g in scenario.graphs], [(10, 10)] * 3)

    def test_each_form_has_its_own_edges(self):
        scenario = self.scenario("engine")
        for graph, rest in zip(scenario.graphs, (["sharp"], ["smooth"], ["sharp", "pick"])):
            self.assertCountEqual(scenario.edges(graph), path_of("gather", "child graph", *rest))
            self.assertEqual(scenario.owner(scenario.node("product", graph)).kind, "child_graph")


class LlamaLike(TimedProgram, unittest.TestCase):
    def traced(self):
        return gpu.traced("llama_like", ["llama_like"])

    def test_each_change_of_shape_or_topology_makes_one_graph(self):
        scenario = self.scenario("generate", top="")
        self.assertEqual(scenario.facts["instantiations"], 2)
        self.assertEqual(scenario.versions(), [0] * 8 + [1] * 8 + [2] * 8)
        self.assertEqual(
            [(graph.origin, graph.build_count) for graph in scenario.graphs],
            [("capture", 8), ("update", 8), ("capture", 8)],
        )
        self.assertEqual(len({graph.name for graph in scenario.graphs}), 3)

    def test_each_graph_has_its_own_shapes_and_edges(self):
        scenario = self.scenario("generate", top="")
        token = ["embed", *["attend", "project"] * 2]
        for graph, blocks, rest in zip(scenario.graphs, (1, 2, 2), ([], [], ["shift"])):
            self.assertCountEqual(scenario.edges(graph), path_of(*token, *rest))
            self.assertEqual([n.grid_x for n in scenario.labelled("attend", graph)], [blocks] * 2)

    def test_eager_work_between_the_tokens_makes_one_node(self):
        copy = self.scenario("generate", top="").node("memcpy DtoH")
        self.assertEqual((copy.graph_id, copy.count, copy.bytes), (0, 24, 24 * 1024))

    def test_under_record_a_lack_of_ranges_needs_no_explaining(self):
        self.assertNotIn("no_ranges", self.traced().trace.diagnostics())

    def test_with_only_the_cuda_variable_a_lack_of_ranges_is_explained(self):
        path = gpu.folder("llama_like_injected") / "db.sqlite"
        command = gpu.command(["llama_like"]) if gpu.LIVE else gpu.player("llama_like")
        env = {**os.environ, "CUDA_INJECTION64_PATH": product.AGENT, "GRAPHAGENT_DB": path}
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL, timeout=60, check=True)
        sql = "select message from diagnostics where code = 'no_ranges'"
        message = product.AgentTrace(path).value(sql)
        self.assertIn("NVTX_INJECTION64_PATH", message)
        self.assertIn("record", message)
