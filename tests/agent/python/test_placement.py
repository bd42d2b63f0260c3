"""Where the PyTorch hook puts a kernel that has operators of several modules."""

import runpy
import unittest

import product

# By itself, as its package needs PyTorch.
placement = runpy.run_path(product.PREFIX / "share/graphagent/python/graphagent_torch/placement.py")
LIBRARY_CALL = placement["LIBRARY_CALL"]


def place(*parts):
    """A part is a weight and the nested names of its modules, in the model `Net`."""

    def scopes(names):
        return tuple(placement["Scope"](name, name[-1].isdigit()) for name in ("Net", *names))

    made = [placement["Part"](scopes(names), weight) for weight, *names in parts]
    return "/".join(placement["place"](made))


class Placement(unittest.TestCase):
    def test_a_kernel_of_one_module_has_no_list(self):
        self.assertEqual(place((3, "h.0", "h.0.mlp")), "h.0/h.0.mlp")

    def test_a_kernel_of_no_module_has_no_scope(self):
        self.assertEqual(place((3,)), "")
        self.assertEqual(place(), "")

    def test_weights_do_not_matter_inside_a_layer(self):
        self.assertEqual(place((1, "h.0"), (9, "h.0", "h.0.norm")), "h.0/fused(layer, norm)")

    def test_a_kernel_of_two_layers_goes_to_the_heavier_and_in_a_tie_to_the_later(self):
        for first, expected in ((3, "h.0/fused(layer, h.1)"), (2, "h.1/fused(h.0, layer)")):
            self.assertEqual(place((first, "h.0"), (2, "h.1")), expected)

    def test_layers_are_weighed_across_their_holders(self):
        parts = (1, "encoder", "encoder.5"), (2, "decoder", "decoder.0")
        self.assertEqual(place(*parts), "decoder/decoder.0/fused(encoder.5, layer)")

    def test_a_kernel_of_many_layers_stays_above_them_and_lists_the_last(self):
        parts = [(1, f"h.{i}") for i in range(32)]
        self.assertEqual(place(*parts), "fused(..., h.27, h.28, h.29, h.30, h.31)")

    def test_a_matmul_stays_under_its_module_whatever_was_fused_into_it(self):
        parts = (LIBRARY_CALL, "h.0", "h.0.up"), (9, "h.0", "h.0.act")
        self.assertEqual(place(*parts), "h.0/h.0.up/fused(up, act)")
