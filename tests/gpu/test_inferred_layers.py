"""Scores inferred layers: a recording is played with its ranges for the truth, and without them.

Only a recording gives the same run twice, so a live run skips these cases.
"""

import re
import sys
import unittest

import frameworks
import gpu
import product

KERNELS = """select layer, category, path, inferred from executions e join nodes n on n.id = node_id
             where kind = 'kernel' order by e.id"""
RESNET_BLOCKS = 3  # in each stage, within which transformers numbers them

# The method was tuned on these, and on `decode` and `hf_generate`.
TUNED = ["llama", "mixtral", "bert graph", "resnet", "gpt2 train", "gemma2"]
HELD_OUT = ["gpt2", "vit", "qwen2_moe", "qwen3 graph", "opt", "gpt_neox", "bert train"]

# Recordings of programs that have layers. All others have none.
NETWORKS = r"arch_|decode|example|hf_|jax_layers|llama_cpp|mlx$|torch_(?!waits|workers)"

not_live = unittest.skipIf(gpu.LIVE, "only plays recordings")


def architecture(words):
    """The name of its recording, which is made here if recordings are being made."""
    name = "_".join(["arch", *words.split()])
    if gpu.MODE == "record":
        frameworks.traced_with_hook(name, ["architectures.py", *words.split()])
    return name


def true_layer(layer, path, inferred):
    stage = re.search(r"stages\.(\d+)\.layers\.(\d+)", path)
    if layer is None or inferred:
        return None
    return RESNET_BLOCKS * int(stage[1]) + int(stage[2]) if stage else layer


@not_live
class Scores(unittest.TestCase):
    def assert_score(self, name, least=0.95):
        """A kernel counts if it lies in a layer in truth or by inference."""
        truth = gpu.replayed(name).trace.rows(KERNELS)
        found = gpu.replayed(name, ["no-ranges"]).trace.rows(KERNELS)
        self.assertEqual(len(found), len(truth))
        pairs = [(true_layer(row[0], *row[2:]), other[0]) for row, other in zip(truth, found)]
        pairs = [pair for pair in pairs if pair != (None, None)]
        share = sum(true == inferred for true, inferred in pairs) / len(pairs)
        print(f"{name}: {share:.1%} of {len(pairs)} kernels in the right layer", file=sys.stderr)
        self.assertGreaterEqual(share, least)
        self.assertEqual(*({layer for layer in side if layer is not None} for side in zip(*pairs)))
        for (_, true, *_), (_, inferred, *_) in zip(truth, found):
            if true in ("Attention", "FFN") and inferred:
                self.assertEqual(inferred, true)

    def assert_scores(self, names):
        for name in names:
            with self.subTest(name):
                self.assert_score(name)

    def test_the_architectures_that_it_was_tuned_on(self):
        self.assert_scores([*map(architecture, TUNED), "decode", "decode_casts", "hf_generate"])

    def test_those_that_were_held_out(self):
        self.assert_scores(list(map(architecture, HELD_OUT)))

    def test_compiled_code_loses_the_kernels_that_inductor_moves(self):
        """A token has 52 in layers. Four more move into the first, and four out of theirs."""
        self.assert_score("hf_compiled_generate", least=52 / 60)

    def test_a_compiled_backward_layer_starts_at_its_first_product(self):
        """Five kernels move into the first layer, and 13 of the weights' gradients to the end."""
        self.assert_score("hf_compiled_train", least=118 / 136)


@not_live
class NoneInvented(unittest.TestCase):
    def test_a_program_that_is_no_network_gets_none(self):
        paths = sorted((product.TESTS / "recordings").glob("*.rec.zst"))
        names = [path.name.removesuffix(".rec.zst") for path in paths]
        for name in [name for name in names if not re.match(NETWORKS, name)]:
            for faults in ([], ["no-ranges"]):
                with self.subTest(name, faults=faults):
                    trace = product.Trace(gpu.replayed(name, faults).folder / "db.sqlite")
                    self.assertEqual(trace.value("select count(*) from nodes where inferred"), 0)
