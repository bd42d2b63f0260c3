"""`record --torch` on training, failures, capture and compilation."""

import unittest

import frameworks
import gpu

PROGRAM = ["torch_train.py"]
STEP = "train/long/step"


class Hook(frameworks.Checks, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced, cls.counted = frameworks.side_by_side(
            lambda: frameworks.traced_with_hook("torch_train", PROGRAM),
            lambda: frameworks.counted(PROGRAM),
        )

    def scopes(self, path):
        """But for that of compilation, which test_torch_regions.py covers."""
        sql = """select name, count from nodes join node_stats on node_id = id
                 where graph_id = 0 and kind in ('scope', 'layer', 'brick') and path = ?
                 and name != 'torch.compile'"""
        return dict(self.traced.trace.rows(sql, path))

    def ops(self, path, graph_id=0):
        return frameworks.kernel_ops(self.traced.trace, path, graph_id)

    def test_ten_times_the_steps_add_no_nodes(self):
        self.assert_long_phase_adds_no_nodes("train")

    def test_a_step_is_forward_backward_and_the_optimizer(self):
        self.assertEqual(self.scopes(STEP), {"Net": 10, "backward": 10, "AdamW.step": 10})
        self.assertEqual(self.ops(f"{STEP}/AdamW.step"), {"Elementwise"})

    def test_backward_kernels_lie_under_their_forward_module(self):
        for root in (f"{STEP}/Net", f"{STEP}/backward/Net"):
            self.assertIn("Softmax", self.ops(root))
            for layer in ("layers.0", "layers.1"):
                with self.subTest(root=root, layer=layer):
                    self.assertEqual(self.ops(f"{root}/{layer}/{layer}.up_proj"), {"Matmul"})
                    self.assertEqual(self.ops(f"{root}/{layer}/{layer}.act_fn"), {"Elementwise"})
                    self.assertIn("Norm", self.ops(f"{root}/{layer}/{layer}.norm"))

    def test_a_checkpointed_layer_is_recomputed_under_backward(self):
        layers = {"layers.0", "layers.1"}
        self.assertEqual(set(self.scopes("checkpoint/backward/recompute")), layers)
        self.assertEqual(set(self.scopes("checkpoint/backward/Checkpointed")), layers)
        self.assertEqual(self.ops("checkpoint/backward/recompute/layers.0/layers.0.norm"), {"Norm"})

    def test_layers_called_from_a_method_are_named_after_their_owner(self):
        self.assertEqual(self.scopes("owner"), {"layers.0": 1, "layers.1": 1})

    def test_a_torchscript_module_is_one_scope(self):
        self.assertEqual(self.scopes("script"), {"RecursiveScriptModule": 1})

    @gpu.live_only
    def test_the_hook_meets_no_trouble(self):
        self.assertNotRegex(self.traced.stderr, "graphagent: .*(no scope|module's scope)")

    def test_an_exception_leaves_no_scope_open(self):
        expected = {"Net": 1, "FailsBackward": 1, "backward": 1, "Tanh": 1}
        self.assertEqual(self.scopes("failures"), expected)

    def test_captured_kernels_lie_under_their_modules(self):
        self.assertEqual(self.ops("capture/Net/layers.1/layers.1.down_proj", 1), {"Matmul"})

    def test_a_compiled_module_keeps_its_own_scope_only(self):
        self.assertEqual(self.scopes("compile/whole"), {"Net": 2, "backward": 2})
        self.assertEqual(self.scopes("compile/whole/Net"), {})
        self.assertEqual(self.scopes("compile/function"), {"backward": 2})
        self.assertEqual(self.scopes("compile/regional/Net"), {"layers.0": 2, "layers.1": 2})
        self.assertEqual(self.scopes("compile/regional/Net/layers.1"), {})

    @gpu.live_only
    def test_the_compiler_makes_the_same_graphs_and_breaks_as_without_the_hook(self):
        self.assertEqual(self.traced.facts["compiler"], self.counted.facts["compiler"])
