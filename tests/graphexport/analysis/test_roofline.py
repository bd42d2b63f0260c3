"""The roofline of kernels and scopes, in every report.

In 1 us the synthetic GPU moves 1 MB, and does 25.6 million FLOPs in float32 or 409.6 in bfloat16.
"""

from case import Case, counted, shaped
from headroom_programs import FULL, US, Program, serial
from synthetic import Builder

MB = 10**6
BFLOAT16_US = 409_600_000
LAYER = {
    "flops": 180 * BFLOAT16_US,
    "bytes": 110 * MB,
    "roof_share": (180 + 80) / 400,
    "bound": "compute",
    "source": "measured+shapes",
}


def one(describe, us=100, name="k", **columns):
    """Steps of one kernel, which `describe` gives its figures."""
    return serial(lambda step: [(describe(step.kernel(name, **{**FULL, **columns})), us)])


def backlog():
    """Host-bound steps, of which those after one long kernel find the device behind."""
    program = Program()
    first, second = (shaped(program.step.kernel(name, **FULL), MB) for name in "ab")
    for index, _ in enumerate(program.steps(12)):
        program.launch(first, 50, host_us=100)
        program.launch(second, 600 if index == 5 else 50, host_us=100, stream=8)
    return program.trace


def two_layers():
    """Each has a matmul at 60% of the bfloat16 peak, and a norm at 80% of the bandwidth."""
    program, layers = Program(), {}
    for layer in map(program.step.scope, ("layer 0", "layer 1")):
        gemm = layer.scope("mlp").kernel("gemm", **FULL)
        rms = layer.scope("norm").kernel("rms", **FULL)
        layers[layer] = (
            (shaped(gemm, 30 * MB, 180 * BFLOAT16_US, "bfloat16"), 300),
            (counted(rms, 100 * US, 80 * MB), 100),
        )
    for _ in program.steps():
        for layer, work in layers.items():
            with program.trace.running(layer):
                for kernel, us in work:
                    with program.trace.running(kernel.parent):
                        program.launch(kernel, us)
        program.sync()
    return program.trace


class RooflineCase(Case):
    def json(self, verb, trace, *options):
        path = self.write(trace) if isinstance(trace, Builder) else trace
        return self.report(verb, path, *options)[1]

    def assert_point(self, point, **expected):
        actual = {key: point[key] for key in expected}
        rounded = {key: round(x, 6) if isinstance(x, float) else x for key, x in actual.items()}
        self.assertEqual(rounded, expected)

    def assert_kernel(self, trace, *options, **expected):
        (kernel,) = self.json("report", trace, *options)["kernels"]
        self.assert_point(kernel["roofline"], **expected)


class Kernels(RooflineCase):
    def test_flops_are_held_against_the_peak_of_their_dtype(self):
        for dtype, name, precision, share in (
            ("float32", "sgemm", "float32", 0.8),
            ("float32", "xmma_gemm_tf32", "tf32", 0.1),
            ("bfloat16", "gemm", "bfloat16", 0.05),
            ("float8_e4m3", "gemm", "float8", 0.025),
        ):
            trace = one(lambda k, dtype=dtype: shaped(k, MB, 2048 * MB, dtype), name=name)
            self.assert_kernel(
                trace, precision=precision, roof_share=share, bound="compute", source="shapes"
            )

    def test_float32_that_beats_its_peak_ran_on_tensor_cores(self):
        trace = one(lambda k: shaped(k, MB, 10240 * MB, "float32"))
        self.assert_kernel(trace, precision="tf32", roof_share=0.5)

    def test_a_given_peak_is_of_the_given_precision_or_else_of_all(self):
        trace = one(lambda k: shaped(k, MB, 2048 * MB, "bfloat16"))
        self.assert_kernel(trace, "--peak-tflops", "40.96", roof_share=0.5)
        self.assert_kernel(trace, "--peak-tflops", "40.96", "--precision", "bf16", roof_share=0.5)
        self.assert_kernel(trace, "--peak-tflops", "40.96", "--precision", "fp8", roof_share=0.05)
        self.assert_kernel(trace, "--peak-gbps", "100", roof_share=0.1, bound="memory")

    def test_peaks_are_those_of_the_data_sheets(self):
        for name, capability, multiprocessors, mhz, tflops in (
            ("Tesla T4", 75, 40, 1590, {"float16": 65, "int8": 130}),
            ("A100-SXM4-80GB", 80, 108, 1410, {"tf32": 156, "bfloat16": 312, "float64": 19.5}),
            ("GeForce RTX 3090", 86, 82, 1695, {"bfloat16": 71, "int8": 284}),
            ("A10", 86, 72, 1695, {"bfloat16": 125}),
            ("A10G", 86, 80, 1710, {"bfloat16": 70}),
            ("GeForce RTX 4090", 89, 128, 2520, {"bfloat16": 165.2, "int8": 661, "float64": 1.29}),
            ("L40", 89, 142, 2490, {"bfloat16": 181, "int8": 362}),
            ("L40S", 89, 142, 2520, {"bfloat16": 362, "float8": 733}),
            ("H20", 90, 78, 1830, {"bfloat16": 148, "float8": 296}),
            ("H200", 90, 132, 1830, {"bfloat16": 989, "float8": 1979}),
            ("B200", 100, 148, 1965, {"float32": 75, "float64": 37}),
            ("RTX PRO 6000 Blackwell", 120, 188, 2617, {"bfloat16": 503.8, "float64": 1.97}),
        ):
            trace = one(lambda k: k)
            trace.device.update(
                name=f"NVIDIA {name}",
                compute_major=capability // 10,
                compute_minor=capability % 10,
                multiprocessors=multiprocessors,
                clock_khz=mhz * 1000,
            )
            peaks = self.json("report", trace)["peaks"]["flops_per_s_by_precision"]
            for precision, expected in tflops.items():
                self.assertAlmostEqual(peaks[precision] / 1e12 / expected, 1, delta=0.02, msg=name)

    def test_far_from_its_roof_a_kernel_may_be_too_short_or_have_too_few_blocks(self):
        for us, size, blocks, bound in (
            (100, 10 * MB, 100, "memory"),
            (100, 10 * MB, 8, "too few blocks"),
            (100, 90 * MB, 8, "memory"),
            (3, MB, 8, "too short"),
            (3, 2 * MB, 100, "memory"),
        ):
            trace = one(lambda k, size=size: shaped(k, size), us, grid=(blocks, 1, 1))
            self.assert_kernel(trace, bound=bound)

    def test_measured_bytes_replace_those_of_shapes_unless_they_are_shared(self):
        def trace(shared):
            columns = {"dram_write_bytes": 10 * MB, "shared": shared}
            return one(lambda k: counted(shaped(k, 20 * MB), 100 * US, 60 * MB, **columns))

        self.assert_kernel(trace(0), bytes=70 * MB, bytes_per_s=7e11, source="measured")
        self.assert_kernel(trace(1), bytes=20 * MB, source="shapes", estimated=False)

    def test_shared_counters_and_those_of_other_runs_are_estimates(self):
        trace = one(lambda k: counted(k, 100 * US, 60 * MB, shared=1))
        self.assert_kernel(trace, bytes=60 * MB, estimated=True)
        self.assertRegex(self.text(0, "report", self.write(trace)), r"~600 +~60\.0% +memory")
        trace = one(lambda k: counted(k, 25 * US, 10 * MB))
        self.assert_kernel(trace, bytes=40 * MB, estimated=True)

    def test_a_graph_that_was_never_sampled_takes_the_counters_of_its_other_version(self):
        trace = Builder()
        graphs = [trace.graph(name) for name in ("sampled", "later")]
        pairs = [[graph.kernel("gemv", **FULL) for _ in range(2)] for graph in graphs]
        for kernel, size in zip(pairs[0], (20 * MB, 70 * MB)):
            counted(kernel, 100 * US, size)
        for graph, kernels in zip(graphs, pairs):
            for _ in range(8):
                trace.replay(graph, dict.fromkeys(kernels, 100 * US))
        (later,) = self.json("tree", trace, "--graph", "later")["graphs"]
        for row, size in zip(later["children"], (20 * MB, 70 * MB), strict=True):
            self.assert_point(row["roofline"], bytes=size, estimated=True)

    def test_counters_alone_tell_a_kernel_that_computes(self):
        for unit in "tensor_active", "issue_active":
            trace = one(lambda k, unit=unit: counted(k, 100 * US, MB, **{unit: 0.7}))
            self.assert_kernel(trace, flops=None, roof_share=0.7, bound="compute")

    def test_what_might_be_bound_by_an_unknown_has_no_roof(self):
        for trace in (
            one(lambda k: shaped(k, MB), op="Matmul"),
            one(lambda k: shaped(k, MB, MB, "complex64")),
        ):
            self.assert_kernel(trace, bytes_per_s=1e10, roof_share=None, bound=None)

    def test_a_collective_and_an_upload_have_none_but_a_copy_on_the_device_has(self):
        def work(step):
            reduce = shaped(step.kernel("nccl", op="Collective"), MB)
            return [(reduce, 90), (step.copy("HtoD", MB), 50), (step.copy("DtoD", 4 * MB), 10)]

        collective, upload, copy = self.json("report", serial(work))["kernels"]
        self.assertEqual((collective["roofline"], upload["roofline"]), (None, None))
        self.assert_point(copy["roofline"], roof_share=0.8)


class Scopes(RooflineCase):
    def test_every_report_gives_a_layer_the_sum_of_its_kernels(self):
        path = self.write(two_layers())
        summary = self.json("report", path)
        self.assert_point(summary["layers"][0]["roofline"], **LAYER)
        self.assert_point(summary["roofline"], bytes=220 * MB, roof_share=0.65)
        self.assertEqual(self.json("headroom", path)["roofline"], summary["roofline"])
        rows = {row["name"]: row for row in self.json("stats", path)["rows"]}
        self.assert_point(rows["step/layer 1"]["roofline"], **LAYER)
        for options in (), ("--fold",):
            (step,) = self.json("tree", path, *options)["graphs"][0]["children"]
            layer = next(row for row in step["children"] if row["kind"] == "layer")
            self.assert_point(layer["roofline"], **LAYER)

    def test_bricks_and_kernels_of_all_layers_share_a_row(self):
        path = self.write(two_layers())
        for verb, options, key in (
            ("report", (), "bricks"),
            ("stats", ("--by", "brick"), "rows"),
            ("stats", ("--by", "kernel", "--skip", "0"), "rows"),
        ):
            mlp, norm = self.json(verb, path, *options)[key]
            self.assert_point(mlp["roofline"], bytes=30 * MB, roof_share=0.6, source="shapes")
            self.assert_point(norm["roofline"], bytes=80 * MB, roof_share=0.8, source="measured")

    def test_text_and_pictures_show_it(self):
        path = self.write(two_layers())
        summary = self.text(0, "report", path)
        self.assertRegex(summary, r"Roofline +275 GB/s · 184 TFLOP/s · 65\.0% of roof")
        self.assertRegex(summary, r"Bound +compute 75\.0% · memory 25\.0%")
        self.assertRegex(self.text(0, "tree", path), r"800 +- +80\.0% +memory +measured \W+rms")
        picture = self.text(0, "graph", path, "--graph", "0", "--peak-gbps", "2000")
        self.assertIn("800 GB/s · 40.0% of roof · memory · measured", picture)

    def test_a_scope_with_unknown_work_has_lower_bounds(self):
        def trace(unknown_us):
            return serial(
                lambda step: [
                    (shaped(step.kernel("known", **FULL), 60 * MB), 75),
                    (step.kernel("unknown", **FULL), unknown_us),
                ]
            )

        self.assert_point(self.json("report", trace(25))["roofline"], known_share=0.75)
        self.assertIn(">600 GB/s · >60.0% of roof", self.text(0, "report", self.write(trace(25))))
        self.assertNotIn("Roofline", self.text(0, "report", self.write(trace(300))))

    def test_a_trace_with_no_source_has_none(self):
        path = self.write(one(lambda k: k))
        self.assertIsNone(self.json("report", path)["roofline"])
        self.assertNotIn("roof", self.text(0, "tree", path))


class Headroom(RooflineCase):
    """The shortest kernel of each step takes 2 us, which every kernel is then taken to cost."""

    def items(self, make_work):
        trace = serial(lambda step: [(step.kernel("tiny", **FULL), 2), *make_work(step)])
        items = self.json("headroom", trace)["items"]
        return [(item["kind"], item["scope"], round(item["saves_ns"] / US)) for item in items]

    def test_the_floor_is_all_work_at_its_roof(self):
        report = self.json("headroom", two_layers())
        self.assertEqual((report["floor_ns"], report["floor_is_physical"]), (520 * US, True))
        self.assertEqual(report["items"], [])

    def test_a_kernel_that_is_busy_with_instructions_is_no_item_but_they_are_no_floor(self):
        report = self.json("headroom", one(lambda k: counted(k, 100 * US, MB, issue_active=0.6)))
        self.assertEqual((report["floor_ns"], report["items"]), (US, []))

    def test_steps_that_work_off_a_backlog_do_not_raise_the_floor(self):
        self.assertLessEqual(self.json("headroom", backlog())["floor_ns"], 2 * US)

    def test_steps_that_work_off_a_backlog_keep_their_work_and_are_named(self):
        report = self.json("headroom", backlog(), "--what-if", "a=2x")
        self.assertEqual(report["suppositions"][0]["gpu_ns"], 50 * US)
        self.assertIn("count as saving nothing", self.text(0, "headroom", self.write(backlog())))

    def test_counters_that_missed_the_step_are_not_advised_again(self):
        trace = one(lambda kernel: kernel)
        self.assertIn("`record --counters`", self.text(0, "headroom", self.write(trace)))
        trace.meta["counters"] = 1
        self.assertIn("They were not sampled", self.text(0, "headroom", self.write(trace)))

    def test_counters_alone_leave_flops_to_the_shapes(self):
        for describe, is_noted in (lambda k: k, True), (lambda k: shaped(k, MB, MB), False):
            trace = one(lambda k, describe=describe: counted(describe(k), 100 * US, MB))
            text = self.text(0, "headroom", self.write(trace))
            self.assertEqual("`record --torch`" in text, is_noted)

    def test_a_kernel_that_moves_more_than_it_must_is_far_from_its_least_time(self):
        def work(step):
            return [(counted(shaped(step.kernel("k", **FULL), 17 * MB), 100 * US, 90 * MB), 100)]

        self.assertEqual(self.items(work), [("below_roof", "step", 100 - 20 - 2)])

    def test_a_misaligned_size_is_one_item_that_gains_what_the_roof_allows(self):
        def work(step):
            heads = step.scope("lm_head"), step.scope("backward").scope("lm_head")
            name, flops = "cutlass_80_tensorop_bf16_gemm_align1", 65 * BFLOAT16_US
            kernels = (head.kernel(name, op="Matmul", **FULL) for head in heads)
            return [(shaped(kernel, MB, flops, "bfloat16"), 700) for kernel in kernels]

        self.assertEqual(self.items(work), [("misaligned_matmul", "step/lm_head", 2 * 598)])

    def test_a_small_grid_gains_no_more_than_its_roof_allows(self):
        for size, saves_us in (MB, 184), (34 * MB, 158):
            items = self.items(
                lambda step, size=size: [(shaped(step.kernel("k", grid=(8, 1, 1)), size), 200)]
            )
            self.assertEqual(items, [("small_grid", "step", saves_us)])

    def test_tensor_cores_help_a_float32_matmul_unless_memory_bounds_it(self):
        for size, items in (MB, [("tensor_cores", "step", 598 - 100)]), (560 * MB, []):

            def work(step, size=size):
                kernel = step.kernel("ampere_sgemm", op="Matmul", **FULL)
                return [(shaped(kernel, size, 65 * BFLOAT16_US // 2, "float32"), 600)]

            self.assertEqual(self.items(work), items)
