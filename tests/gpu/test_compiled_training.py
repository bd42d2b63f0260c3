"""A training step of a model that is compiled with mode="reduce-overhead", under --torch."""

import unittest
from typing import ClassVar

import compiled_llama
import frameworks
import gpu


class Training(compiled_llama.UpcastChecks, unittest.TestCase):
    passes: ClassVar = {"": 1, "backward/": 2}

    @classmethod
    def setUpClass(cls):
        cls.traced, cls.upcast, cls.plain = frameworks.side_by_side(
            lambda: compiled_llama.traced("hf_compiled_train", "train"),
            lambda: compiled_llama.traced("hf_compiled_train_upcast", "train", "upcast"),
            lambda: gpu.LIVE and gpu.plain(["hf_compiled.py", "train"]),
        )
