# tier: interop
"""The page of a real run: the recording of the example program, played through the agent."""

import product
from pages import PageCase


class RecordingTest(PageCase):
    def test_the_example_opens_on_its_graph_with_its_two_branches(self):
        play = product.PROGRAMS / "play"
        if not play.exists():
            self.skipTest("the player was not built")
        path = self.folder / "example.sqlite"
        recording = product.TESTS / "recordings" / "example.rec.zst"
        done = product.graphexport("record", "-o", path, "--", play, recording)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.show(path)
        self.assertEqual(self.page.text("#details h2"), "graph 1: decode")
        self.assertEqual((self.facts()["Holds"], self.facts()["Runs"]), ("19 kernels", "20"))
        self.assertEqual(self.page.evaluate("timeline.bars.length"), 22)

        self.page.click("#graph .box", "layer 0 … layer 1", times=2)
        self.assertEqual(len(self.boxes()), 8)
        self.assertEqual(len(set(self.page.each("#graph .box", "e.getBoundingClientRect().y"))), 5)
