"""Runs the reports on a synthetic trace, for the tests of this folder."""

import json
import unittest

from product import graphexport, temporary_folder
from synthetic import Builder


class Case(unittest.TestCase):
    """Tests build `self.trace`; each report writes it first."""

    def setUp(self):
        self.db = temporary_folder(self.addCleanup) / "db.sqlite"
        self.trace = Builder()

    def run_report(self, verb, *options):
        self.trace.write(self.db)
        words = [self.db, "--summary"] if verb == "summary" else [verb, self.db]
        return graphexport(*words, *options)

    def text(self, verb, *options):
        result = self.run_report(verb, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def json(self, verb, *options):
        return json.loads(self.text(verb, "--json", *options))

    def assert_refused(self, phrase, verb, *options):
        result = self.run_report(verb, *options)
        self.assertEqual((result.returncode, result.stdout), (2, ""), result.stderr)
        self.assertIn(phrase, result.stderr)

    def repeat(self, scope, count, *work):
        """`count` runs of an eager scope, each with the (node, duration) pairs of `work`."""
        for _ in range(count):
            with self.trace.running(scope):
                for node, duration_ns in work:
                    self.trace.execute(node, duration_ns)


def column(rows, key, by="name"):
    return {row[by]: row[key] for row in rows}
