"""Operators and shapes under --torch, with a real PyTorch on the CPU.

GRAPHAGENT_TEST_TORCH_PYTHON names a Python that has it. tests/gpu has the cases with real kernels.
"""

# tier: interop

import json
import os
import subprocess
import unittest
from pathlib import Path

import product

PYTHON = os.environ.get("GRAPHAGENT_TEST_TORCH_PYTHON")
PROGRAM = Path(__file__).with_name("operator_calls.py")


@unittest.skipIf(product.SANITIZER, "Python cannot load a sanitized library")
@unittest.skipUnless(PYTHON, "needs GRAPHAGENT_TEST_TORCH_PYTHON")
class Operators(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        path = product.temporary_folder(cls.addClassCleanup) / "db.sqlite"
        cls.stderr = subprocess.run(
            [product.GRAPHEXPORT, "record", "--torch", "-o", path, "--", PYTHON, PROGRAM],
            env={**os.environ, "TORCHINDUCTOR_CACHE_DIR": f"{path.parent}/cache"},
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        cls.trace = product.Trace(path)

    def calls(self, path):
        sql = """select o.name, shapes, flops, bytes
                 from nodes left join operators o on node_id = id
                 where kind = 'kernel' and path = ? order by id"""
        return [
            (name, shapes and json.loads(shapes), flops, size)
            for name, shapes, flops, size in self.trace.rows(sql, path)
        ]

    def test_the_hook_meets_no_trouble(self):
        self.assertNotIn("operator", self.stderr)

    def test_forward_and_backward_have_their_own_operators(self):
        self.assertEqual(
            self.calls("linear/Linear"),
            [("aten::addmm", [[32], [8, 64], [64, 32]], 32768, 64 + 1024 + 4096 + 512)],
        )
        # The gradient of a sum is one element, expanded.
        self.assertEqual(
            self.calls("linear/backward/Linear"),
            [("aten::mm", [[32, 8], [8, 64]], 32768, 2 + 1024 + 4096)],
        )

    def test_each_form_of_argument_is_read(self):
        self.assertEqual(
            self.calls("arguments"),
            [
                ("aten::bmm", [[3, 4, 5], [3, 5, 6]], 720, 240 + 120 + 288),
                ("aten::mm", [[4, 4], [4, 4]], 128, 64 + 64),
                ("aten::mm", [None, [4, 4]], None, None),
                ("aten::copy_", [[7], [7]], None, 14 + 56),
                ("aten::cat", [[1, 2], [3, 2]], None, 64),
                ("aten::neg", [[1, 2, 1, 2, 1, 2, 3]], None, 192),
                ("aten::convolution", [[2, 3, 9, 9], [4, 3, 3, 3]], 10800, 1944 + 432 + 800),
            ],
        )

    def test_casts_have_both_dtypes_eager_or_compiled(self):
        sql = "select src_dtype, dst_dtype from kernels where dst_dtype not null order by node_id"
        self.assertEqual(
            [tuple(row) for row in self.trace.rows(sql)],
            [("int64", "float16"), ("float32", "bfloat16")],
        )

    def test_an_exception_ends_the_call(self):
        self.assertEqual([call[0] for call in self.calls("exception")], ["aten::mm", None])

    def test_other_threads_are_followed(self):
        self.assertEqual(self.calls("thread"), [("aten::mv", [[2, 3], [3]], 12, 44)])

    def test_of_steps_that_repeat_the_first_and_a_few_others_are_observed(self):
        sql = """select shapes from run_operator_rows r join executions e using (id)
                 join nodes n on n.id = node_id join operator_rows o on o.id = operator_id
                 where path = ? order by e.id"""
        lengths = [2, 3, 4, 5, 6, 7, 8, 13, 26]
        backward = [f"[[{length},2]]" for length in lengths]
        self.assertEqual(self.trace.column(sql, "steady/backward/Growing"), backward)
        self.assertEqual(self.trace.column(sql, "steady/Growing"), [*backward, "[[31,3]]"])

    def test_a_step_under_a_new_range_and_work_outside_steps_are_observed(self):
        self.assertEqual(self.calls("steady/later/Growing")[0][:2], ("aten::neg", [[32, 2]]))
        self.assertEqual(self.calls("steady")[0][:2], ("aten::neg", [[5]]))

    def test_a_generated_kernel_has_its_operators_inputs_and_bytes(self):
        self.assertEqual(
            self.calls("compiled"),
            [
                ("aten::_to_copy", [[4, 8]], None, 128 + 64),
                ("aten::pow+aten::mean+aten::rsqrt+aten::mul", [[4, 8], [8]], None, 128 + 32 + 128),
                ("aten::mul", [[4, 32]], None, 2 * 128 + 128),
                (None, None, None, None),
            ],
        )

    def test_a_kernel_has_its_figures_after_an_autotuners_trials(self):
        self.assertEqual(self.calls("tuned"), [("aten::neg", [[4]], None, 32)])

    def test_dynamic_sizes_are_those_of_each_call(self):
        for rows in (5, 7):
            self.assertEqual(
                self.calls(f"dynamic/{rows} rows"),
                [("aten::mul", [[rows, 8], [8]], None, 64 * rows + 32)],
            )
