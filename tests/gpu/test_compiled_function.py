"""A training step whose loss function is compiled in the default mode, under --torch."""

import unittest
from typing import ClassVar

import compiled_llama


class Function(compiled_llama.Checks, unittest.TestCase):
    passes: ClassVar = {"": 1, "backward/": 2}
    compiled = "(name glob 'triton_*' or op in ('Matmul', 'Attention'))"

    @classmethod
    def setUpClass(cls):
        cls.traced = compiled_llama.traced("hf_compiled_function", "train-function")
