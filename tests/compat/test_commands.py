"""Each released command line gives its status, its files, and output of its shape."""

import functools
import shutil

import product
import released
import shape


class Commands(released.FolderCase):
    def check_section(self, release, name):
        if name in ("svg", "images") and not shutil.which("dot"):
            self.skipTest("needs Graphviz")
        traces = {path: path.read_bytes() for path in released.unpack_traces(self.folder)}
        outcomes = list(released.run_commands(release.sections("commands.txt")[name], self.folder))
        for outcome in outcomes:
            with self.subTest(outcome.command):
                self.assertEqual(str(outcome), outcome.expected, outcome.stderr)
                self.assertTrue(outcome.status != 2 or outcome.stderr, "it failed without a word")
                if outcome.base:
                    self.assertTrue(outcome.outputs != outcome.base.outputs, "it had no effect")
        current = released.shape_of_outputs(outcomes)
        self.assertEqual(shape.breaks(release.shapes("outputs.txt").get(name, {}), current), [])
        self.assertEqual([path for path, data in traces.items() if path.read_bytes() != data], [])

    def test_each_shape_has_commands(self):
        for release in released.RELEASES:
            shapes, commands = map(release.sections, ("outputs.txt", "commands.txt"))
            self.assertLessEqual(set(shapes), set(commands))

    def test_no_arguments_is_an_error(self):
        self.assertEqual(product.graphexport().returncode, 2)

    def test_the_dask_job_has_its_options(self):
        result = released.run([product.PREFIX / "bin" / "graphagent-dask", "--help"], self.folder)
        options = {"-o", "--output", "--step", "--scheduler", "--scheduler-file"}
        self.assertLessEqual(options, set(result.stdout.decode().replace(",", " ").split()))


for each in released.RELEASES:
    for section in each.sections("commands.txt"):
        test = functools.partialmethod(Commands.check_section, each, section)
        setattr(Commands, f"test_{section} of {each.version}", test)
