"""What -o makes of a file's extension, a folder and a device, in every verb."""

import json
import os
import resource
import shutil
import signal
import subprocess
import unittest

from product import GRAPHEXPORT, graphexport
from samples import REPORTS, Case, decoder, needs_graphviz

NOBODY = 65534
REPORT_LINES = ["diff db.sqlite" if verb == "diff" else verb for verb in REPORTS]


class Output(Case):
    def setUp(self):
        super().setUp()
        decoder(layers=2).write(self.db)

    def run_line(self, line, output):
        """Its stderr and the new files, which are then removed."""
        result = graphexport(*line.split(), self.db.name, "-o", output, cwd=self.folder)
        self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)
        files = {}
        for path in self.folder.rglob("*"):
            if path.is_file() and path != self.db:
                files[str(path.relative_to(self.folder))] = path.read_bytes()
                path.unlink()
        return result.stderr, files

    def files(self, line, output):
        return self.run_line(line, output)[1]

    def refuse(self, line, output, *phrases):
        self.assert_refused([*line.split(), self.db, "-o", output], *phrases, cwd=self.folder)
        self.assertEqual(os.listdir(self.folder), ["db.sqlite"])

    def test_the_extension_chooses_the_format(self):
        for verb in REPORT_LINES:
            with self.subTest(verb):
                self.assertIsInstance(json.loads(self.files(verb, "a.JSON")["a.JSON"]), dict)
        for verb, name, start in [
            ("critical-path", "a.dot", b"digraph"),
            ("graph", "a.gv", b"digraph"),
            ("export", "a.csv", b"id,"),
            ("export", "a.npz", b"PK"),
            ("export", "a.folded", b"step;"),
            ("export", "a.html", b"<!"),
        ]:
            self.assertEqual(self.files(verb, name)[name][: len(start)], start)

    def test_a_flag_comes_before_the_extension(self):
        notes, files = self.run_line("export --csv", "a.json")
        self.assertTrue(files["a.json"].startswith(b"id,"))
        self.assertIn("a.json will hold --csv output", notes)
        for line, name in ("export --perfetto", "a.json"), ("report --json", "a.txt"):
            self.assertNotIn("will hold", self.run_line(line, name)[0])

    def test_an_export_must_be_named(self):
        self.refuse("export", "a.json", "give --json or --perfetto")
        self.refuse("export", "a.txt", "export needs a format")

    def test_an_image_is_refused_by_a_verb_that_draws_none(self):
        for line in *REPORT_LINES, "stats --json", "export", "export --html", "--summary", "":
            with self.subTest(line):
                writes_dot = line.startswith(("diff", "critical-path"))
                advice = "into `dot -Tpng`" if writes_dot else "`graphexport graph` writes --png"
                self.refuse(line, "g.png", "cannot write g.png", advice)
        self.refuse("--svg", "g.png", "g.png would hold --svg output")
        self.refuse("graph", "g.jpg", "the only images", "--svg, --png or --pdf")

    @needs_graphviz
    def test_an_image_holds_the_busiest_graph_and_says_so(self):
        for name, start in ("g.png", b"\x89PNG"), ("g.pdf", b"%PDF"):
            notes, files = self.run_line("graph", name)
            self.assertEqual({path: data[:4] for path, data in files.items()}, {name: start})
            self.assertIn("this is graph 1 of 2", notes)
        self.assertEqual(
            self.run_line("graph --graph 1", "g.png"), ("", self.files("graph", "g.png"))
        )
        self.assertEqual(sorted(self.files("graph --png", "g")), ["g_0.png", "g_1.png"])

    @needs_graphviz
    def test_one_step_can_be_an_image(self):
        self.assertIn(b"one step", self.files("graph --step step", "g.svg")["g.svg"])

    def test_a_folder_gets_a_file_named_after_the_verb(self):
        for line, names in [
            *((verb, [verb.split()[0] + ".txt"]) for verb in REPORT_LINES),
            ("stats --csv", ["stats.csv"]),
            ("export --perfetto", ["export.json"]),
            ("graph", ["graph_0.dot", "graph_1.dot"]),
            ("graph --one-step", ["graph_step.dot"]),
        ]:
            with self.subTest(line):
                notes, files = self.run_line(line, "out/")
                self.assertEqual(sorted(files), [f"out/{name}" for name in names])
                self.assertIn(f"wrote out/{line.split()[0]}", notes)
                (self.folder / "out").rmdir()

    def test_an_existing_folder_needs_no_slash_unless_it_could_be_a_prefix(self):
        (self.folder / "out").mkdir()
        self.assertEqual(list(self.files("stats", "out")), ["out/stats.txt"])
        self.assertEqual(sorted(self.files("graph", ".")), ["graph_0.dot", "graph_1.dot"])
        notes, files = self.run_line("graph", "out")
        self.assertEqual(sorted(files), ["out_0.dot", "out_1.dot"])
        self.assertIn("out only starts the files' names", notes)
        self.assertIn("-o NAME.dot gives one file", self.run_line("graph --dot", "g.txt")[0])

    def test_a_device_is_written_as_it_is(self):
        (self.folder / "null").symlink_to(os.devnull)
        for line in *REPORT_LINES, "graph", "graph --one-step", "export --csr", "export --perfetto":
            with self.subTest(line):
                self.assertEqual(self.files(line, "null"), {})

    def test_a_mistake_leaves_an_older_file_alone(self):
        older = self.folder / "older"
        older.write_text("kept")
        for line in "stats --by absent", "stats --sort absent", "export --folded --step absent":
            self.assert_refused([*line.split(), self.db, "-o", older], "absent")
            self.assertEqual(older.read_text(), "kept")

    def test_a_write_that_fails_or_is_killed_leaves_an_older_file_alone(self):
        older = self.folder / "older"
        older.write_text("kept")
        for action, status in (signal.SIG_IGN, 2), (signal.SIG_DFL, -signal.SIGXFSZ):

            def limit_files(action=action):
                resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                signal.signal(signal.SIGXFSZ, action)

            for line in "report", "graph --dot", "export --perfetto", "export --html":
                with self.subTest(line, status=status):
                    name = older.rename(self.folder / ("older.dot" if "dot" in line else "older"))
                    result = graphexport(*line.split(), self.db, "-o", name, preexec_fn=limit_files)
                    self.assertEqual(result.returncode, status, result.stderr)
                    self.assertEqual(name.rename(older).read_text(), "kept")
                    self.assertEqual(set(self.folder.iterdir()), {self.db, older})

    def test_a_replaced_file_keeps_its_permissions_and_the_link_to_it(self):
        older, link = self.folder / "older", self.folder / "link"
        older.touch(0o640)
        link.symlink_to("older")
        self.output("report", self.db, "-o", link)
        self.assertEqual(older.read_text(), self.output("report", self.db))
        self.assertEqual((link.is_symlink(), older.stat().st_mode & 0o777), (True, 0o640))

    @unittest.skipUnless(os.geteuid() == 0, "needs two users")
    def test_a_file_that_may_be_written_but_not_replaced_is_written(self):
        older = self.folder / "older"
        older.write_text(100_000 * "kept")
        older.chmod(0o666)
        self.folder.chmod(0o1777)
        program = shutil.copy(GRAPHEXPORT, self.folder)
        subprocess.run([program, "report", self.db, "-o", older], user=NOBODY, check=True)
        self.assertEqual(older.read_text(), self.output("report", self.db))
        self.assertEqual(list(self.folder.glob(".*")), [])
