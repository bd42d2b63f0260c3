"""Loops that are planted in made-up programs are found again, whatever surrounds them.

GRAPHAGENT_TEST_SEEDS=100 tries more programs of each sort.
"""

import functools
import json
import os

import product
from case import Case
from planted import Model, Program

SEEDS = range(int(os.environ.get("GRAPHAGENT_TEST_SEEDS", "6")))


def planted(build):
    """A test that runs `build` for each seed, and expects each kind of turn that it notes."""

    @functools.wraps(build)
    def test(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                program = Program(f"{build.__name__} {seed}")
                build(self, program)
                self.assert_found(program, self.write(program))

    return test


def warm_up(program, turn):
    """Any of loading, autotuning, slow first turns and a long pause."""
    chance = program.random.random
    if chance() < 0.6:
        program.load_weights()
    if chance() < 0.3:
        program.autotune()
    if chance() < 0.7:
        for _ in range(program.random.randint(1, 3)):
            program.slowness = program.random.uniform(40, 400)
            turn()
        program.slowness = 1
        if chance() < 0.4:
            program.sync()
            program.work(20 * 10**9)


def loop(program, turn, count=None, kind="step"):
    for _ in range(count or program.random.randint(40, 90)):
        with program.turn(kind):
            turn()


def token_of(program, model, is_awaited=True):
    host_ns = program.random.choice([0, 20_000, 300_000])

    def token(**options):
        program.work(host_ns)
        program.copy("HtoD")
        model.run(**options)
        if is_awaited:
            program.fetch()

    return token


class Planted(Case):
    def assert_found(self, program, path):
        result = product.graphexport("report", path, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        report = json.loads(result.stdout)
        steps = [report["step"], *report["other_steps"]] if report["step"] else []
        found = [(step["count"], step["wall_ns"]) for step in steps if step["count"]]
        truths = {kind: program.truth(kind) for kind in program.walls}
        message = f"planted {truths}, found {found}"
        if not truths:
            self.assertEqual(found, [], message)

        def is_close(truth, step):
            return abs(step[0] - truth[0]) <= max(0.05 * truth[0], 1) and (
                abs(step[1] - truth[1]) <= 0.05 * truth[1]
            )

        for truth in truths.values():
            self.assertTrue(any(is_close(truth, step) for step in found), message)
        if list(truths) == ["step"]:
            self.assertTrue(is_close(truths["step"], found[0]), message)


class OneKind(Planted):
    @planted
    def test_tokens(self, program):
        token = token_of(program, Model(program))
        warm_up(program, token)
        loop(program, token)

    @planted
    def test_a_few_turns(self, program):
        loop(program, token_of(program, Model(program)), program.random.randint(4, 8))

    @planted
    def test_a_host_that_runs_far_ahead(self, program):
        token = token_of(program, Model(program), is_awaited=False)
        warm_up(program, token)
        loop(program, token)
        program.sync()

    @planted
    def test_a_sync_at_every_tenth_turn(self, program):
        token = token_of(program, Model(program), is_awaited=False)
        for index in range(100):
            with program.turn("step"):
                token()
                if index % 10 == 9:
                    program.fetch()

    @planted
    def test_one_kernel(self, program):
        kernel, is_awaited = program.kernels("stencil", 1, 1), program.random.random() < 0.5
        program.load_weights()
        loop(program, lambda: (program.launch(kernel), is_awaited and program.sync()), 300)
        program.fetch()

    @planted
    def test_bursts_of_small_kernels(self, program):
        kernels = program.kernels("small", 1, 2)
        burst = sorted(kernels * program.random.randint(3, 60))
        loop(program, lambda: (program.work(10**5), program.launch(burst), program.sync()), 30)

    @planted
    def test_any_sequence(self, program):
        names = program.kernels("any", 4, 30)
        kernels = program.random.choices(names, k=program.random.randint(3, 40))
        is_awaited = program.random.random() < 0.5

        def turn():
            program.launch(kernels)
            if is_awaited:
                program.sync()

        program.launch(program.random.choices(program.kernels("set_up", 5, 30), k=60))
        warm_up(program, turn)
        loop(program, turn)
        program.launch(program.kernels("finish", 0, 3))

    @planted
    def test_stray_work(self, program):
        token = token_of(program, Model(program), program.random.random() < 0.5)
        strays = program.kernels("stray", 1, 6)

        def turn():
            while program.random.random() < 0.25:
                program.launch([program.random.choice(strays)])
            token()
            if program.random.random() < 0.1:
                program.copy("DtoH", 4096)

        warm_up(program, turn)
        loop(program, turn)

    @planted
    def test_a_graph_that_is_rebuilt(self, program):
        model = Model(program, "graph")
        token = token_of(program, model)
        for version in range(1, program.random.randint(3, 9)):
            name, ns, blocks = model.layer[0]
            model.layer[0] = name, ns, blocks + 1
            loop(program, functools.partial(token, version=f" #{version}"), 16)

    @planted
    def test_a_size_that_grows(self, program):
        kernels, attention = program.kernels("token", 2, 5), program.kernels("cache", 1, 1)
        every = program.random.choice([1, 8, 32])
        for index in range(96):
            with program.turn("step"):
                program.launch(kernels)
                program.launch(attention, size=1 + index // every)
                program.fetch()

    @planted
    def test_a_token_of_several_graphs(self, program):
        parts = [program.kernels("part", 5, 20) for _ in range(program.random.randint(2, 4))]

        def token():
            for index, kernels in enumerate(parts):
                program.work(50_000)
                program.replay(f"commit #{index}", kernels)
            program.sync()

        warm_up(program, token)
        loop(program, token)

    @planted
    def test_sampled_replays(self, program):
        token = token_of(program, Model(program, "graph"), program.random.random() < 0.5)
        for index in range(100):
            with program.turn("step"):
                token(is_timed=index % 10 == 0)
        program.sync()

    @planted
    def test_routed_experts(self, program):
        model, random = Model(program), program.random
        is_shared, has_scopes, syncs = (random.random() < 0.5 for _ in range(3))
        expert = program.kernels("expert", 2, 3)
        experts = [expert if is_shared else program.kernels(f"expert{i}", 2, 3) for i in range(8)]

        def token():
            program.launch(model.head)
            for index in range(model.layer_count):
                with program.scope(has_scopes and f"layer {index}"):
                    program.launch(model.layer)
                    if syncs:
                        program.fetch()
                    for kernels in random.sample(experts, random.randint(2, 6)):
                        program.launch(kernels, size=random.randint(1, 9))
            program.launch(model.tail)
            program.fetch()

        model.layer_count = random.choice([1, 2, 4, 8])
        warm_up(program, token)
        loop(program, token)

    def training_of(self, program, micro_batches=1, loader_ns=0, is_awaited=None):
        model = Model(program, program.random.choice(["eager", "modules"]))
        backward, loss = program.kernels("grad", 3, 8), program.kernels("loss", 1, 4)
        optimizer = program.kernels("adam", 2, 5)
        if is_awaited is None:
            is_awaited = program.random.random() < 0.5
        has_scopes = model.style == "modules"

        def forward():
            program.work(loader_ns)
            program.copy("HtoD", 4096)
            model.run()
            program.launch(loss)

        def step():
            for _ in range(micro_batches):
                forward()
                with program.scope(has_scopes and "backward"):
                    program.launch((backward + model.layer[:1]) * model.layer_count)
            with program.scope(has_scopes and "AdamW.step"):
                program.launch(optimizer * 2)
            if is_awaited:
                program.fetch()

        return step, forward

    @planted
    def test_training_with_a_slow_loader(self, program):
        step, _ = self.training_of(program, loader_ns=5 * 10**6)
        warm_up(program, step)
        loop(program, step, 30)

    @planted
    def test_a_loss_that_is_read_at_every_few_steps(self, program):
        step, _ = self.training_of(program, is_awaited=False)
        period = program.random.choice([2, 3, 4, 5])
        program.load_weights()
        for index in range(8 * period):
            with program.turn("step"):
                step()
                if index % period == period - 1:
                    program.fetch()

    @planted
    def test_batches_of_any_length(self, program):
        model = Model(program, "eager")
        kernels = model.head + model.layer * model.layer_count + model.tail

        def step():
            length = program.random.randint(10, 200)
            program.copy("HtoD")
            program.launch([(name, ns * length, blocks) for name, ns, blocks in kernels], length)
            program.fetch()

        loop(program, step, 100)

    @planted
    def test_a_long_warm_up_whose_first_wait_no_trace_shows(self, program):
        token = token_of(program, Model(program))
        for _ in range(12):
            program.work(10**8)
            token()
        loop(program, token)

    @planted
    def test_gradient_accumulation(self, program):
        step, _ = self.training_of(program, program.random.choice([2, 4, 8]))
        warm_up(program, step)
        loop(program, step, 20)

    @planted
    def test_evaluation_between_epochs(self, program):
        step, forward = self.training_of(program)
        steps, batches = program.random.randint(15, 30), program.random.randint(4, 10)
        metric = program.kernels("accuracy", 1, 2)
        for _ in range(program.random.randint(2, 5)):
            loop(program, step, steps)
            for _ in range(batches):
                forward()
                program.launch(metric)
                program.fetch()

    @planted
    def test_a_slow_turn_in_the_middle_stays_in(self, program):
        token = token_of(program, Model(program))
        warm_up(program, token)
        loop(program, token, 30)
        with program.turn("step"):
            program.work(program.random.choice([10**7, 3 * 10**8]))
            token()
            program.copy("DtoH", 2**24)
            program.sync()
        loop(program, token, 30)

    @planted
    def test_two_devices(self, program):
        kernels, reduce = program.kernels("shard", 3, 10), program.kernels("reduce", 0, 1)

        def step():
            for device in range(2):
                program.launch(kernels + reduce, device=device)
            program.sync()

        loop(program, step)

    @planted
    def test_another_thread_that_copies_at_its_own_pace(self, program):
        kernels = program.kernels("step", 4, 12) * 2 + program.kernels("end", 1, 2)
        share = program.random.uniform(0.05, 0.5)

        def step():
            for kernel in kernels:
                program.launch([kernel])
                if program.random.random() < share:
                    program.copy("HtoD", stream=8)
            program.sync()

        loop(program, step)


class SeveralKinds(Planted):
    @planted
    def test_requests_of_many_tokens(self, program):
        random = program.random
        model = Model(program)
        prefill = Model(program, "eager", random.choice(["model", "prefill"]))
        sample, length = program.kernels("sample", 0, 2), random.choice([0, 16, 32])
        is_awaited = random.random() < 0.7 or length == 16  # else they look like micro-batches

        def token(run):
            run()
            program.launch(sample)
            if is_awaited:
                program.fetch()

        for _ in range(random.randint(2, 12)):
            with program.turn("prefill"):
                token(lambda: prefill.run(size=64))
            loop(program, lambda: token(model.run), length or random.randint(8, 40))
        del program.walls["prefill"]

    @planted
    def test_batch_sizes(self, program):
        model = Model(program, program.random.choice(["eager", "graph", "piecewise"]))
        token = token_of(program, model)
        sizes = program.random.choices([1, 8, 64], [5, 3, 2], k=150)
        order = program.random.choice([sizes, sorted(sizes), [1, 8, 64] * 50])
        for size in order:
            with program.turn(size):
                program.work(1000 * size)
                token(size=size)

    @planted
    def test_unlike_jobs_in_any_order(self, program):
        jobs = [program.kernels(f"job{index}", 4, 30) for index in range(3)]
        for index in program.random.choices(range(3), [5, 3, 2], k=150):
            with program.turn(index):
                program.launch(jobs[index])
                program.fetch()

    @planted
    def test_one_loop_after_another(self, program):
        for name in "encoder", "decoder":
            loop(program, token_of(program, Model(program, name=name)), kind=name)


class Ranges(Planted):
    @planted
    def test_a_range_around_each_step(self, program):
        token = token_of(program, Model(program), program.random.random() < 0.5)
        outer, name = program.random.choice([None, "main"]), program.random.choice(["step", "go"])

        def step():
            with program.scope(name):
                token()
            program.work(30_000)

        with program.scope(outer):
            warm_up(program, step)
            loop(program, step)

    @planted
    def test_a_range_around_the_whole_loop(self, program):
        token = token_of(program, Model(program))
        for _ in range(program.random.randint(1, 5)):
            with program.scope("generate"):
                loop(program, token, 24)

    @planted
    def test_ranges_that_report_amounts(self, program):
        token = token_of(program, Model(program, "piecewise"))
        prefill = Model(program, "eager")
        for _ in range(120):
            count = program.random.randint(25, 32)
            if program.random.random() < 0.1:
                tokens = program.random.randint(100, 999)
                with program.scope(f"execute_context_1({tokens})_generation_{count}({count})"):
                    prefill.run(size=tokens)
                    program.fetch()
                continue
            name = f"execute_context_0(0)_generation_{count}({count})"
            with program.turn("decode"), program.scope(name):
                token()

    @planted
    def test_ranges_around_prefills_and_tokens_with_no_sync(self, program):
        kernels = {name: program.kernels("gemm", 1, 2) for name in ("prefill", "decode")}
        for length in program.random.choice([[4] * 8, [20] * 4, [20, 13, 31, 17]]):
            for name in ["prefill"] + ["decode"] * length:
                with program.turn(name), program.scope(name):
                    program.launch(kernels[name])

    @planted
    def test_a_range_around_each_layer(self, program):
        model = Model(program)
        model.layer_count *= 3

        def token():
            program.launch(model.head)
            for _ in range(model.layer_count):
                with program.scope("block"):
                    program.launch(model.layer)
            program.launch(model.tail)
            program.fetch()

        loop(program, token)

    @planted
    def test_unmarked_evaluation_is_no_part_of_a_step(self, program):
        step, evaluate = (token_of(program, Model(program, "eager", name)) for name in "ab")
        for _ in range(3):
            for _ in range(20):
                with program.turn("train"), program.scope("step"):
                    step()
            for _ in range(30):
                evaluate()


class NoLoop(Planted):
    @planted
    def test_random_work(self, program):
        random = program.random
        kernels = program.kernels("random", *random.choice([(2, 4), (5, 20), (50, 300)]))
        sync_share = random.choice([0, 0.02, 0.3, 1])
        for kernel in random.choices(kernels, k=random.choice([60, 400, 3000])):
            program.launch([kernel])
            if random.random() < sync_share:
                program.sync()

    @planted
    def test_random_operations_of_several_kernels(self, program):
        operations = [program.kernels(f"op{index}", 1, 4) for index in range(40)]
        for kernels in program.random.choices(operations, k=600):
            program.launch(kernels)

    @planted
    def test_one_forward_pass(self, program):
        model = Model(program, program.random.choice(["eager", "modules"]))
        model.layer_count = program.random.choice([4, 12, 32, 80])
        model.layer += program.kernels("attention", 1, 2) + program.kernels("gemm", 2, 3)
        model.tail += program.kernels("gemm", 1, 1)
        program.load_weights()
        model.run()
        program.fetch()
