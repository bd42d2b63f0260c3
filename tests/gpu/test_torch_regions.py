"""`record --torch` on record_function, the DataLoader, compilation and autotuning."""

import unittest

import frameworks
import gpu


def scopes(run, path):
    sql = """select name, count from nodes join node_stats on node_id = id
             where graph_id = 0 and kind in ('scope', 'layer', 'brick') and path = ?"""
    return dict(run.trace.rows(sql, path))


class Regions(frameworks.Checks, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced, cls.counted = frameworks.side_by_side(
            lambda: frameworks.traced_with_hook("torch_regions", ["torch_regions.py"]),
            lambda: frameworks.counted(["torch_regions.py"]),
        )

    def test_a_region_is_a_scope_as_a_block_and_as_a_decorator(self):
        top = scopes(self.traced, "")
        self.assertEqual([top[name] for name in ("encode", "rank", "fails")], [5, 5, 1])
        self.assertEqual(scopes(self.traced, "fails"), {})

    def test_kernels_lie_under_their_region(self):
        sql = "select name from nodes where kind = 'kernel' and path = ?"
        self.assertIn("sin_kernel", self.traced.trace.value(sql, "encode"))
        self.assertIn("cos_kernel", self.traced.trace.value(sql, "rank"))

    def test_regions_in_a_backward_pass_leave_the_modules_paths_whole(self):
        inside = scopes(self.traced, "backward/Recomputed")
        self.assertEqual(set(inside), {"undouble", "first", "second"})
        self.assertEqual(set(scopes(self.traced, "backward")), {"Recomputed", "recompute"})
        self.assertEqual(scopes(self.traced, "backward/recompute/inner"), {"second": 1})

    def test_the_loaders_wait_is_a_scope_and_pytorchs_own_region_is_not(self):
        for workers in (0, 1):  # the fourth call finds the end
            found = scopes(self.traced, f"workers={workers}")
            self.assertEqual(found, {"DataLoader.iter": 1, "DataLoader.next": 4})
        self.assertEqual(scopes(self.traced, "workers=0/DataLoader.next"), {"read": 3})

    @gpu.live_only
    def test_a_loaders_worker_writes_no_trace(self):
        self.assertEqual(len(self.traced.traces), 1)

    def test_only_a_call_that_compiles_has_that_scope(self):
        self.assertEqual(scopes(self.traced, "first"), {"torch.compile": 1})
        self.assertEqual(scopes(self.traced, "first/torch.compile"), {})
        self.assertEqual(scopes(self.traced, "again"), {})
        self.assertEqual(scopes(self.traced, "after reset"), {"torch.compile": 1})

    def test_a_backward_pass_that_compiles_has_that_scope_too(self):
        self.assertEqual(scopes(self.traced, "gradient/backward"), {"torch.compile": 1})

    @gpu.live_only
    def test_the_hook_meets_no_trouble(self):
        self.assertNotRegex(self.traced.stderr, "graphagent: .*scope")


@gpu.live_only
class Autotuning(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced = frameworks.traced_with_hook(
            "torch_autotune", ["torch_autotune.py"], recorded=False
        )

    def test_the_result_is_right_and_every_hook_point_exists(self):
        self.assertEqual(self.traced.facts["mean"], 7)
        self.assertNotRegex(self.traced.stderr, "graphagent: .*scope")

    def test_trial_runs_lie_apart_from_the_programs_own(self):
        self.assertEqual(scopes(self.traced, "tuned"), {"triton.autotune": 2})
        self.assertEqual(scopes(self.traced, "tuned/triton.autotune"), {"triton.compile": 2})
        sql = """select sum(count) from nodes join node_stats on node_id = id
                 where name = 'double_kernel' and path = 'tuned'"""
        self.assertEqual(self.traced.trace.value(sql), self.traced.facts["calls"])

    def test_a_capture_is_no_compilation(self):
        self.assertIn("torch.compile", scopes(self.traced, "compiled"))
        sql = "select distinct path from nodes where kind = 'kernel' and graph_id > 0"
        self.assertEqual(self.traced.trace.column(sql), ["compiled"])
