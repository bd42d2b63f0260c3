"""The hook inside torch.compile, with a real PyTorch on the CPU.

GRAPHAGENT_TEST_TORCH_PYTHON names a Python that has it. tests/gpu has the cases with CUDA graphs.
"""

# tier: interop

import json
import os
import subprocess
import unittest
from pathlib import Path

import product

PYTHON = os.environ.get("GRAPHAGENT_TEST_TORCH_PYTHON")
PROGRAM = Path(__file__).with_name("compiled_models.py")


def block(root, layer, modules):
    return [
        ["generated" if module == "act" else "matmul", f"{root}/{layer}/{layer}.{module}"]
        for module in modules
    ]


def forward(root, layers="layers"):
    return [each for i in (0, 1) for each in block(root, f"{layers}.{i}", ["up", "act", "down"])]


def backward(root, layers="layers"):
    """A Linear has two gradients."""
    modules = ["down", "down", "act", "up", "up"]
    return [each for i in (0, 1) for each in block(f"backward/{root}", f"{layers}.{i}", modules)]


@unittest.skipIf(product.SANITIZER, "Python cannot load a sanitized library")
@unittest.skipUnless(PYTHON, "needs GRAPHAGENT_TEST_TORCH_PYTHON")
class Compiled(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = product.temporary_folder(cls.addClassCleanup)
        # These share one cache, as a user's runs do.
        cls.first_untraced = cls.run_program("whole", is_traced=False)
        cls.cold = cls.run_program()
        cls.warm = cls.run_program()
        cls.untraced = cls.run_program(is_traced=False)

    @classmethod
    def run_program(cls, *cases, is_traced=True, before="pass"):
        code = f"{before}; import runpy; runpy.run_path({str(PROGRAM)!r}, run_name='__main__')"
        record = [product.GRAPHEXPORT, "record", "--torch", "-o", cls.folder / "db.sqlite", "--"]
        result = subprocess.run(
            [*(record if is_traced else []), PYTHON, "-c", code, *cases],
            env={**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(cls.folder / "cache")},
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            raise AssertionError(result.stderr)
        lines = result.stderr.splitlines()
        warnings = [line for line in lines if line.startswith("graphagent:") and "scope" in line]
        return {**json.loads(result.stdout), "warnings": warnings}

    def assert_kernels(self, case, expected):
        """Inductor may reorder kernels."""
        for run in (self.cold, self.warm):
            self.assertCountEqual(run["kernels"][case], expected)

    def test_each_kernel_lies_under_its_module_however_the_model_is_compiled(self):
        for case in ("whole", "function", "layer_by_layer", "graph_break"):
            with self.subTest(case):
                self.assert_kernels(case, forward("Net") + backward("Net"))

    def test_a_function_that_is_given_each_layer_names_each(self):
        self.assert_kernels("function_of_a_layer", forward("Applying") + backward("Applying"))

    def test_a_model_with_an_equal_graph_keeps_its_own_names(self):
        self.assert_kernels("renamed", forward("Renamed", "blocks") + backward("Renamed", "blocks"))

    def test_a_checkpoint_is_recomputed_apart(self):
        expected = forward("Checkpointed") + backward("Checkpointed")
        self.assert_kernels("checkpoint", expected + forward("backward/recompute"))

    def test_the_pieces_of_a_graph_under_ddp_are_no_scopes(self):
        self.assert_kernels("ddp", forward("DistributedDataParallel/module", "module.layers"))

    def test_a_call_of_the_engine_is_a_backward_pass(self):
        self.assert_kernels("engine", forward("Net") + backward("Net"))

    def test_a_fused_kernel_lies_under_the_ancestor_of_its_parts_and_lists_them(self):
        self.assert_kernels("siblings", [["generated", "Sequential/0/fused(left, right, layer)"]])

    def test_a_kernel_of_two_layers_goes_where_most_of_it_is(self):
        self.assert_kernels("mostly_first", [["generated", "Sequential/0/0.act/fused(act, 1)"]])
        self.assert_kernels("mostly_second", [["generated", "Sequential/1/1.act/fused(0, act)"]])

    def test_compiled_code_nests_in_a_recorded_region(self):
        ((_, path),) = self.cold["kernels"]["record_function"]
        self.assertRegex(path, "^encode/Sequential/0/")

    def test_no_scope_stays_open_after_an_exception_or_at_the_end(self):
        self.assert_kernels("exception", [["after", ""]])
        self.assertEqual(self.cold["left_open"], [])

    def test_the_hook_meets_no_trouble(self):
        self.assertEqual(self.cold["warnings"] + self.warm["warnings"], [])

    def test_the_compiler_makes_the_same_graphs_and_code_as_without_the_hook(self):
        for fact in ("compiler", "breaks", "code"):
            self.assertEqual(self.cold[fact], self.untraced[fact])
        self.assertGreater(self.cold["breaks"], 0)

    def test_a_second_traced_run_compiles_nothing(self):
        self.assertGreater(self.cold["cache_misses"], 0)
        self.assertEqual(self.warm["cache_misses"], 0)

    def test_traced_and_untraced_runs_do_not_load_each_others_code(self):
        runs = (self.first_untraced, self.cold, self.warm, self.untraced)
        self.assertEqual([run["has_markers"] for run in runs], [[False], [True], [True], [False]])

    def test_a_newer_pytorch_is_mentioned_once_and_tried(self):
        rename = "import torch; torch.__version__ = type(torch.__version__)('9.0.0')"
        run = self.run_program("siblings", "mostly_first", before=rename)
        (warning,) = run["warnings"]
        self.assertIn("not 9.0.0", warning)
        self.assertEqual(run["kernels"]["siblings"], self.cold["kernels"]["siblings"])

    def test_a_pytorch_that_differs_inside_is_told_once_and_keeps_the_outer_scopes(self):
        differ = "import torch._dynamo.source as s; s.LocalSource.base = 1"
        run = self.run_program("siblings", "mostly_first", before=differ)
        (warning,) = run["warnings"]
        self.assertIn("compiled code has no scopes inside", warning)
        self.assertEqual(list(run["kernels"].values()), 2 * [[["generated", "Sequential"]]])
