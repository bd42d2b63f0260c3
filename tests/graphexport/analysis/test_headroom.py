"""graphexport headroom, on synthetic programs whose answers are known, and on real pairs."""

import csv

import product
from case import HOSTILE, cast
from headroom_programs import FULL, US, HeadroomCase, Program, diamond, kernels, serial
from synthetic import Builder, chain


class HostItems(HeadroomCase):
    def test_a_graph_saves_the_gaps_between_launches(self):
        report = self.headroom(serial(kernels(*[10] * 10), host_us=30))
        self.assertEqual((report["wall_ns"], report["floor_ns"]), (310 * US, 100 * US))
        first = report["items"][0]
        self.assertEqual((first["kind"], first["saves_ns"]), ("cuda_graph", 180 * US))

    def test_a_busy_gpu_leaves_nothing_to_save(self):
        report = self.headroom(serial(kernels(100, 300), host_us=5, syncs=False, count=30))
        self.assertEqual((report["floor_ns"], report["items"]), (400 * US, []))

    def test_each_cause_is_an_item_and_the_tracer_is_none(self):
        program = Program()
        trace, step = program.trace, program.step
        loader, kernel = step.scope("DataLoader.next"), step.kernel("k", **FULL)
        alloc = step.transfer("alloc", 64)
        for _ in program.steps():
            with trace.running(loader):
                program.compute(500)
            trace.host_span("tracer", 450 * US)
            trace.host_span("compile", 400 * US)
            trace.host_span("graph_build", 300 * US)
            trace.host_call(alloc, 200 * US)
            program.launch(kernel, 100, host_us=108)
            program.sync()
        self.assertEqual(
            self.items(trace),
            [
                ("data_loader", "step/DataLoader.next", 500),
                ("compile", "step", 400),
                ("graph_build", "step", 300),
                ("alloc", "step", 200),
                ("host", "step", 100),
                ("launch", "step", 8),
            ],
        )
        self.assertEqual(self.headroom(trace)["tracer_ns"], 450 * US)

    def test_a_wait_for_a_host_function_is_a_dependency_as_in_the_report(self):
        for count in (1, 5):
            program = Program()
            trace, step = program.trace, program.step
            function, work = step.node("host", "host function"), kernels(*[100] * count)(step)
            for _ in program.steps():
                trace.host_call(function, 2 * US)
                program.stream_ends[7] = trace.now_ns + 308 * US
                for kernel, us in work:
                    program.launch(kernel, us, host_us=8)
                program.sync()
            causes = self.report("report", self.write(trace))[1]["idle_causes"]
            self.assertIn({"cause": "dependency", "ns": 280 * US}, causes)
            first = self.headroom(trace)["items"][0]
            self.assertEqual((first["kind"], first["saves_ns"]), ("dependency", 277_500))

    def test_a_host_function_holds_back_only_the_next_launch(self):
        savings = []
        for has_function in (False, True):
            program = Program()
            trace, step = program.trace, program.step
            function, work = step.node("host", "host function"), kernels(*[10] * 50)(step)
            for _ in program.steps():
                for kernel, us in work:
                    program.compute(60)
                    program.stream_ends[7] = trace.now_ns + 45 * US
                    program.launch(kernel, us)
                if has_function:
                    trace.host_call(function, 0)
                program.sync()
            savings.append(self.items(trace)[0])
        self.assertEqual(savings, 2 * [("cuda_graph", "step", 2450)])

    def test_host_code_before_an_upload_is_a_loader_only_if_no_range_marks_one(self):
        for name, items in (
            (
                "DataLoader.next",
                [("data_loader", "step/DataLoader.next", 500), ("host", "step/augment", 400)],
            ),
            ("read", [("data_loader", "step/read", 900)]),
        ):
            program = Program()
            scopes = {program.step.scope(name): 500, program.step.scope("augment"): 400}
            upload, kernel = program.step.copy("HtoD", 300_000), program.step.kernel("k", **FULL)
            for _ in program.steps():
                for scope, us in scopes.items():
                    with program.trace.running(scope):
                        program.compute(us)
                program.launch(upload, 5, host_us=8)
                program.launch(kernel, 100)
                program.sync()
            self.assertEqual(self.items(program.trace), [*items, ("launch", "step", 8)])

    def test_remedies_for_the_same_gap_do_not_both_get_it(self):
        """The gap after a sync goes with the sync, and most of it with the host's code."""
        program = Program()
        first, last = (program.step.kernel(name, **FULL) for name in ("first", "last"))
        item = program.step.node("sync", "stream sync")
        for _ in program.steps():
            program.launch(first, 500)
            program.sync(item)
            program.launch(last, 100, host_us=200)
            program.sync()
        self.assertEqual(self.items(program.trace), [("sync", "step", 200)])
        (finding,) = self.report("check", self.write(program.trace))[1]["findings"][:1]
        self.assertEqual((finding["code"], finding["saves_ns"]), ("host_sync", 200 * US))

    def test_a_sync_between_steps_is_an_item_unless_one_cause_has_most_of_its_gap(self):
        def program(loader_us):
            program = Program()
            loader, kernel = program.step.scope("DataLoader.next"), program.step.kernel("k", **FULL)
            for _ in program.steps():
                with program.trace.running(loader):
                    program.compute(loader_us)
                program.launch(kernel, 1000, host_us=108)
                program.sync()
            return program.trace

        for loader_us, first, other in (
            (100, ("step_sync", 208), None),
            (400, ("data_loader", 400), ("step_sync", 508)),
        ):
            item = self.headroom(program(loader_us))["items"][0]
            self.assertEqual((item["kind"], item["saves_ns"] / US), first)
            alternative = item["alternative"]
            self.assertEqual(
                alternative and (alternative["kind"], alternative["alone_ns"] / US), other
            )


class DeviceItems(HeadroomCase):
    def test_casts_of_all_layers_are_one_item_and_check_agrees(self):
        def work(step):
            pairs = []
            for layer in map(step.scope, ("layer 0", "layer 1")):
                casts = [cast(layer, "f16", "f32"), cast(layer, "f32", "f16")]
                chain(*casts, kind="sequence", count=8)
                pairs += [(layer.kernel("gemm", **FULL), 100), (casts[0], 20), (casts[1], 10)]
            return pairs

        trace = serial(work)
        self.assertEqual(self.items(trace), [("cast", "step/layer *", 60)])
        findings = self.report("check", self.write(trace))[1]["findings"]
        self.assertEqual([item["saves_ns"] for item in findings], [60 * US])

    def test_a_cast_off_the_critical_path_is_no_item(self):
        trace = diamond(lambda graph: cast(graph, "f16", "f32"))
        self.assertEqual(self.items(trace), [])
        self.assertIn("1 cast in step, with 30.0 us", self.text(0, "headroom", self.write(trace)))

    def test_a_copy_on_the_device(self):
        trace = serial(lambda step: [*kernels(100)(step), (step.copy("DtoD", 64, "device"), 40)])
        self.assertEqual(self.items(trace), [("copy", "step", 40)])

    def test_fusion_saves_the_fixed_cost_of_all_but_one_of_a_run(self):
        self.assertEqual(self.items(serial(kernels(50, 2, 3, 4, 50, 2))), [("fusion", "step", 4)])

    def test_different_passes_over_one_size_fuse_into_the_longest(self):
        def passes(*names_and_blocks):
            return lambda step: [
                (
                    step.kernel(name, grid=(blocks, 1, 1), op="Elementwise"),
                    20 + 10 * (name == "add"),
                )
                for name, blocks in names_and_blocks
            ]

        fused = passes(("mul", 500), ("add", 500), ("tanh", 500))
        self.assertEqual(self.items(serial(fused)), [("fusion", "step", 40)])
        for apart in passes(("mul", 500), ("add", 900)), passes(("mul", 500), ("mul", 500)):
            self.assertEqual(self.items(serial(apart)), [])

    def test_one_habit_in_scopes_side_by_side_is_one_item(self):
        def work(step):
            pairs = []
            for layer in map(step.scope, ("layer 0", "layer 1")):
                mlp = layer.scope("mlp")
                pairs += [(cast(mlp.scope(name), "f32", "f16"), 20) for name in ("up", "down")]
            return [*pairs, (cast(mlp.scope("act"), "f32", "f16"), 30)]

        trace = serial(work)
        items = [("cast", "step/layer */mlp", 80), ("cast", "step/layer 1/mlp/act", 30)]
        self.assertEqual(self.items(trace), items)
        self.assertEqual(self.headroom(trace)["items"][0]["problem"], "4 casts, in up, down")

    def test_only_a_tensor_core_kernel_with_narrow_loads_is_misaligned(self):
        for name, items in (
            ("cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1", 1),
            ("cutlass_80_tensorop_bf16_s16816gemm_bf16_128x128_tn_align8", 0),
            ("cutlass_80_tensorop_i16832gemm_s8_128x128_tn_align16", 0),
            ("cutlass_80_simt_dgemm_128x32_8x5_nn_align1", 0),
        ):
            trace = serial(lambda step, name=name: [(step.kernel(name, op="Matmul", **FULL), 400)])
            self.assertEqual(self.items(trace), [("misaligned_matmul", "step", 300)] * items, name)

    def test_a_float32_matmul_on_cuda_cores_is_known_by_its_name(self):
        for name, items in (
            ("cutlass_80_simt_sgemm_128x32_8x5_nn_align1", 1),
            ("sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x64x8_stage3_ffma_aligna4", 1),
            ("ampere_sgemm_128x64_nn", 1),
            ("cutlass_80_simt_sfprop_optimized_128x128_8x4_nhwc", 1),
            ("implicit_convolve_sgemm<__half, __half, 128, 5, 5, 3, 3, 3, 1>", 0),
            ("cutlass_80_simt_dgemm_128x128_8x3_nn_align1", 0),
            ("volta_sgemm_int8_128x128_nt", 0),
            ("cutlass_simt_s8_igemm_s8_128x128_32x2_nn_align1", 0),
            ("sgemm_wmma_m16n16k8_mma4x2_warp2x4_stages_kernel", 0),
            ("sm80_xmma_gemm_cf32cf32_f32f32_cf32_nn_n_tilesize32x32x8_stage3_ffma_aligna8", 0),
            ("sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32", 0),
        ):
            trace = serial(lambda step, name=name: [(step.kernel(name, op="Matmul", **FULL), 400)])
            self.assertEqual(self.items(trace), [("tensor_cores", "step", 300)] * items, name)

    def test_a_small_grid_but_not_a_collectives(self):
        for op, items in ("Attention", [("small_grid", "step", 184)]), ("Collective", []):
            trace = serial(lambda step, op=op: [(step.kernel("k", grid=(4, 2, 1), op=op), 200)])
            self.assertEqual(self.items(trace), items)

    def test_an_upload_hides_behind_no_more_than_the_kernels(self):
        for kernel_us, saves_us in (500, 300), (100, 100):
            trace = serial(
                lambda step, us=kernel_us: [(step.copy("HtoD", 64), 300), *kernels(us)(step)]
            )
            self.assertEqual(self.items(trace), [("overlap", "step", saves_us)])

    def test_branches_that_ran_in_turn_could_overlap_if_both_fit(self):
        for blocks, items in (40, [("overlap", "step", 30)]), (100, []):
            trace = Builder()
            step, graph = trace.eager.scope("step"), trace.graph("g")
            left, right = (graph.kernel(name, grid=(blocks, 1, 1)) for name in ("left", "right"))
            sync = step.node("sync", "stream sync")
            for _ in range(8):
                with trace.running(step):
                    trace.replay(graph, {left: 70 * US, right: 30 * US}, under=step, call_ns=0)
                    trace.now_ns -= 100 * US
                    trace.host_call(sync, 100 * US)
            self.assertEqual(self.items(trace), items)
            self.assertEqual(self.saves_us(trace, "left=2x"), 35)


class Floor(HeadroomCase):
    def program(self, *declared_bytes):
        """Scopes of 100 us each, on a GPU that moves 1 MB in 1 us."""
        program = Program()
        scopes = [program.step.scope(f"s{index}") for index in range(len(declared_bytes))]
        work = [scope.kernel(f"k{scope.id}", **FULL) for scope in scopes]
        for _ in program.steps():
            for scope, kernel, size in zip(scopes, work, declared_bytes):
                with program.trace.running(scope, bytes=size):
                    program.launch(kernel, 100)
            program.sync()
        return program.trace

    def floor(self, trace, *options):
        report = self.headroom(trace, *options)
        return report["floor_ns"] / US, report["floor_is_physical"], report["judged_share"]

    def test_declared_work_has_a_physical_floor_and_is_an_item_far_below_its_roof(self):
        trace = self.program(20_000_000, 80_000_000)
        self.assertEqual(self.floor(trace), (100, True, 1))
        self.assertEqual(self.items(trace), [("below_roof", "step/s0", round(100 - 20 / 0.85, 3))])
        self.assertEqual(self.floor(trace, "--peak-gbps", "2TB/s"), (50, True, 1))

    def test_other_work_keeps_its_time_and_the_report_says_so(self):
        for sizes, floor in ((20_000_000, 0), (120, False, 0.5)), ((0, 0), (200, False, 0)):
            trace = self.program(*sizes)
            self.assertEqual(self.floor(trace), floor)
            text = self.text(0, "headroom", self.write(trace))
            self.assertIn("not a physical limit", text)
            self.assertIn("graphagent_describe_brick", text)

    def test_a_scope_that_beats_its_roof_is_not_judged(self):
        trace = self.program(500_000_000)
        self.assertEqual(self.floor(trace), (100, False, 0))
        self.assertIn("beat their roof", self.text(0, "headroom", self.write(trace)))

    def test_replays_that_were_only_counted_predict_nothing(self):
        trace = Builder()
        step, graph = trace.eager.scope("step"), trace.graph("g")
        graph.kernel("k")
        for _ in range(8):
            with trace.running(step):
                trace.replay(graph, under=step)
                trace.now_ns += 100 * US
        report = self.headroom(trace)
        self.assertEqual((report["floor_ns"], report["items"]), (None, []))
        self.assert_refused("cannot predict", "headroom", self.write(trace), "--what-if", "k=2x")


class Output(HeadroomCase):
    def test_csv_has_its_header_with_no_items(self):
        text = self.text(0, "headroom", self.write(diamond()), "--csv")
        (header,) = csv.reader(text.splitlines())
        self.assertLessEqual({"kind", "scope", "saves_ns", "advice"}, set(header))

    def test_names_stay_text(self):
        trace = serial(lambda step: [(step.scope(HOSTILE).kernel(HOSTILE), 200)])
        text = self.text(0, "headroom", self.write(trace))
        self.assertRegex(text, "small_grid: .* in only 1 block for 100 SMs")
        self.assertNotIn("\x1b", text)

    def test_the_summary_has_the_first_three(self):
        path = product.fixture("train")
        top = self.report("report", path)[1]["headroom"]
        self.assertEqual(top, self.headroom(path)["items"][:3])
        self.assertRegex(self.text(0, "report", path), r"Headroom +data_loader ~3\d\.\d ms")


class PlantedFaults(HeadroomCase):
    """The savings are those that the benchmark measured, untraced, in the run of these traces."""

    def fault(self, name, *options):
        return self.headroom(product.fixture(f"faults/{name}"), *options)

    def test_each_is_the_first_item_and_saves_what_was_predicted(self):
        for name, kind, scope, saved_us in (
            ("loader", "data_loader", "DataLoader.next", 6051),
            ("alloc", "alloc", "", 633),
            ("unfused", "fusion", "layers.*.gelu", 1458),
            ("cast", "cast", "layers.*.mlp", 375),
            ("copy", "copy", "layers.*.cache", 564),
            ("vocabulary", "misaligned_matmul", "lm_head", 3455),
            ("small_grid", "small_grid", "layers.*.attn", 1422),
            ("upload", "overlap", "", 1233),
            ("slow_attention", "below_roof", "layers.*.attn", 3530),
            ("float32", "tensor_cores", "head", 1172),
        ):
            with self.subTest(name):
                item = self.fault(name)["items"][0]
                self.assertEqual((item["kind"], item["scope"].split("/")[-1]), (kind, scope))
                self.assertAlmostEqual(saved_us * US / item["saves_ns"], 1, delta=0.25)

    def test_a_sync_between_steps_is_offered_beside_the_host_time_that_it_exposes(self):
        other = self.fault("step_sync")["items"][0]["alternative"]
        self.assertEqual(other["kind"], "step_sync")
        self.assertAlmostEqual(113 * US / other["alone_ns"], 1, delta=0.25)

    def test_what_if_predicts_mlps_of_half_the_width(self):
        saves_ns = self.fault("half_mlp", "--what-if", "*.mlp=2x")["what_if"]["saves_ns"]
        self.assertAlmostEqual(1166 * US / saves_ns, 1, delta=0.05)

    def test_a_real_matmul_has_the_flops_of_its_shapes(self):
        bricks = self.report("report", product.fixture("faults/vocabulary"))[1]
        (head,) = (row for row in bricks["scopes"] + bricks["bricks"] if row["name"] == "lm_head")
        self.assertEqual(head["roofline"]["flops"], 2 * 2048 * 2048 * 50257)
        self.assertLess(head["roofline"]["roof_share"], 0.15)


class RealPairs(HeadroomCase):
    def real(self, name, *options):
        return self.headroom(product.fixture(name), *options)

    def item(self, report, kind):
        return next(item for item in report["items"] if item["kind"] == kind)

    def assert_near(self, predicted_ns, measured_ns):
        self.assertAlmostEqual(predicted_ns, measured_ns, delta=0.25 * measured_ns)

    def test_a_graph_saves_llama_what_was_predicted(self):
        eager, replayed = self.real("llama-eager"), self.real("llama")
        self.assertEqual(eager["items"][0]["kind"], "cuda_graph")
        self.assert_near(eager["items"][0]["saves_ns"], eager["wall_ns"] - replayed["wall_ns"])
        self.assertNotIn("cuda_graph", [item["kind"] for item in replayed["items"]])

    def test_the_loader_saves_its_time_and_the_vocabulary_is_found(self):
        report = self.real("train")
        self.assertEqual(report["items"][0]["kind"], "data_loader")
        self.assert_near(report["items"][0]["saves_ns"], 37.9e6)
        self.assertIn("lm_head", self.item(report, "misaligned_matmul")["scope"])

    def test_float32_matmuls_are_the_first_item_with_or_without_shapes(self):
        for name in "gpt2", "gpt2-torch":
            item = self.real(name)["items"][0]
            self.assertEqual(item["kind"], "tensor_cores")
            self.assertRegex(item["problem"], "^147 matmuls")  # 3 for each of 4 * 12 + 1 weights
            self.assertEqual("assumed" in item["problem"], name == "gpt2")
            self.assert_near(item["saves_ns"], 179.5e6 - 64.9e6)
            text = self.text(0, "headroom", product.fixture(name), "--top", 1)
            self.assertRegex(text, r"scope +\(the whole step\)")

    def test_a_loop_that_no_scope_names_has_no_name(self):
        self.assertEqual(self.real("gpt2")["step"]["description"], "one turn of the inferred loop")

    def test_more_host_work_is_the_first_item_and_saves_what_was_planted(self):
        slow, fast = self.real("server-ranges-slow-host"), self.real("server-ranges")
        self.assertEqual(slow["items"][0]["kind"], "host")
        added_ns = slow["items"][0]["alone_ns"] - self.item(fast, "host")["alone_ns"]
        self.assert_near(added_ns, 600 * US)

    def test_a_planted_copy_is_found_and_mostly_hidden_behind_the_host(self):
        report = self.real("server-ranges-copy", "--kind", "bs=64")
        copy = self.item(report, "copy")
        self.assertRegex(copy["scope"], r"/layers\.2\.self_attn\.attn$")
        self.assertLess(copy["saves_ns"], 182 * US)
        mended = self.real("server-ranges", "--kind", "bs=64")
        self.assertAlmostEqual(
            report["floor_ns"], mended["floor_ns"], delta=0.02 * mended["floor_ns"]
        )

    def test_casts_behind_a_slow_host_save_far_less_than_they_take(self):
        for name, supposition, gpu_us in (
            ("mlx-upcast", "AsType*=gone", 81),
            ("generate-upcast", "triton_poi_fused__to_copy_15=gone", 16),
        ):
            (item,) = self.real(name, "--what-if", supposition)["suppositions"]
            self.assert_near(item["gpu_ns"], gpu_us * US)
            self.assertLess(item["saves_ns"], item["gpu_ns"] / 2, name)

    def test_the_floor_has_the_time_that_a_float32_layer_adds(self):
        floors = [
            self.real(
                name,
            )["floor_ns"]
            for name in ("mlx", "mlx-upcast")
        ]
        self.assertGreater(floors[1] - floors[0], 38 * US)  # its matmuls, without the casts
        self.assertLess(floors[1] - floors[0], 122 * US)

    def test_check_gives_the_same_gains(self):
        kinds = {"launch_bound": "cuda_graph", "loader_bound": "data_loader", "host_bound": "host"}
        for name in "llama-eager", "train", "generate", "mlx", "server-ranges-slow-host":
            report = self.real(name)
            findings = self.report("check", product.fixture(name), "--kind", "1")[1]["findings"]
            advice = [finding for finding in findings if finding["code"] in kinds]
            self.assertTrue(advice, name)
            for finding in advice:
                item = self.item(report, kinds[finding["code"]])
                self.assertEqual(
                    (finding["saves_ns"], finding["scope"]), (item["alone_ns"], item["scope"])
                )

    def test_every_real_step_is_predicted(self):
        for name in "flax", "llama-no-overlap", "server", "server-other-mix":
            report = self.real(name)
            self.assertLess(0.8 * report["step"]["busy_ns"], report["floor_ns"], name)
            self.assertLessEqual(report["floor_ns"], report["step"]["busy_ns"], name)

    def test_a_step_of_one_float32_matmul_has_a_floor_of_a_quarter(self):
        report = self.real("loss-outside-modules")
        self.assertEqual(report["items"][0]["kind"], "tensor_cores")
        self.assertAlmostEqual(report["floor_ns"] / report["step"]["busy_ns"], 0.25, delta=0.01)
