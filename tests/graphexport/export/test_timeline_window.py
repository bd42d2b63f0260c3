"""--perfetto with --last and --steps holds all work of its window, in a scope or not."""

import json

from exports import Case
from product import Trace, fixture
from synthetic import Builder


class Window(Case):
    def work(self, *options):
        """The name, start and end of each piece of GPU work, in order of time."""
        events = json.loads(self.export(self.db, "--perfetto", *options))["traceEvents"]
        gpus = {
            e["pid"] for e in events if e["name"] == "process_name" and "GPU" in e["args"]["name"]
        }
        work = [
            (event["name"], round(1000 * event["ts"]), round(1000 * (event["ts"] + event["dur"])))
            for event in events
            if event["ph"] == "X" and event["cat"] == "work" and event["pid"] in gpus
        ]
        return sorted(work, key=lambda each: each[1])

    def names(self, *options):
        return [name for name, _, _ in self.work(*options)]

    def test_work_and_replays_between_the_scopes_are_kept(self):
        trace = Builder()
        model, graph = trace.eager.scope("model"), trace.graph("g")
        forward, loss, update = model.kernel("f"), trace.eager.kernel("l"), graph.kernel("u")
        sync = trace.eager.node("sync", "stream sync")
        for _ in range(8):
            with trace.running(model):
                trace.execute(forward, 100)
            trace.execute(loss, 100)
            trace.replay(graph, {update: 100})
            trace.host_call(sync, 10)
        trace.write(self.db)
        self.assertEqual(self.names("--last", "2"), list("fluflu"))
        self.assertEqual(self.names("--last", "2", "--step", "model"), list("fluf"))

    def test_with_a_kind_only_its_steps_are_counted(self):
        trace = Builder()
        step = trace.eager.scope("step")
        kernels = {name: step.scope(name).kernel(name) for name in "ab"}
        for name in "aaab" * 4:
            with trace.running(step), trace.running(kernels[name].parent):
                trace.execute(kernels[name], 100)
        trace.write(self.db)
        self.assertEqual(self.names("--last", "2"), list("ab"))
        self.assertEqual(self.names("--last", "2", "--kind", "b"), list("baaab"))

    def test_real_programs_lose_none_of_the_work_that_ran_meanwhile(self):
        for name in "llama", "server", "train", "loss-outside-modules", "generate":
            with self.subTest(name):
                self.db = fixture(name)
                work = self.work("--last", "3")
                ((count,),) = Trace(self.db).rows(
                    f"select count(*) from executions where start_ns between {work[0][1]} "
                    f"and {work[-1][1]}"
                )
                self.assertEqual(len(work), count)
                self.assertGreater(count, 40)
