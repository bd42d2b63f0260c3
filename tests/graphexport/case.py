"""What the cases of check and diff share. Their traces are synthetic."""

import itertools
import json
import unittest

import product

HOSTILE = 'a"<b>&\\\x1b[31m\n\udcff%s'


def cast(place, src, dst):
    return place.kernel(f"cast<{src}, {dst}>", op="AsType", src_dtype=src, dst_dtype=dst)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = product.temporary_folder(self.addCleanup)
        self.serials = itertools.count()

    def write(self, trace):
        return trace.write(self.folder / f"{next(self.serials)}.sqlite")

    def text(self, status, *arguments):
        result = product.graphexport(*arguments)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def report(self, *arguments):
        """The status and the JSON."""
        result = product.graphexport(*arguments, "--json")
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return result.returncode, json.loads(result.stdout)

    def assert_refused(self, message, *arguments):
        result = product.graphexport(*arguments)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn(message, result.stderr)


def shaped(kernel, size_bytes, flops=None, dtype=None, name="aten::op", **columns):
    """Gives the kernel an operator with these least bytes and FLOPs."""
    row = {"name": name, "flops": flops, "bytes": size_bytes, "compute_dtype": dtype, **columns}
    row_id = kernel.builder.intern("operator_rows", is_first=1, **row)
    link = {"operator_id": row_id, "default_id": row_id, "is_main": 1, "varies": 0}
    kernel.builder.add("kernel_operator_rows", node_id=kernel.id, **link)
    return kernel


def counted(kernel, duration_ns, read_bytes, shared=0, **columns):
    """Gives the kernel counters, sampled in runs of that length."""
    row = {"runs": 8, "duration_ns": duration_ns, "dram_read_bytes": read_bytes, **columns}
    kernel.builder.add("counter_rows", node_id=kernel.id, shared=shared, **row)
    return kernel
