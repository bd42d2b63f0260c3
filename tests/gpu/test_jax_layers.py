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

    def test_sql_has_each_layers_matmuls_forward_and_backward(self):
        """XLA fuses the forward matmul of a later `attn` with the layer before: it has no path."""
        sql = "select distinct path, layer, category from nodes where op = 'Matmul'"
        expected = {
            (f"jit_loss/{root}layer_{i}/{brick}", i, category)
            for i in range(3)
            for root, brick, category in (
                ("", "mlp", "FFN"),
                ("backward/", "mlp", "FFN"),
                ("backward/", "attn", "Attention"),
            )
        }
        self.assertLessEqual(expected, set(self.trace.rows(sql)))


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
