"""Traces of real programs give the steps that tests/fixtures/README.md has as their truth."""

import shutil
import sqlite3
from contextlib import closing

import product
from case import Case

MS = 10**6


class RealSteps(Case):
    def kinds(self, name, *options):
        return self.kinds_in(product.fixture(name), *options)

    def kinds_in(self, path, *options):
        report = self.report("report", path, *options)[1]
        return [report["step"], *report["other_steps"]]

    def edited(self, name, sql):
        path = shutil.copy(product.fixture(name), self.folder)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(sql)
        return path

    def assert_near(self, value, truth):
        self.assertAlmostEqual(value, truth, delta=0.05 * truth)

    def test_llama_cpp_has_its_tokens_with_graphs_or_without(self):
        for name, median_ms in ("llama", 1.52), ("llama-no-overlap", 1.69), ("llama-eager", 2.37):
            with self.subTest(name):
                token = self.kinds(name)[0]
                self.assertEqual((token["source"], token["kernels"]), ("inferred", 310))
                self.assert_near(token["count"], 200)
                self.assert_near(token["median_wall_ns"], median_ms * MS)

    def test_a_sampled_run_with_false_ends_has_steps_of_true_length(self):
        """Each token copies its logits to the host, and those copies have true starts."""
        sql = """select start_ns from executions join transfers using (node_id)
                 where direction = 'DtoH' order by id"""
        starts = product.Trace(product.fixture("llama-sampled-0.1.0")).column(sql)[-990:]
        token = self.kinds("llama-sampled-0.1.0")[0]
        self.assert_near(token["count"], 1000)
        self.assert_near(token["wall_ns"], (starts[-1] - starts[0]) / 989)

    def test_generate_keeps_prefill_and_compilation_out_of_a_token(self):
        """Eight requests of 32 tokens. A request's first token is its prefill's."""
        for name in "generate", "generate-upcast":
            with self.subTest(name):
                token, prefill = self.kinds(name)[:2]
                self.assert_near(token["count"], 8 * 31)
                self.assertTrue(2 * MS <= token["wall_ns"] <= 3.5 * MS, token["wall_ns"])
                self.assertEqual(prefill["count"], 7)  # the first one compiled

    def test_generate_has_the_same_tokens_with_its_scopes_removed(self):
        sql = """delete from scope_run_rows;
                 update execution_rows set scope_run_id = null;
                 update launch_rows set scope_run_id = null;
                 update host_call_rows set scope_run_id = null;
                 update node_rows set parent_id = null, layer = null where graph_id = 0"""
        token = self.kinds_in(self.edited("generate", sql))[0]
        self.assert_near(token["count"], 8 * 31)
        self.assert_near(token["kernels"], self.kinds("generate")[0]["kernels"])

    def test_a_few_eager_tokens_are_not_taken_for_their_layers(self):
        """The prompt and each token end with a copy of their logits."""
        for count in 6, 15:
            sql = f"""create temp table cut as select start_ns + duration_ns as ns
                          from executions join transfers using (node_id)
                          where direction = 'DtoH' order by id limit 1 offset {count};
                      delete from execution_rows where start_ns > (select ns from cut);
                      delete from host_call_rows where start_ns > (select ns from cut)"""
            token = self.kinds_in(self.edited("llama-eager", sql))[0]
            self.assertEqual((token["count"], token["kernels"]), (count - 1, 310))  # one warms up

    def test_a_training_step_holds_the_loaders_wait(self):
        (step,) = self.kinds("train")
        self.assertEqual(step["count"], 20)
        self.assert_near(step["wall_ns"], 64 * MS)

    def test_a_jitted_step_leaves_out_what_came_before_the_pause(self):
        (step,) = self.kinds("flax")
        self.assertEqual((step["name"], step["count"]), ("jit_train_step", 30))
        self.assert_near(step["wall_ns"], 10.6 * MS)

    def test_a_loss_outside_any_module_is_part_of_the_step(self):
        (step,) = self.kinds("loss-outside-modules")
        self.assertEqual(step["count"], 20)
        self.assertGreater(step["busy_ns"], 0.99 * step["wall_ns"])

    def test_batch_sizes_stay_apart_with_no_ranges(self):
        """The ranges of server-ranges show the traffic: 150, 90 and 60 tokens."""
        for name in "server", "server-other-mix":
            self.assertEqual([kind["count"] for kind in self.kinds(name)], [150, 90, 60])
        for kind in self.kinds("server"):
            self.assert_near(kind["median_wall_ns"], 2.2 * MS)

    def test_ranges_name_the_batch_sizes(self):
        for name, mean_ms in ("server-ranges", 1.69), ("server-ranges-slow-host", 2.59):
            kinds = self.kinds(name)
            self.assertEqual([k["name"] for k in kinds], ["step/bs=1", "step/bs=8", "step/bs=64"])
            count = sum(kind["count"] for kind in kinds)
            self.assert_near(count, 300)
            self.assert_near(sum(k["count"] * k["wall_ns"] for k in kinds) / count, mean_ms * MS)

    def test_a_kind_is_chosen_by_its_name_or_its_number(self):
        for choice in "bs=64", "step/*64", "3":
            self.assertEqual(self.kinds("server-ranges", "--kind", choice)[0]["count"], 60)
        path = product.fixture("server-ranges")
        self.assert_refused("2 'step/bs=8'", "report", path, "--kind", "prefill")
