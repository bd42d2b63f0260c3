# tier: interop
"""--csr, as SciPy and NumPy load it."""

import io
import os
import subprocess
import unittest
import zipfile

from exports import HOSTILE_NAMES, Case, decoder, named
from product import GRAPHEXPORT, Trace
from synthetic import Builder, edge

try:
    import numpy as np
    from scipy import sparse
    from scipy.sparse import csgraph
except ImportError:
    sparse = None


@unittest.skipUnless(sparse, "needs SciPy")
class Csr(Case):
    def load(self, *options):
        """The matrix and the other arrays, from a pipe."""
        command = [GRAPHEXPORT, self.db, "--csr", *options]
        content = subprocess.run(command, capture_output=True, check=True).stdout
        self.assertIsNone(zipfile.ZipFile(io.BytesIO(content)).testzip())
        matrix = sparse.load_npz(io.BytesIO(content))
        matrix.check_format(full_check=True)
        self.assertTrue(matrix.has_canonical_format)
        return matrix, dict(np.load(io.BytesIO(content), allow_pickle=False))

    def test_a_walk_of_the_matrix_follows_the_dependencies(self):
        decoder().write(self.db)
        matrix, arrays = self.load("--graph", "1")
        order = csgraph.breadth_first_order(matrix, 0, return_predecessors=False)
        self.assertEqual(list(arrays["names"][order]), ["embed", *["rms<float>", "up", "down"] * 2])
        self.assertEqual(list(arrays["mean_ns"][order]), [40, 100, 700, 200, 100, 900, 200])
        self.assertEqual(list(arrays["node_ids"][order]), [1, 3, 5, 6, 8, 10, 11])
        self.assertEqual(arrays["total_ns"][arrays["kinds"] == "kernel"].sum(), 6720)

    def test_edges_of_two_kinds_are_one_entry_that_weighs_their_counts(self):
        trace = Builder()
        a, b, c = map(trace.eager.kernel, "abc")
        edge(a, b, "sequence", count=5)
        edge(a, c, "depends", count=1)
        edge(a, b, "depends", count=2)
        edge(b, c, "sequence", count=4)
        edge(c, a, "sequence", count=3)
        trace.write(self.db)
        matrix, arrays = self.load()
        self.assertEqual(matrix.toarray().tolist(), [[0, 7, 1], [0, 0, 4], [3, 0, 0]])
        self.assertTrue(np.isnan(arrays["mean_ns"]).all())

    def test_the_hierarchy_of_a_selection_is_numbered_anew(self):
        decoder().write(self.db)
        matrix, arrays = self.load("--scope", "layer 1/mlp", "--hierarchy")
        self.assertEqual(list(arrays["names"]), ["layer 1", "mlp", "up", "down"])
        self.assertEqual(list(matrix.indptr), [0, 1, 3, 3, 3])
        self.assertEqual(list(matrix.indices), [1, 2, 3])

    def test_hostile_names_come_back_and_a_long_one_is_cut(self):
        named([*HOSTILE_NAMES, "é" * 50_000]).write(self.db)
        self.assertEqual(
            list(self.load("--depth", "1")[1]["names"]),
            [*(name.replace("\udcff", "\ufffd") for name in HOSTILE_NAMES), "é" * 127 + "…"],
        )

    def test_kernels_have_their_source_lines(self):
        trace = Builder()
        scope = trace.eager.scope("step")
        scope.kernel("a", file="/src/a.cu", line=42)
        scope.kernel("b")
        scope.kernel("c", file=f"/{'x' * 200}/src/c.cu", line=7)
        trace.write(self.db)
        arrays = self.load()[1]
        self.assertEqual(list(arrays["files"]), ["", "/src/a.cu", "", "src/c.cu"])
        self.assertEqual(list(arrays["lines"]), [0, 42, 0, 7])

    def test_an_empty_trace_is_an_empty_matrix(self):
        Builder().write(self.db)
        self.assertEqual(self.load()[0].shape, (0, 0))

    def test_a_recordings_entries_are_its_edges(self):
        self.play("fork_join")
        matrix, arrays = self.load()
        sources, targets = (arrays["node_ids"][rows].tolist() for rows in matrix.nonzero())
        sql = "select distinct src, dst from edges where kind not in ('contains', 'launches')"
        self.assertEqual(list(zip(sources, targets)), sorted(Trace(self.db).rows(sql)))


class Terminal(Case):
    def test_a_terminal_is_spared_the_bytes(self):
        Builder().write(self.db)
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        result = subprocess.run(
            [GRAPHEXPORT, self.db, "--csr"], stdout=terminal, stderr=subprocess.PIPE, check=False
        )
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"give -o", result.stderr)
