"""No released symbol, option or name of the Python package is gone."""

import unittest

import names
import released


class Names(unittest.TestCase):
    def test_the_build_has_each(self):
        current = names.of_build()
        for release in released.RELEASES:
            for heading, lines in release.sections("names.txt").items():
                with self.subTest(f"{heading} of {release.version}"):
                    self.assertEqual(set(lines) - current[heading], set())
