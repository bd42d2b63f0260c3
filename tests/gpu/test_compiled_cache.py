"""Layers that share one compiled graph, and runs that share one compile cache, under --torch."""

import unittest

import frameworks
import gpu

PROGRAM = ["torch_layer_by_layer.py"]
MATMULS = """select path, count(*) from nodes where graph_id != 0 and op = 'Matmul'
             and name not glob '*splitKreduce*' group by path"""
EXPECTED_MATMULS = {
    f"{root}Net/{layer}/{layer}.{projection}": count
    for root, count in (("", 1), ("backward/", 2))
    for layer in ("layers.0", "layers.1")
    for projection in ("up_proj", "down_proj")
}


class LayerByLayer(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cache = {"TORCHINDUCTOR_CACHE_DIR": gpu.folder("cache")}
        cls.cold = frameworks.traced_with_hook("torch_layer_by_layer", PROGRAM, env=cache)
        if gpu.LIVE:
            cls.warm, cls.plain = frameworks.side_by_side(
                lambda: frameworks.traced_with_hook("warm", PROGRAM, recorded=False, env=cache),
                lambda: gpu.plain(PROGRAM, env=cache),
            )

    def test_each_layers_cuda_graphs_have_its_own_modules(self):
        """The backward pass starts with a call of the engine."""
        self.assertEqual(self.cold.facts["compiler"]["graphs"], 1)
        self.assertEqual(dict(self.cold.trace.rows(MATMULS)), EXPECTED_MATMULS)
        self.assertEqual(self.cold.trace.diagnostics("warning"), {})

    def test_its_few_steps_are_found_beside_the_autotuners_many_launches(self):
        """Of six, the first compiles and the second captures."""
        sql = "select count(*) from steps where steady"
        self.assertIn(self.cold.trace.value(sql), (3, 4))

    @gpu.live_only
    def test_a_warm_cache_gives_the_same_scopes(self):
        self.assertEqual(self.warm.facts["cache"], {"hit": 2, "miss": 0})
        self.assertEqual(dict(self.warm.trace.rows(MATMULS)), EXPECTED_MATMULS)

    @gpu.live_only
    def test_an_untraced_run_loads_nothing_that_a_traced_one_compiled(self):
        self.assertEqual(self.plain.facts["cache"], {"hit": 0, "miss": 2})

    @gpu.live_only
    def test_the_results_and_the_compilers_work_are_unchanged(self):
        for run in (self.cold, self.warm):
            for fact in ("digest", "compiler"):
                self.assertEqual(run.facts[fact], self.plain.facts[fact])
