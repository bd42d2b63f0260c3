"""The released views and ready queries have their columns, in order, with values of their types."""

import released
import shape

SHAPES = released.shapes("sql.txt")


class Sql(released.FolderCase):
    def assert_shapes(self, traces):
        for name, expected in SHAPES.items():
            with self.subTest(name):
                self.assertEqual(shape.breaks(expected, released.shape_of_sql(name, traces)), [])

    def test_on_new_traces(self):
        self.assert_shapes([released.record(name, self.folder) for name in released.RECIPES])

    def test_on_released_traces(self):
        released.unpack_traces(self.folder)
        self.assert_shapes([self.folder / f"{name}.sqlite" for name in released.RECIPES])
