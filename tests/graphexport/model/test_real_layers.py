"""Traces of real programs give the layers that tests/fixtures/README.md has as their truth."""

import json

import product
from pictures import has_cycle
from samples import Case


class RealLayers(Case):
    def summary(self, name):
        return json.loads(self.output("report", product.fixture(name), "--json"))

    def kernels(self, name, source):
        """Of each layer in a step, and of the step."""
        report = json.loads(self.output("report", product.fixture(name), "--json", "--top", "0"))
        layers = sorted(report["layers"], key=lambda row: row["index"])
        self.assertEqual([row["index"] for row in layers], list(range(len(layers))))
        self.assertEqual({row["source"] for row in layers}, {source})
        return [row["kernels"] for row in layers], report["step"]["kernels"]

    def test_llama_cpp_has_16_with_graphs_or_without(self):
        """The last layer picks the rows whose logits are wanted, and so adds without fusing."""
        for name in ("llama", "llama-no-overlap", "llama-eager", "llama-sampled-0.1.0"):
            self.assertEqual(self.kernels(name, "inferred"), ([19] * 15 + [22], 310), name)

    def test_mlx_has_16_across_its_three_graphs(self):
        self.assertEqual(self.kernels("mlx", "inferred"), ([17] * 16, 279))

    def test_every_version_of_a_graph_and_the_prompt_have_them(self):
        sql = """select graph_id, count(*) from nodes where kind = 'layer' and inferred
                 group by graph_id"""
        self.output("annotate", product.fixture("llama"), "-o", self.db)
        self.assertEqual(product.Trace(self.db).rows(sql), [(0, 16), (1, 16), (2, 16)])

    def test_diff_puts_mlxs_planted_casts_in_layer_5(self):
        pair = product.fixture("mlx"), product.fixture("mlx-upcast")
        report = json.loads(product.graphexport("diff", *pair, "--json", "--top", "0").stdout)
        casts = [change for change in report["changes"] if change["op"] == "AsType"]
        self.assertEqual((casts[0], casts[0]["count"]), (report["changes"][0], 5))
        self.assertEqual(
            {cast["scope"] for cast in casts}, {"gpu::eval/layer 5/ffn/AsType::eval_gpu"}
        )

    def test_diff_puts_a_compiled_models_planted_cast_in_layer_2(self):
        pair = product.fixture("generate"), product.fixture("generate-upcast")
        first = json.loads(product.graphexport("diff", *pair, "--json").stdout)["changes"][0]
        self.assertEqual((first["op"], first["scope"]), ("AsType", "LlamaForCausalLM/layer 2/ffn"))
        self.assertEqual(self.kernels("generate-upcast", "inferred")[0], [21, 17, 17, 17])

    def test_compiled_generate_has_4_in_its_decode_step(self):
        """The first also computes the rotary table and the mask, which all four use."""
        self.assertEqual(self.kernels("generate", "inferred")[0], [21, 17, 17, 17])

    def test_a_server_that_calls_only_the_modules_has_4(self):
        self.assertEqual(self.kernels("server", "range")[0], [12] * 4)

    def test_a_single_linear_module_has_none(self):
        self.assertEqual(self.summary("loss-outside-modules")["layers"], [])

    def test_no_graph_is_drawn_with_a_cycle(self):
        for name in ("llama", "mlx", "mlx-upcast", "generate", "flax", "server"):
            for fold in ("--fold", "--no-fold"):
                dot = self.output("graph", product.fixture(name), "--graph", "1-99", fold)
                self.assertIn("->", dot)
                self.assertFalse(has_cycle(dot), (name, fold))
