"""A program written against a released header still compiles, links and runs."""

import product
import released


class CApi(released.FolderCase):
    def check_caller(self, header):
        caller = product.PROGRAMS / f"compat_caller_{header}"
        result = released.run([caller], self.folder, GRAPHAGENT_DB="db.sqlite")
        self.assertEqual((result.returncode, result.stdout), (0, b""), result.stderr)
        self.assertIn("UpProjection", (self.folder / "graph_0.dot").read_text())

        trace = product.Trace(self.folder / "db.sqlite")
        sql = """select name, kind, layer, count, total_ns, elements, flops, bytes
                 from nodes join node_stats on node_id = id
                 where kind not in ('other', 'scope') order by id"""
        self.assertEqual(
            trace.rows(sql),
            [
                ("Layer 3", "layer", 3, 2, 1800, None, None, None),
                ("UpProjection", "brick", 3, 2, 1400, 8192, 16384, 32768),
                ("scale", "kernel", 3, 2, 1400, None, None, None),
                ("RmsNorm", "brick", 3, 2, 400, 128, None, None),
            ],
        )
        sql = """select ptx_hash, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes
                 from kernels"""
        self.assertEqual(trace.rows(sql), [("0000000000abcdef", 2, 3, 4, 32, 5, 6, 48)])
        scopes = trace.column("select name from nodes where kind = 'scope'")
        self.assertEqual(scopes, [] if header == "0.1.0" else ["load"])

    def test_built_with_each_released_header_and_todays(self):
        for header in [*(release.version for release in released.RELEASES), "current"]:
            with self.subTest(header):
                self.folder = self.new_folder()
                self.check_caller(header)
