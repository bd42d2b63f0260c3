# tier: interop
"""The floor library, fed recordings of a real GPU by the player."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import bench_path  # noqa: F401
import product
from benchmark import tracers
from benchmark.session import Product, Session

STANDIN_CUPTI = product.PROGRAMS / "standin" / "libcupti.so.13"


class Floor(unittest.TestCase):
    def play(self, name, cupti=STANDIN_CUPTI):
        """The player's process, and what the benchmark makes of the floor's output."""
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch)
            session = Session(Product(product.PREFIX), output, cupti=cupti)
            launch = tracers.launch(session, "floor", output)
            done = subprocess.run(
                product.player(name),
                env={**os.environ, **launch.environment},
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
            )
            return done, tracers.inspect("floor", output)

    def test_it_counts_every_kernel_copy_and_memset_and_sees_launches_and_ranges(self):
        done, found = self.play("example")
        self.assertEqual(done.returncode, 0, done.stderr)
        executions = 1 + 22 + 20 * 22  # the weights' fill, an eager step and 20 replays
        self.assertEqual(found, {"executions": executions, "saw_range": True, "faults": []})

    def test_without_cupti_it_ends_the_program_rather_than_look_cheap(self):
        done, found = self.play("example", cupti=Path("/missing/libcupti.so"))
        self.assertEqual(done.returncode, 1)
        self.assertIn("floor: cannot load CUPTI", done.stderr)
        self.assertIn("its output cannot be read", found["faults"][0])
