"""XLA's op paths become nested scopes in a trace of format 1, which stored each as one name."""

import json
import unittest

import product


class Flax(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        result = product.graphexport("report", product.fixture("flax"), "--json", "--top", "0")
        cls.summary = json.loads(result.stdout)

    def test_its_four_layers_cost_the_same(self):
        layers = {row["name"]: row["gpu_ns"] for row in self.summary["layers"]}
        self.assertCountEqual(layers, [f"layers_{i}" for i in range(4)])
        self.assertLess(max(layers.values()), 1.05 * min(layers.values()))

    def test_its_modules_are_bricks_forward_and_backward(self):
        nodes = {row["name"]: row["nodes"] for row in self.summary["bricks"]}
        self.assertEqual([nodes[name] for name in ("attn", "up_proj", "down_proj")], [8, 8, 8])
