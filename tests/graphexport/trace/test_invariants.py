"""Times that cannot be true get a warning in every report, and fail `check`."""

import json
import lzma

import product
from reports import Case
from synthetic import Builder, chain, edge

US, MS = 1000, 1_000_000


class Invariants(Case):
    def breaches(self):
        return product.Trace(self.trace.write(self.db)).impossible_times()

    def chain_of_two(self, **columns):
        self.graph = self.trace.graph("decode")
        self.first, self.second = self.graph.kernel("first"), self.graph.kernel("second")
        chain(self.first, self.second, **columns)

    def replay(self, overlap_ns):
        timings = {self.first: (0, 100 * US + overlap_ns), self.second: (100 * US, 100 * US)}
        self.trace.replay(self.graph, timings)

    def test_a_chain_may_not_overlap_itself(self):
        self.chain_of_two()
        self.replay(2 * US)
        self.assertEqual(self.breaches(), {})
        self.replay(50 * US)
        self.assertIn("in replay 2, node 1 ends 50.0 us", self.breaches()["overlap along an edge"])

    def test_a_copy_may_overlap_only_the_replays_of_other_streams(self):
        self.chain_of_two()
        copy = self.trace.eager.node("memcpy", "memcpy DtoD")
        for stream, breaches in (8, []), (7, ["overlap in a stream"]):
            start_ns = self.trace.now_ns
            self.trace.execute(copy, 150 * US, stream=stream)
            self.trace.now_ns = start_ns + US
            self.replay(0)
            self.assertEqual(list(self.breaches()), breaches)

    def test_a_copy_whose_end_cupti_moved_past_five_replays_is_found(self):
        breaches = product.Trace(product.fixture("false-copy-end")).impossible_times()
        self.assertIn("after work of replay 1,", breaches["overlap in a stream"])

    def test_a_programmatic_edge_allows_overlap(self):
        self.chain_of_two(programmatic=1)
        self.replay(50 * US)
        self.assertEqual(self.breaches(), {})

    def test_the_iterations_of_a_loop_are_not_taken_for_an_overlap(self):
        graph = self.trace.graph("loop")
        loop = graph.node("conditional", "while")
        first, second = (graph.kernel(name, owner=loop, body=0) for name in "ab")
        chain(first, second)
        self.trace.replay(graph, [(first, MS), (second, MS)] * 3)
        self.assertEqual(self.breaches(), {})

    def test_a_long_run_is_checked_to_its_end(self):
        self.chain_of_two()
        for _ in range(10_000):
            self.replay(0)
        self.replay(50 * US)
        self.assertIn("in replay 10001,", self.breaches()["overlap along an edge"])

    def test_work_lies_within_the_run(self):
        kernel = self.trace.eager.kernel("k")
        self.trace.execute(kernel, 10 * MS, start_ns=0)
        self.assertEqual(self.breaches(), {})
        self.trace.meta["end_ns"] = 4 * MS
        self.assertIn("ends 6.00 ms after the run", self.breaches()["outside the run"])
        self.trace.execute(kernel, MS, start_ns=-3 * MS)
        self.assertIn("starts 3.00 ms before the run", self.breaches()["outside the run"])

    def test_busy_is_at_most_elapsed(self):
        self.trace.execute(self.trace.eager.kernel("k"), MS)
        self.trace.device["busy_ns"] = 2 * MS
        self.assertIn("busy for 2.00 ms out of 1.00 ms", self.breaches()["busy beyond elapsed"])

    def await_kernels(self, sync_name, streams, has_scope=True, sync_delay_ns=0):
        """Each kernel takes 9 ms, and the call after it returns 4 ms after its launch."""
        self.trace = trace = Builder()
        place = trace.eager.scope("step") if has_scope else trace.eager
        kernel, sync = place.kernel("k"), place.node("sync", sync_name)
        edge(kernel, sync, count=len(streams))

        def launch_and_wait(stream):
            start_ns = trace.now_ns
            trace.execute(kernel, 9 * MS, stream=stream)
            trace.now_ns = start_ns + sync_delay_ns
            trace.host_call(sync, 4 * MS - sync_delay_ns)
            trace.now_ns = start_ns + 10 * MS

        for stream in streams:
            if has_scope:
                with trace.running(place):
                    launch_and_wait(stream)
            else:
                launch_and_wait(stream)
        return self.breaches()

    def test_work_ends_before_the_sync_that_awaited_it(self):
        for name in ("context sync", "stream sync"):
            self.assertIn("ends 5.00 ms after", self.await_kernels(name, [7, 7])["past its sync"])

    def test_with_no_ranges_the_work_must_have_begun_before_the_sync(self):
        self.assertEqual(self.await_kernels("context sync", [7], has_scope=False), {})
        late = self.await_kernels("context sync", [7], has_scope=False, sync_delay_ns=2 * MS)
        self.assertEqual(list(late), ["past its sync"])

    def test_a_sync_that_may_have_awaited_other_work_proves_nothing(self):
        self.assertEqual(self.await_kernels("stream sync", [7, 8, 7, 8]), {})
        self.assertEqual(self.await_kernels("event sync", [7, 7]), {})


class SampledByTheFirstRelease(Case):
    """llama.cpp, whose replays of 1 ms that release stored as lasting 100 ms."""

    def setUp(self):
        super().setUp()
        packed = product.TESTS / "fixtures" / "llama-sampled-0.1.0.sqlite.xz"
        self.db.write_bytes(lzma.decompress(packed.read_bytes()))

    def test_check_fails_and_names_the_cause(self):
        result = product.graphexport("check", self.db, "--json")
        finding = json.loads(result.stdout)["findings"][0]
        self.assertEqual((result.returncode, finding["code"]), (1, "impossible_times"))
        self.assertIn("0.1.0 stored false ends", finding["problem"])

    def test_every_report_warns(self):
        verbs = [
            [verb, self.db] for verb in ("stats", "critical-path", "headroom", "check", "source")
        ]
        verbs += [[verb, self.db, self.db] for verb in ("diff", "ranks")]
        files = ["--dot", "--csv", "--csr", "--perfetto"]
        formats = [[self.db, flag] for flag in ("--summary", "--tree", "--json", "--folded")]
        formats += [[self.db, flag, "-o", self.db.parent / flag[2:]] for flag in files]
        for words in verbs + formats:
            with self.subTest(words):
                result = product.graphexport(*words)
                self.assertIn("times that cannot be true", result.stdout + result.stderr)
