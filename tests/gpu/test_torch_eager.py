"""Unchanged eager PyTorch, without and with emit_nvtx."""

import unittest

import frameworks
import gpu

PROGRAM = ["torch_eager.py"]


class Eager(frameworks.Checks, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced, cls.counted = frameworks.side_by_side(
            lambda: gpu.traced("torch_eager", PROGRAM), lambda: frameworks.counted(PROGRAM)
        )

    def test_ten_times_the_steps_add_no_nodes(self):
        self.assert_long_phase_adds_no_nodes("eager")

    def test_ten_times_the_steps_add_no_nodes_under_emit_nvtx(self):
        self.assert_long_phase_adds_no_nodes("emit_nvtx")

    def test_operators_are_scopes_without_their_ids(self):
        trace = self.traced.trace
        for layer in ("layer 0", "layer 1"):  # which are inferred, as emit_nvtx names no module
            path = f"emit_nvtx/long/step/{layer}/aten::linear/aten::matmul/aten::mm"
            self.assertEqual(frameworks.kernel_ops(trace, path), {"Matmul"})
        sql = "select name from nodes where kind != 'kernel' and name like '% = %'"
        self.assertEqual(trace.column(sql), [])

    def test_backward_kernels_lie_under_their_autograd_function(self):
        sql = "select distinct op from nodes where kind = 'kernel' and path like '%MmBackward0/%'"
        self.assertEqual(self.traced.trace.column(sql), ["Matmul"])

    def test_each_operation_is_known_by_its_kernel(self):
        for name in self.traced.facts["operations"]:
            with self.subTest(name):
                ops = frameworks.kernel_ops(self.traced.trace, f"operations/{name}")
                self.assertEqual(ops, {name.split()[0]})

    def test_casts_have_the_dtypes_that_their_names_tell(self):
        sql = """select substr(path, 19), src_dtype, dst_dtype from nodes
                 join kernels on node_id = id where path like 'operations/AsType %'"""
        found = {name: dtypes for name, *dtypes in self.traced.trace.rows(sql)}
        self.assertEqual(found["float32 to bfloat16"], ["float32", "bfloat16"])
        self.assertEqual(found["float32 to float16"], ["float32", "float16"])
        self.assertIn(found["bfloat16 to float32"], (["bfloat16", "float32"], [None, "float32"]))
        self.assertEqual(found["float32 to float64"], [None, "float64"])
        self.assertEqual(found["float32 to int32, strided"], [None, "int32"])

    def test_an_implicit_promotion_is_told_apart_from_a_cast(self):
        sql = """select path from nodes join kernels on node_id = id
                 where promotes and path like 'operations/%'"""
        self.assertEqual(self.traced.trace.column(sql), ["operations/Elementwise promoting"])
