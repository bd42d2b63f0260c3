"""What `import` makes of each format. The files are synthetic, with times known beforehand."""

import gzip
import json

import product
from case import Case
from foreign import PID, Kineto, Nsight
from product import Trace

WORK = """select path, name, start_ns, duration_ns from executions e join nodes n on n.id = node_id
          order by e.id"""
LAYER = ("rms_norm", "gemm_qkv", "flash_attention", "gemm_out", "rms_norm", "gemm_up", "silu")


class Imported(Case):
    def imported(self, source):
        path = self.folder / f"{next(self.serials)}.sqlite"
        self.text(
            0, "import", source if hasattr(source, "exists") else self.write(source), "-o", path
        )
        trace = Trace(path)
        trace.path = path
        return trace

    def assert_rows(self, trace, sql, expected):
        self.assertEqual([tuple(row) for row in trace.rows(sql)], expected)

    def assert_codes(self, trace, **expected):
        rows = trace.rows("select code, count from diagnostics where code != 'imported'")
        self.assertEqual(dict(rows), expected)


class FromKineto(Imported):
    def test_times_since_1970_keep_their_nanoseconds(self):
        file = Kineto(origin_ns=1_700_000_000_000_000_001)
        file.range("outer", 0, 2000)
        file.launch("a", 1001, 333)
        trace = self.imported(file)
        self.assert_rows(trace, WORK, [("outer", "a", 1201, 333)])
        self.assertEqual(trace.meta()["start_unix_ns"], 1_700_000_000_000_000_001)
        self.assertAlmostEqual(trace.value("select launched_ns from executions"), 1101, delta=250)
        self.assert_codes(trace)

    def test_kernels_copies_syncs_and_devices(self):
        devices = [{"id": 0, "name": "H100", "numSms": 132}, {"id": 1, "name": "unused"}]
        file = Kineto(deviceProperties=devices, distributedInfo={"rank": 3})
        resources = {"registers per thread": 24, "shared memory": 64}
        file.launch("a", 0, grid=[1, 2, 3], block=[4, 5, 6], **resources)
        copy = file.call("cudaMemcpyAsync", 1000)
        file.work(copy, "Memcpy DtoH (Device -> Pinned)", 1200, 50, "gpu_memcpy", bytes=96)
        file.call("cudaStreamSynchronize", 1150, 400)
        trace = self.imported(file)
        self.assert_rows(
            trace,
            "select grid_y, block_z, registers, shared_bytes, local_bytes, occupancy from kernels",
            [(2, 6, 24, 64, None, None)],
        )
        self.assert_rows(trace, "select memory, size_bytes from transfers", [("pinned", 96)])
        self.assert_rows(trace, "select start_ns, duration_ns from host_calls", [(1150, 400)])
        self.assert_rows(
            trace, "select name, multiprocessors, busy_ns from devices", [("H100", 132, 550)]
        )
        self.assertEqual(trace.meta()["rank"], 3)

    def test_an_old_gzipped_file(self):
        file = Kineto()
        file.add("Operator", "ProfilerStep#7", 0, 9000, tid="11")
        file.add("Operator", "aten::mm", 1000, 3000, tid="11")
        file.add("Runtime", "cudaLaunchKernel", 2000, 1000, tid="11", correlation=5)
        file.add("Kernel", "a", 4000, 1000, tid="stream 7", device=0, stream=7, correlation=5)
        packed = self.folder / "old.json.gz"
        packed.write_bytes(gzip.compress(self.write(file).read_bytes()))
        self.assert_rows(self.imported(packed), WORK, [("ProfilerStep", "a", 4000, 1000)])

    def test_the_oldest_files_are_a_bare_list_of_events(self):
        file = Kineto(origin_ns=10**6)
        file.launch("a", 1000)
        path = self.write(file)
        path.write_text(json.dumps(json.loads(path.read_text())["traceEvents"]))
        self.assert_rows(self.imported(path), WORK, [("", "a", 200, 500)])

    def behind_its_host(self, step_count):
        """The GPU still runs six layers of an earlier step when the profile begins."""
        file, gpu_ns = Kineto(), 0
        for name in LAYER * 6:
            file.work(next(file.ids), name, gpu_ns, 10_000)
            gpu_ns += 10_000
        for step in range(step_count):
            file.range(f"ProfilerStep#{step}", 100_000 * step, 100_000)
            for index, name in enumerate(("embed", *LAYER * 8, "gemm_head")):
                call = file.call("cudaLaunchKernel", 100_000 * step + 1000 * index)
                file.work(call, name, gpu_ns, 10_000)
                gpu_ns += 10_000
        return self.imported(file)

    def test_work_launched_before_the_profile_is_in_no_step(self):
        for count in 3, 1:
            self.assert_rows(
                self.behind_its_host(count),
                "select start_ns, wall_ns, busy_ns, state from steps",
                [(420_000 + 580_000 * step, 580_000, 580_000, "steady") for step in range(count)],
            )

    def test_one_pass_through_piecewise_graphs_is_no_loop(self):
        file = Kineto()
        for start_ns in range(0, 2_400_000, 100_000):
            file.launch("flash_attention", start_ns, 10_000)
            number = file.call("cudaGraphLaunch", start_ns + 1000)
            for index, name in enumerate(("gemm_out", "rms_norm", "gemm_up", "gemm_qkv")):
                file.work(number, name, start_ns + 20_000 * (index + 1), 10_000)
        self.assertIsNone(self.report("report", self.imported(file).path)[1]["step"])

    def test_modules_are_numbered_within_their_parents(self):
        file = Kineto()
        for layer in range(2):
            file.add("python_function", f"nn.Module: Layer_{layer}", 10_000 * layer, 9000)
            for index in range(2):
                start_ns = 10_000 * layer + 1000 + 2000 * index
                file.add("python_function", f"nn.Module: Linear_{2 * layer + index}", start_ns, 900)
                file.launch("gemm", start_ns + 100)
        self.assertEqual(
            [row[0] for row in self.imported(file).rows(WORK)],
            ["Layer_0/Linear_0", "Layer_0/Linear_1", "Layer_1/Linear_0", "Layer_1/Linear_1"],
        )

    def test_the_only_block_of_each_layer_is_no_layer(self):
        file = Kineto()
        for layer in range(3):
            file.add("python_function", f"nn.Module: Block_{layer}", 10_000 * layer, 9000)
            file.add("python_function", f"nn.Module: MLPBlock_{layer}", 10_000 * layer + 100, 900)
            file.launch("gemm", 10_000 * layer + 200)
        self.assert_rows(
            self.imported(file),
            "select path, layer from nodes where kind = 'kernel' order by id",
            [(f"Block_{layer}/MLPBlock", layer) for layer in range(3)],
        )

    def test_whole_numbers_may_have_a_point(self):
        file = Kineto(distributedInfo={"rank": 3.0})
        file.work(float(file.call("cudaLaunchKernel", 0)), "a", 200, 500, stream=7.0)
        trace = self.imported(file)
        self.assert_rows(trace, WORK, [("", "a", 200, 500)])
        self.assertEqual(trace.meta()["rank"], 3)

    def test_python_callers_are_the_frames_open_at_the_launch(self):
        file = Kineto()
        file.add("python_function", "a (1).py(10): main", 0, 9000)
        file.add("python_function", "a (1).py(20): ended", 100, 100)
        file.add("python_function", "b.py(30): forward", 1000, 1000)
        file.add("python_function", "<built-in function linear>", 1100, 800)
        file.launch("first", 1200)
        file.launch("second", 3000)
        trace = self.imported(file)
        self.assert_rows(
            trace,
            """select caller.name, file, line, callee.name from edges e
               join nodes caller on caller.id = src join nodes callee on callee.id = dst
               join call_sites on node_id = src where e.kind = 'calls' order by 1, 4""",
            [
                ("forward", "b.py", 30, "first"),
                ("main", "a (1).py", 10, "forward"),
                ("main", "a (1).py", 10, "second"),
            ],
        )
        self.assertEqual(trace.value("select count(*) from host_spans"), 0)

    def test_the_backward_thread_works_inside_its_callers_ranges(self):
        file = Kineto()
        for start_ns in (0, 10_000):
            file.range("step", start_ns, 9000)
            file.launch("f", start_ns + 100)
            for node_ns in (start_ns + 2000, start_ns + 4000):
                file.add("cpu_op", "autograd::engine::evaluate_function: Mm", node_ns, 500, tid=9)
                file.launch("b", node_ns + 100, tid=9)
            file.launch("o", start_ns + 6000)
        trace = self.imported(file)
        paths = ["step", "step/backward", "step/backward", "step"]
        self.assertEqual([row[0] for row in trace.rows(WORK)], 2 * paths)
        self.assertEqual(trace.value("select count(*) from scope_runs"), 4)

    def test_a_call_that_rounding_lets_outlast_its_range_stays_inside(self):
        file = Kineto()
        file.range("first", 0, 1000)
        file.launch("a", 950)
        file.range("second", 1000, 1000)
        self.assert_rows(self.imported(file), WORK, [("first", "a", 1150, 500)])

    def test_branches_in_another_order_are_the_same_graph(self):
        file = Kineto()
        for start_ns, (a_ns, b_ns) in ((0, (1000, 1010)), (10_000, (1010, 1000))):
            number = file.call("hipGraphLaunch", start_ns)
            file.work(number, "a", start_ns + a_ns, 100)
            file.work(number, "b", start_ns + b_ns, 300, stream=8)
            file.work(number, "a", start_ns + 2000, 700)
        trace = self.imported(file)
        self.assert_rows(trace, "select launch_count from graphs where id > 0", [(2,)])
        self.assert_rows(
            trace,
            """select path, name, total_ns, (select count(*) from edges where dst = id)
               from nodes join node_stats on node_id = id where graph_id = 1 order by id""",
            [("", "a", 200, 0), ("", "b", 600, 0), ("", "a", 1400, 1)],
        )
        self.assert_codes(trace)

    def test_every_edge_holds_in_every_replay(self):
        """Equal kernels of two branches swap places, and b overlaps only in the second replay."""
        file = Kineto()
        for start_ns, long_ns, short_ns, b_ns in (
            (0, 1000, 1010, 91_000),
            (10**6, 1010, 1000, 50_000),
        ):
            number = file.call("cudaGraphLaunch", start_ns)
            file.work(number, "a", start_ns + long_ns, 90_000)
            file.work(number, "b", start_ns + b_ns, 90_000)
            file.work(number, "a", start_ns + short_ns, 100, stream=8 + start_ns)
            file.work(number, "c", start_ns + 2000, 100, stream=8 + start_ns)
        trace = self.imported(file)
        self.assert_rows(
            trace,
            """select total_ns, name, programmatic from edges e join nodes on id = dst
               join node_stats on node_id = src where nodes.graph_id > 0 order by name""",
            [(180_000, "b", 1), (200, "c", 0)],
        )
        self.assertNotIn("impossible_times", self.text(0, "report", trace.path))

    def test_steps_and_layers_are_stored_and_no_time_goes_to_the_tracer(self):
        file = Kineto()
        for start_ns in range(0, 10_000_000, 1_000_000):
            number = file.call("cudaGraphLaunch", start_ns, 400_000)
            for index, name in enumerate(("embed", *LAYER * 6, "argmax")):
                file.work(number, name, start_ns + 400_000 + 10_000 * index, 10_000)
            file.call("cudaStreamSynchronize", start_ns + 401_000, 450_000)
        trace = self.imported(file)
        self.assert_rows(trace, "select count(*), avg(busy_ns) from steps", [(10, 440_000)])
        self.assertEqual(trace.value("select count(distinct layer) from nodes"), 6)
        text = self.text(0, "report", trace.path)
        self.assertRegex(text, r"\nIdle .* launch 400 us")
        self.assertNotIn("tracer", text)
        self.assertIn("stream order", text)

    def test_what_the_file_lacks_is_counted(self):
        file = Kineto()
        file.work(99, "early", 0, 10)
        file.call("cudaStreamBeginCapture", 1000)
        file.call("cudaLaunchKernel", 2000)
        file.call("cudaStreamEndCapture", 3000)
        file.call("cudaLaunchKernel", 4000)
        file.work(98, "endless", 5000, 2**61)
        trace = self.imported(file)
        self.assert_rows(trace, WORK, [("(unplaced)", "early", 0, 10)])
        self.assert_codes(trace, work_unplaced=1, work_missing=1, events_unreadable=1)


class FromNsight(Imported):
    def test_ranges_kernels_copies_and_devices(self):
        file = Nsight()
        file.nvtx(1000, 9000, text="step 3")
        file.nvtx(1000, None, 75, text="NCCL", domainId=1)
        file.nvtx(1500, 3000, textId=file.string("send"), domainId=1)
        file.nvtx(1600, None, 34, text="a mark")
        file.launch("unused", 2000, mangledName=file.string("_Z1av"), gridX=9)
        copy = file.call("cudaMemcpyAsync_v3020", 4000, 4100)
        file.work("MEMCPY", copy, 4200, 4250, bytes=96, copyKind=1, srcKind=0, dstKind=2)
        file.call("cudaDeviceSynchronize_v3020", 5000, 5400)
        file.add("TARGET_INFO_GPU", id=0, name="hidden")
        file.add("TARGET_INFO_GPU", id=1, name="visible")
        file.add("TARGET_INFO_CUDA_DEVICE", pid=PID, cudaId=0, gpuId=1)
        packed = self.folder / "export.sqlite.gz"
        packed.write_bytes(gzip.compress(self.write(file).read_bytes()))
        trace = self.imported(packed)
        self.assertEqual(tuple(trace.rows(WORK)[0]), ("step/send", "a()", 1200, 500))
        self.assertEqual(
            trace.value("select category from nodes where name = 'send'"), "Communication"
        )
        self.assertEqual(trace.value("select grid_x from kernels"), 9)
        self.assert_rows(trace, "select memory, size_bytes from transfers", [("pageable", 96)])
        self.assert_rows(trace, "select start_ns, duration_ns from host_calls", [(4000, 400)])
        self.assert_rows(trace, "select name, busy_ns from devices", [("visible", 550)])
        self.assert_codes(trace)

    def test_started_and_unclosed_ranges(self):
        file = Nsight()
        file.nvtx(1000, 2500, 60, text="started")
        file.launch("a", 2000)
        file.nvtx(3000, None, text="open")
        file.launch("b", 4000)
        trace = self.imported(file)
        self.assert_rows(trace, WORK, [("started", "a", 1200, 500), ("open", "b", 3200, 500)])
        self.assert_codes(trace, unclosed_range=1)

    def test_replays_that_were_timed_as_a_whole(self):
        file = Nsight()
        for start in range(1000, 51_000, 10_000):
            number = file.call("cudaGraphLaunch_v10000", start, start + 100)
            file.work("GRAPH_TRACE", number, start + 200, start + 4200, graphId=2)
        trace = self.imported(file)
        self.assert_rows(trace, "select count(*), avg(busy_ns) from steps", [(5, 4000)])
        self.assert_codes(trace, whole_graphs=5, graph_nodes_missing=1)
        self.assertIn("--cuda-graph-trace=node", self.text(0, "report", trace.path))

    def test_each_process_with_work_is_a_rank(self):
        file = Nsight()
        file.launch("second", 1000, pid=20, number=1)
        file.launch("first", 1000, pid=10, number=1)
        file.nvtx(1000, 2000, pid=5, text="launcher")
        self.text(0, "import", self.write(file), "-o", f"{self.folder}/job/")
        paths = sorted((self.folder / "job").iterdir())
        self.assertEqual([path.name for path in paths], ["db.0.sqlite", "db.1.sqlite"])
        for path, name in zip(paths, ("first", "second")):
            self.assert_rows(Trace(path), WORK, [("", name, 200, 500)])
            self.assert_codes(Trace(path), rank_inferred=1)

    def test_a_file_of_one_process_has_the_rank_that_its_launcher_gave(self):
        files = []
        for rank in (10, 2):  # as a shell sorts them
            file = Nsight()
            file.launch(f"of_{rank}", 1000)
            for variable in ('SLURM_PROCID="0"', f'PMI_RANK="{rank}"', 'RANKS="7"', 'RANK=""'):
                file.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=variable)
            files.append(self.write(file))
        self.text(0, "import", *files, "-o", self.folder / "job.sqlite")
        for rank in (10, 2):
            trace = Trace(self.folder / f"job.{rank}.sqlite")
            self.assert_rows(trace, WORK, [("", f"of_{rank}", 200, 500)])
            self.assert_codes(trace)

    def test_a_category_for_collectives_alone_does_not_replace_the_ops(self):
        file = Nsight()
        file.nvtx(1000, None, 75, text="NCCL", domainId=1)
        file.nvtx(1500, 3000, text="ncclAllReduce", domainId=1)
        for index, name in enumerate(("ncclDevKernel_AllReduce", "gemm", "gemm", "softmax")):
            file.launch(name, 2000 * (index + 1))
        text = self.text(0, "report", self.imported(file).path)
        self.assertRegex(text, r"\n  Matmul +1.00 us +50.0%")
        self.assertNotIn("(none)", text)


class FromARecording(Imported):
    def test_a_real_run_keeps_its_steps_and_layers(self):
        """llama.cpp's executions and host calls, written as Kineto would."""
        recorded = product.fixture("llama")
        source, file, numbers = Trace(recorded), Kineto(), {}
        for launch_id, host_ns in source.rows("select id, host_ns from launches"):
            numbers[launch_id] = file.call("cudaGraphLaunch", host_ns)
        categories = {"kernel": "kernel", "memcpy": "gpu_memcpy", "memset": "gpu_memset"}
        for launch_id, kind, name, start_ns, duration_ns, stream in source.rows(
            """select launch_id, kind, name, start_ns, duration_ns, stream
               from executions e join nodes n on n.id = node_id order by e.id"""
        ):
            number = numbers.get(launch_id) or file.call("cudaLaunchKernel", start_ns - 1000)
            file.work(number, name, start_ns, duration_ns, categories[kind], stream)
        for start_ns, duration_ns in source.rows(
            "select start_ns, duration_ns from host_calls join nodes n on n.id = node_id"
            " where kind = 'sync'"
        ):
            file.call("cudaStreamSynchronize", start_ns, duration_ns)
        trace = self.imported(file)
        ours, theirs = (self.report("report", path)[1]["step"] for path in (recorded, trace.path))
        self.assertEqual(theirs["kernels"], ours["kernels"])
        for key in ("count", "median_wall_ns", "busy_ns"):
            self.assertAlmostEqual(theirs[key] / ours[key], 1, delta=0.03, msg=key)
        self.assertEqual(trace.value("select count(distinct layer) from nodes"), 16)
