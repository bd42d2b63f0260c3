"""The stack sampler, and the places that the benchmark gives its samples."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import bench_path  # noqa: F401
import product
from benchmark import comparison, stacks, time_slices, tracers
from benchmark.session import Product, Session
from benchmark.stacks import Sample


class Places(unittest.TestCase):
    def test_a_stack_belongs_to_the_layer_that_caused_its_work(self):
        for stack, place in {
            "": "program",
            "other other": "program",
            "other tracer other": "ranges",
            "other driver other": "driver",
            "driver waiting gate other": "waiting",
            "driver cupti driver gate other": "cupti",
            "other tracer cupti driver other": "callbacks",
            "driver tracer cupti driver other": "queries",
            "cupti tracer tracer cupti waiting other": "queries",
            "tracer cupti driver tracer cupti driver other": "queries",
            "other gate other": "gate",
            "tracer gate other": "gate",
        }.items():
            with self.subTest(stack):
                self.assertEqual(stacks.place_of(stack.split()), place)

    def test_a_sample_stands_for_the_processs_own_time_since_the_last(self):
        clock = time_slices.Clock()
        clock.add_slice(0, 100)
        clock.add_slice(1000, 1200)
        places = {10: "cupti", 80: "driver", 1010: "gate", 1020: "driver", 1150: "cupti"}
        samples = [Sample(*each) for each in places.items()]
        run = {"start_ns": 20, "end_ns": 1020, "mean_ns": 50}
        run = comparison.in_own_time(run, clock, samples)
        self.assertEqual(run["mean_ns"], 5)
        found = {place: share for place, share in run["shares"].items() if share}
        self.assertEqual(found, {"driver": 0.7, "gate": 0.3})


class Sampler(unittest.TestCase):
    PROGRAM = """
import ctypes, signal, sys, time
driver = ctypes.CDLL(sys.argv[1])
for place, sleep in (
    ("program", lambda count: [signal.pause() for _ in range(count)]),
    ("driver", driver.cuLaunchKernel),
    ("driver", driver.cuWithFalseUnwindTable),
    ("waiting", driver.cuStreamSynchronize),
):
    start_ns = time.monotonic_ns()
    sleep(50)
    print(place, start_ns, time.monotonic_ns())
"""

    def test_a_thread_is_found_where_it_sleeps_even_under_a_false_unwind_table(self):
        with tempfile.TemporaryDirectory() as scratch:
            folder, launch = Path(scratch), tracers.Launch()
            stacks.add_sampler(Session(Product(product.PREFIX), folder), launch, folder)
            driver = product.PROGRAMS / "sleeping/libcuda.so.1"
            lines = subprocess.check_output(
                [sys.executable, "-c", self.PROGRAM, driver],
                env={**os.environ, **launch.environment},
                text=True,
                timeout=60,
            ).splitlines()
            samples = stacks.read(folder)
        self.assertEqual(len(lines), 4)
        for place, start_ns, end_ns in map(str.split, lines):
            found = [s.place for s in samples if int(start_ns) < s.time_ns < int(end_ns)]
            self.assertGreaterEqual(found.count(place), 50, found)
