"""XLA's op paths as nested scopes: of named_scope in a new trace, and of flax in an old one."""

import json
import unittest

import gpu
import product


def report(path):
    return json.loads(product.graphexport("report", path, "--json", "--top", "0").stdout)


def times(rows):
    return {row["name"]: row["gpu_ns"] for row in rows}


class NamedScopes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = gpu.traced("jax_layers", ["jax_layers.py"]).trace

    def test_a_step_has_three_layers_of_two_bricks(self):
        summary = report(self.trace.path)
        self.assertCountEqual(times(summary["layers"]), ["layer_0", "layer_1", "layer_2"])
        self.assertLessEqual({"attn", "mlp"}, set(times(summary["bricks"])))

    def test_each_matmul_lies_in_its_brick_forward_and_backward(self):
        """Also those that XLA has fused with the end of the layer before. One has two gradients."""
        sql = "select path, layer, category from nodes where op = 'Matmul'"
        expected = [
            (f"jit_loss/{root}layer_{i}/{brick}", i, category)
            for i in range(3)
            for brick, category in (("attn", "Attention"), ("mlp", "FFN"))
            for root in ("", "backward/", "backward/")
        ]
        self.assertCountEqual(self.trace.rows(sql), expected)

    def test_only_the_loss_lies_outside_the_layers(self):
        sql = "select op from nodes where kind = 'kernel' and layer is null"
        self.assertEqual(set(self.trace.column(sql)), {"Reduce"})


class Flax(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.summary = report(product.fixture("flax"))

    def test_its_four_layers_cost_the_same(self):
        layers = times(self.summary["layers"])
        self.assertCountEqual(layers, [f"layers_{i}" for i in range(4)])
        self.assertLess(max(layers.values()), 1.05 * min(layers.values()))

    def test_its_modules_are_bricks_forward_and_backward(self):
        runs = {row["name"]: row["nodes"] for row in self.summary["bricks"]}
        self.assertEqual([runs[name] for name in ("attn", "up_proj", "down_proj")], [8, 8, 8])
