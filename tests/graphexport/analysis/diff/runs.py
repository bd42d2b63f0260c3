"""A small synthetic model, and what the tests of this folder share."""

from case import Case, cast
from synthetic import Builder, chain

LAYERS = 4


def block(layer):
    return [layer.kernel("norm", op="Norm"), layer.kernel("gemm", op="Matmul")]


def edited(edit, indexes=range(LAYERS)):
    return lambda layer: edit(layer) if layer.layer in indexes else block(layer)


def with_gemm(name="gemm", **columns):
    return lambda layer: [
        layer.kernel("norm", op="Norm"),
        layer.kernel(name, op="Matmul", **columns),
    ]


def with_casts(count):
    return lambda layer: [*block(layer), *(cast(layer, "f16", "f32") for _ in range(count))]


def model(build=block, steps=8, eager_steps=0, time=lambda node, step: 1000, name="layer {}"):
    """Runs of 'step': `eager_steps` eager ones, then `steps` replays of the same work."""
    trace = Builder()
    step = trace.eager.scope("step")

    def work(place):
        return [node for i in range(LAYERS) for node in build(place.scope(name.format(i)))]

    if eager_steps:
        nodes = work(step)
        chain(*nodes, kind="sequence", count=eager_steps)
        for index in range(eager_steps):
            with trace.running(step):
                for node in nodes:
                    trace.execute(node, time(node, index))
    if steps:
        graph = trace.graph("capture", path="capture")
        nodes = work(graph.scope("capture"))
        chain(*nodes)
        for index in range(steps):
            with trace.running(step):
                trace.replay(graph, {node: time(node, index) for node in nodes}, under=step)
    return trace


class DiffCase(Case):
    def diff(self, before, after, *options):
        return self.report("diff", self.write(before), self.write(after), *options)

    def changes(self, before, after, *fields):
        status, report = self.diff(before, after)
        self.assertEqual(status, 1 if report["changes"] else 0)
        return [tuple(item[key] for key in ("text", *fields)) for item in report["changes"]]
