"""The steps of work that the C API reported, which has durations but no starts."""

from reports import Case

US = 1000


class Reported(Case):
    def test_slow_first_steps_are_told_by_their_durations(self):
        kernels = [self.trace.eager.kernel(name) for name in "abcde"]
        for duration_us in [400] * 2 + [20] * 30:
            for kernel in kernels:
                self.trace.report(kernel, duration_us * US)
        step = self.json("report")["step"]
        self.assertEqual((step["count"], step["busy_ns"], step["wall_ns"]), (30, 100 * US, None))

    def test_the_first_step_has_the_scopes_that_opened_before_its_first_work(self):
        layers = [self.trace.eager.scope(f"layer {index}") for index in range(3)]
        bricks = [layer.scope("mlp") for layer in layers]
        kernels = [brick.kernel("gemm") for brick in bricks]
        for _ in range(10):
            for layer, brick, kernel in zip(layers, bricks, kernels):
                with self.trace.running(layer), self.trace.running(brick):
                    self.trace.report(kernel, 20 * US)
        report = self.json("report")
        self.assertEqual(report["step"]["count"], 10)
        self.assertEqual([layer["runs"] for layer in report["layers"]], [1, 1, 1])

    def test_the_loaders_scope_has_its_part_of_the_idle_time(self):
        step = self.trace.eager.scope("step")
        loader, kernel = step.scope("DataLoader"), step.kernel("k")
        for _ in range(10):
            with self.trace.running(step):
                with self.trace.running(loader):
                    self.trace.now_ns += 600 * US
                self.trace.report(kernel, 100 * US)
                self.trace.now_ns += 400 * US
        idle = [(row["cause"], row["ns"]) for row in self.json("report")["idle"]]
        self.assertEqual(idle, [("data_loader", 600 * US), ("host", 300 * US)])
