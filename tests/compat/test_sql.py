"""The released views and ready queries have their columns, in order, with values of their types."""

import product
import released
import shape


class Sql(released.FolderCase):
    def assert_shapes(self, trace_of):
        for release in released.RELEASES:
            traces = [trace_of(release, name) for name in release.trace_names()]
            for name, expected in release.shapes("sql.txt").items():
                with self.subTest(f"{name} of {release.version}"):
                    current = released.shape_of_sql(name, traces)
                    self.assertEqual(shape.breaks(expected, current), [])

    def test_on_new_traces(self):
        """One that needs a GPU is copied into today's tables and views instead."""
        released.unpack_traces(self.folder)
        new = self.new_folder()

        def trace_of(release, name):
            if name in release.recipes:
                return release.record(name, new)
            old, copy = self.folder / f"{name}.sqlite", new / f"{name}.sqlite"
            product.graphexport("annotate", old, "-o", copy).check_returncode()
            return copy

        self.assert_shapes(trace_of)

    def test_on_released_traces(self):
        released.unpack_traces(self.folder)
        self.assert_shapes(lambda release, name: self.folder / f"{name}.sqlite")
