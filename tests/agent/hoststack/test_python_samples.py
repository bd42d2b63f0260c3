"""--stacks samples the Python line that the launching thread is on between launches."""

import json
import sys
import unittest

import product
from call_chains import Case

PRELUDE = """import ctypes, json, struct, sys, threading, time
agent, name = ctypes.CDLL(sys.argv[1]), ctypes.create_string_buffer(b"norm")
def launch():
    agent.graphagent_record_kernel(struct.pack("NPQQ8I", 64, ctypes.addressof(name), *[1] * 10))
agent.graphagent_enable()
launch()
time.sleep(0.2)  # until the sampler has noticed
"""
PARTS = """
def spin():
    end = time.perf_counter() + 0.03
    while time.perf_counter() < end: pass
def 待つ():
    threading.Event().wait(0.06)
spent = {"spin": 0, "wait": 0}
for _ in range(10):
    for part, function in ("spin", spin), ("wait", 待つ):
        start = time.perf_counter_ns()
        function()
        spent[part] += time.perf_counter_ns() - start
        launch()
print(json.dumps(spent))
"""
TWO_THREADS = """
def work():
    for _ in range(30):
        launch()
        time.sleep(0.01)
other = threading.Thread(target=work)
other.start()
work()
other.join()
"""
CHURN = """
def descend(depth):
    return descend(depth - 1) if depth else sum(each for each in range(9))
end = time.perf_counter() + 1
while time.perf_counter() < end:
    launch()
    for _ in range(20):
        descend(900)
        exec(compile("(lambda: descend(5))()", "made.py", "exec"))
last = threading.Thread(target=launch)
last.start()
last.join()
time.sleep(1.3)
print("done")
"""
SAMPLES = """select function, file, line, sum(spent_ns) from host_spans
             join call_sites using (node_id)
             where cause = 'python' group by node_id"""


@unittest.skipIf(product.SANITIZER, "a sanitized agent needs a sanitized program")
@unittest.skipUnless((3, 11) <= sys.version_info < (3, 15), "this Python's frames are not known")
class PythonSamples(Case):
    def sample(self, code, stacks="1"):
        """The program's output, and the time sampled by function and text of the line."""
        script, lines = self.folder / "model.py", (PRELUDE + code).splitlines()
        script.write_text(PRELUDE + code, "utf-8")
        output = self.trace_program(sys.executable, script, product.AGENT, stacks=stacks)
        return output, {
            (function, lines[line - 1].strip()): spent_ns
            for function, file, line, spent_ns in self.trace.rows(SAMPLES)
            if file == str(script) and line
        }

    def test_time_goes_to_the_programs_own_line_and_not_to_the_librarys(self):
        output, sampled = self.sample(PARTS)
        places = {
            "spin": ("spin", "while time.perf_counter() < end: pass"),
            "wait": (r"\u5f85\u3064", "threading.Event().wait(0.06)"),
        }
        for part, spent_ns in json.loads(output).items():
            with self.subTest(part):  # a busy machine delays the sampler, which loses a gap's ends
                self.assertGreater(sampled[places[part]], 0.5 * spent_ns, sampled)
                self.assertLessEqual(sampled[places[part]], spent_ns, sampled)

    def test_nothing_is_sampled_unless_stacks_are_asked_for(self):
        self.assertEqual(self.sample(PARTS, stacks="0")[1], {})

    def test_nothing_is_sampled_while_threads_take_turns(self):
        _, sampled = self.sample(TWO_THREADS)
        self.assertLess(sampled.get(("work", "time.sleep(0.01)"), 0), 50e6, sampled)

    def test_frames_code_and_threads_may_vanish_under_the_sampler(self):
        output, sampled = self.sample(CHURN)
        self.assertEqual(output, b"done\n")
        self.assertIn("descend", {function for function, _ in sampled})
        self.assertEqual(self.trace.meta()["complete"], 1)
