"""The layout's rules: no cycle between modules, and no include from a layer that is not below."""

import collections
import graphlib
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from product import TESTS

PROJECT = TESTS.parent
ROOTS = ["agent", "tools/graphexport"]


def includes(root):
    """Maps each module, a .c file with its .h, to the other modules that it includes."""
    graph = {}
    for file in root.rglob("*.[ch]"):
        module = file.relative_to(root).with_suffix("").as_posix()
        names = re.findall(r'^#\s*include "(.+)\.h"', file.read_text("utf-8"), re.MULTILINE)
        graph.setdefault(module, set()).update(set(names) - {module})
    return graph


def find_cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


class Product(unittest.TestCase):
    def test_no_module_includes_itself_through_others(self):
        for root in ROOTS:
            graph = includes(PROJECT / root)
            self.assertGreater(len(graph), 10)
            self.assertEqual(find_cycle(graph), [], f"in {root}, each includes the next")

    def test_includes_start_at_a_root(self):
        """A relative include would get past both the layers and the search for cycles."""
        for root in ROOTS:
            for module, names in includes(PROJECT / root).items():
                relative = [name for name in names if "/" not in name or ".." in name]
                self.assertEqual(relative, [], f"in {root}/{module}")

    def test_no_two_headers_define_the_same_type(self):
        """Or no file could include both, and one word would mean two things."""
        for root in ROOTS:
            text = "".join(file.read_text("utf-8") for file in (PROJECT / root).rglob("*.h"))
            tags = collections.Counter(re.findall(r"\b(?:struct|enum|union) (\w+) \{", text))
            self.assertGreater(len(tags), 10)
            self.assertEqual([tag for tag, count in tags.items() if count > 1], [], f"in {root}")


class MadeUpProject(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.write("low/a.h", "int a(void);")
        self.write("low/a.c", '#include "low/a.h"')
        self.write("high/b.h", '#include "low/a.h"')
        self.write("high/b.c", '#include "high/b.h"')

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text + "\n")

    def cmake(self, *arguments):
        return subprocess.run(
            ["cmake", *arguments], cwd=self.root, capture_output=True, text=True, check=False
        )

    def test_a_cycle_through_a_source_file_is_found(self):
        self.assertEqual(find_cycle(includes(self.root)), [])
        self.write("low/a.c", '#include "high/b.h"')
        self.assertEqual(set(find_cycle(includes(self.root))), {"low/a", "high/b"})

    def test_an_include_from_a_higher_layer_does_not_compile(self):
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.22)
                project(layers C)
                include("{PROJECT}/tools/cmake/layers.cmake")
                add_layer(low low)
                add_layer(high high low)""",
        )
        for arguments in (["-G", "Ninja", "-B", "out"], ["--build", "out"]):
            result = self.cmake(*arguments)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

        self.write("low/a.c", '#include "high/b.h"')
        result = self.cmake("--build", "out", "--clean-first")
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"high/b\.h.*(No such file|not found)")
