"""Hugging Face's generate, with module scopes from `record --torch`."""

import shutil
import sqlite3
import unittest
from contextlib import closing

import frameworks

PROGRAM = ["hf_generate.py"]
MODEL = "generate/long/step/LlamaForCausalLM"


class Generate(frameworks.Checks, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.traced, cls.counted = frameworks.side_by_side(
            lambda: frameworks.traced_with_hook("hf_generate", PROGRAM),
            lambda: frameworks.counted(PROGRAM),
        )

    def test_ten_times_the_steps_add_no_nodes(self):
        self.assert_long_phase_adds_no_nodes("generate")

    def test_an_eager_execution_takes_at_most_32_bytes(self):
        """Dropping a table frees its pages, and so tells its size."""
        trace = self.traced.trace
        copy = shutil.copy(trace.path, self.traced.folder / "copy")
        with closing(sqlite3.connect(copy)) as database:
            database.execute("drop table execution_rows")
            sql = "select freelist_count * page_size from pragma_freelist_count, pragma_page_size"
            (size,) = database.execute(sql).fetchone()
        count = trace.value("select count(launched_ns) from executions")
        self.assertTrue(20 < size / count <= 32, (size, count))

    def test_each_layer_runs_once_a_token(self):
        sql = """select name, layer, count from nodes join node_stats on node_id = id
                 where kind = 'layer' and path = ? order by layer"""
        tokens = 10 * self.traced.facts["new_tokens"]
        expected = [(f"model.layers.{index}", index, tokens) for index in range(2)]
        self.assertEqual(self.traced.trace.rows(sql, f"{MODEL}/model"), expected)

    def test_kernels_lie_under_their_modules_and_have_their_categories(self):
        sql = "select distinct op, category from nodes where kind = 'kernel' and path = ?"
        layer = "model.layers.1"
        for module, leaf, expected in (
            ("self_attn", "q_proj", ("Matmul", "Attention")),
            ("mlp", "down_proj", ("Matmul", "FFN")),
            ("mlp", "act_fn", ("Elementwise", "FFN")),
        ):
            path = f"{MODEL}/model/{layer}/{layer}.{module}/{layer}.{module}.{leaf}"
            self.assertEqual(self.traced.trace.rows(sql, path), [expected], path)
