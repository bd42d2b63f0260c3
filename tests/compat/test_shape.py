"""The comparison of shapes lets additions pass, and nothing else."""

import unittest

import shape

ROWS = [{"kind": "kernel", "ns": 5, "share": 0.5, "file": None}, {"kind": "scope", "ns": None}]


def breaks(first, second=ROWS[1]):
    return shape.breaks(shape.of_json([ROWS]), shape.of_json([[first, second]]))


def csv_breaks(text):
    return shape.breaks(shape.of_csv(["id,name\n1,a\n"]), shape.of_csv([text]))


class Shapes(unittest.TestCase):
    def test_additions_pass(self):
        self.assertEqual(breaks({**ROWS[0], "new": {"a": 1}, "file": "a.cu", "share": 1}), [])
        self.assertEqual(csv_breaks("id,name,new\n1,a,2\n"), [])

    def test_a_removed_key_is_found(self):
        self.assertEqual(breaks({"kind": "kernel", "ns": 5, "file": None}), ["$[].share is gone"])
        self.assertEqual(breaks(ROWS[0], {"kind": "scope"}), ["$[].ns can now be absent"])

    def test_another_type_is_found(self):
        for value, now in (5.0, "real | null"), ("5", "string | null"), (None, "null"):
            found = breaks({**ROWS[0], "ns": value})
            self.assertEqual(found, [f"$[].ns was integer | null and is {now}"])
        self.assertEqual(csv_breaks("id,name\n1 us,a\n"), ["1:id was integer and is string"])

    def test_a_renamed_term_is_found(self):
        self.assertEqual(breaks({**ROWS[0], "kind": "work"}), ['$[].kind is no longer "kernel"'])

    def test_a_moved_column_is_found(self):
        self.assertEqual(csv_breaks("id,new,name\n1,2,a\n"), ["2:name is gone"])
