"""What the cases of check and diff share. Their traces are synthetic."""

import itertools
import json
import tempfile
import unittest
from pathlib import Path

import product

HOSTILE = 'a"<b>&\\\x1b[31m\n\udcff%s'


def cast(place, src, dst):
    return place.kernel(f"cast<{src}, {dst}>", op="AsType", src_dtype=src, dst_dtype=dst)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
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
