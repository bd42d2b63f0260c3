"""Hugging Face's generate, which compiles the model with mode="reduce-overhead", under --torch."""

import unittest
from typing import ClassVar

import compiled_llama
import frameworks
import gpu


class Generate(compiled_llama.UpcastChecks, unittest.TestCase):
    passes: ClassVar = {"": 1}

    @classmethod
    def setUpClass(cls):
        cls.traced, cls.upcast, cls.plain = frameworks.side_by_side(
            lambda: compiled_llama.traced("hf_compiled_generate", "generate"),
            lambda: compiled_llama.traced("hf_compiled_generate_upcast", "generate", "upcast"),
            lambda: gpu.LIVE and gpu.plain(["hf_compiled.py", "generate"]),
        )
