"""graphexport check --budget."""

from case import Case
from synthetic import Builder

US = 1000


def server():
    """A step at bs=1 takes 500 us: 100 in `schedule`, and two layers of 50 and 150 on the GPU. At
    bs=8, which is rare, the layers take twice as long, and 30 us of sampling follow."""
    trace = Builder()
    loop = trace.eager.scope("token")
    for size, count, scale in (1, 30, 1), (8, 6, 2):
        step = loop.scope(f"bs={size}")
        schedule = step.scope("schedule")
        work = [
            (layer, layer.scope(name).kernel(f"{name}_kernel", grid=(size, 1, 1)), us * scale)
            for layer in map(step.scope, ("layer 0", "layer 1"))
            for name, us in (("attention", 50), ("mlp", 150))
        ]
        sample = step.kernel("sample") if size == 8 else None
        for _ in range(count):
            with trace.running(loop), trace.running(step):
                with trace.running(schedule):
                    trace.now_ns += 100 * US
                for layer, kernel, us in work:
                    with trace.running(layer), trace.running(kernel.parent):
                        trace.execute(kernel, us * US, launched_ns=trace.now_ns)
                if sample:
                    trace.execute(sample, 30 * US, launched_ns=trace.now_ns)
    return trace


class Budgets(Case):
    def setUp(self):
        super().setUp()
        self.path = self.write(server())

    def judge(self, text, *options):
        status, report = self.report("check", self.path, "--budget", text, *options)
        (budget,) = report["budgets"]
        self.assertEqual(status, 0 if budget["met"] else 1)
        return budget["met"], budget["measure"], budget["measured_ns"] / US, budget["over_ns"] / US

    def test_a_step_is_judged_by_its_wall_time(self):
        for glob in "step=", "token=", "bs=1=", "token/bs=1=", "":
            self.assertEqual(self.judge(f"{glob}500us"), (True, "wall", 500, 0), glob)
            self.assertEqual(self.judge(f"{glob}499us"), (False, "wall", 500, 1), glob)

    def test_scopes_and_kernels_are_judged_by_their_gpu_time_in_a_step(self):
        for glob, us in ("layer 1/mlp", 150), ("mlp", 300), ("layer *", 400), ("att*_kernel", 100):
            self.assertEqual(self.judge(f"{glob}=250us"), (us <= 250, "gpu", us, us - 250), glob)

    def test_a_scope_with_no_gpu_work_is_judged_by_its_host_time(self):
        self.assertEqual(self.judge("schedule=80us"), (False, "host", 100, 20))

    def test_another_kind_is_judged_if_it_is_named_or_has_the_only_match(self):
        self.assertEqual(self.judge("bs=8=1ms"), (True, "wall", 930, -70))
        self.assertEqual(self.judge("mlp=1ms", "--kind", "bs=8")[2], 600)
        self.assertEqual(self.judge("sample=1ms")[2], 30)

    def test_times_are_taken_as_typed(self):
        for text in "300us", " 300 µs", "0.3ms", ".3 MS", "3e-4s", "300_000ns", "300 microseconds":
            self.assertEqual(self.judge(f"mlp ={text}"), (True, "gpu", 300, 0), text)

    def test_text_says_met_or_missed_and_by_how_much(self):
        text = self.text(1, "check", self.path, "--budget", "mlp=250us", "--budget", "step=1ms")
        self.assertRegex(text, r"mlp .* missed by 50\.0 us · 20\.0%")
        self.assertRegex(text, r"step .* met by 500 us · 50\.0%")
        self.assertIn("1 of 2 budgets missed.", text)

    def test_mistakes_are_errors(self):
        for text in "mlp", "mlp=", "mlp=250", "mlp=-1us", "mlp=fast", "=1ms":
            self.assert_refused("takes GLOB=TIME with a unit", "check", self.path, "--budget", text)
        self.assert_refused("'mpl' matches no", "check", self.path, "--budget", "mpl=1ms")
        self.assert_refused(
            "'sample' matches no", "check", self.path, "--budget", "sample=1ms", "--kind", "bs=1"
        )

    def test_a_scope_with_no_times_does_not_pass(self):
        trace = Builder()
        step, graph = trace.eager.scope("step"), trace.graph("g")
        graph.scope("mlp").kernel("k")
        forward = step.scope("forward")
        for _ in range(8):
            with trace.running(step), trace.running(forward):
                trace.replay(graph, under=forward, whole_ns=100 * US)
                trace.now_ns += 10 * US
        self.path = self.write(trace)
        self.assert_refused("cannot judge", "check", self.path, "--budget", "mlp=1s")
        self.assertEqual(self.judge("forward=1s")[2], 100)
