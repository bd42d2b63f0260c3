"""XLA's op paths as nested scopes, in a program that only named_scope marks."""

import json
import unittest

import gpu
import product


class NamedScopes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = gpu.traced("jax_layers", ["jax_layers.py"]).trace

    def test_a_step_has_three_layers_of_two_bricks(self):
        summary = json.loads(product.graphexport("report", self.trace.path, "--json").stdout)
        layers, bricks = ({row["name"] for row in summary[key]} for key in ("layers", "bricks"))
        self.assertEqual(layers, {"layer_0", "layer_1", "layer_2"})
        self.assertLessEqual({"attn", "mlp"}, bricks)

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
