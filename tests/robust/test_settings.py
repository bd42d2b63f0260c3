"""What the agent makes of its variables, and of awkward paths and names."""

import re

import guest
import product
from guest import of_steps, steps

SWITCH = "1, true, yes or on; or 0, false, no or off"
WRONG = {
    "GRAPHAGENT_MODE": (["fast", "sample:0", "sample:", "sample:-1", "full:2"], "full, graph, or"),
    "GRAPHAGENT_JOURNAL": (["off"], "auto, wal, rollback or nolock"),
    "GRAPHAGENT_MAX_NODES": (["0", "-3", "1.5", "9" * 30], "a whole number"),
    "GRAPHAGENT_MAX_SIZE": (["12", "4GX", "G", "99999999999G"], "a size from 1M"),
    "GRAPHAGENT_MAX_ATTACHES": (["0", "never"], "a whole number"),
    "GRAPHAGENT_PAUSED": (["maybe", "2"], SWITCH),
    "GRAPHAGENT_DOT_EVERY_BUILD": (["all"], SWITCH),
    "GRAPHAGENT_LINES": (["2"], SWITCH),
    "GRAPHAGENT_STACKS": (["2"], SWITCH),
    "GRAPHAGENT_PC_SAMPLING": (["2"], SWITCH),
    "GRAPHAGENT_COUNTERS": (["2"], SWITCH),
}


class Settings(guest.GuestCase):
    def test_values_are_taken_as_people_type_them(self):
        typed = {"MODE": "SAMPLE:4", "MAX_SIZE": "1.5 GB", "MAX_NODES": "1e6", "PAUSED": "Off"}
        run = self.run_to_end(steps(3), env={f"GRAPHAGENT_{k}": v for k, v in typed.items()})
        self.assert_unharmed(run)
        self.assert_whole(run.trace, of_steps(3))
        self.assertEqual(run.trace.meta()["mode"], "sample:4")

    def test_a_window_needs_units_and_a_longer_period(self):
        stored = {
            "Window": "window:50ms/10s",
            "window:2s": "window:2000ms/10s",
            "window = 0.5 s / 1 min": "window:500ms/60s",
            "window:1500us/250ms": "window:2ms/250ms",
            **dict.fromkeys(("window:50/10", "window:1s/1s", "window:20s", "window:"), "full"),
        }
        for typed, mode in stored.items():
            with self.subTest(typed):
                run = self.run_to_end(steps(3), env={"GRAPHAGENT_MODE": typed})
                self.assertEqual(run.trace.meta()["mode"], mode)
                self.assertEqual("window:LENGTH/PERIOD" in run.stderr, mode == "full")

    def test_an_ambiguous_value_says_why(self):
        run = self.run_to_end(steps(3), env={"GRAPHAGENT_MAX_SIZE": "1,5G"})
        self.assert_unharmed(run, "1,5G.*a comma or a point could mark decimals or thousands")

    def test_a_wrong_value_names_the_variable_and_the_accepted_values(self):
        for variable, (values, accepted) in WRONG.items():
            for value in values:
                with self.subTest(f"{variable}={value}"):
                    run = self.run_to_end(steps(3), env={variable: value})
                    self.assert_unharmed(run, f'{variable} is "{re.escape(value)}".*{accepted}')
                    self.assert_whole(run.trace, of_steps(3))
                    self.assertEqual(run.trace.diagnostics(), {"bad_setting": 1})
                    self.assertEqual(run.trace.meta()["mode"], "full")

    def test_a_wrong_value_is_reported_by_a_process_with_no_work(self):
        run = self.run_to_end(steps("flush"), env={"GRAPHAGENT_MODE": "fast"})
        self.assert_unharmed(run, "GRAPHAGENT_MODE")

    def test_control_characters_in_a_value_do_not_reach_the_terminal(self):
        run = self.run_to_end(steps(1), env={"GRAPHAGENT_MODE": "a\nb\x1b[2J"})
        self.assert_unharmed(run, "GRAPHAGENT_MODE")
        self.assertNotIn("\x1b", run.stderr)

    def test_a_missing_rules_file_is_named(self):
        run = self.run_to_end(steps(3), env={"GRAPHAGENT_RULES": "absent.rules"})
        self.assert_unharmed(run, "absent.rules.*No such file")
        self.assert_whole(run.trace, of_steps(3))

    def test_an_empty_value_is_the_default(self):
        run = self.run_to_end(steps(3), env=dict.fromkeys([*WRONG, "GRAPHAGENT_DB"], ""))
        self.assert_unharmed(run)
        trace = product.AgentTrace(run.folder / f"trace.{run.process.pid}.sqlite")
        self.assert_whole(trace, of_steps(3))


class AwkwardText(guest.GuestCase):
    def test_a_path_is_taken_as_it_is(self):
        names = (
            "a b.sqlite",
            "why?mode=ro#x",
            "100%.db",
            "%41",
            "été",
            "file:x",
            ":memory:",
            "'\"",
        )
        for name in names:
            with self.subTest(name):
                run = self.run_to_end(steps(3), env={"GRAPHAGENT_DB": name})
                self.assert_unharmed(run)
                self.assertEqual([path.name for path in run.folder.iterdir()], [name])
                self.assert_whole(product.AgentTrace(run.folder / name), of_steps(3))

    def test_names_stay_text_in_sql(self):
        long_name = "f<" + "T, " * 34_000 + "T>"
        names = [
            "'); drop table x; --",
            '"',
            "a\\b",
            "</script>",
            "=1+1",
            "%s%n",
            "注意",
            long_name,
        ]
        run = self.run_to_end(steps(*(f"={name}" for name in names)))
        self.assert_unharmed(run)
        self.assert_sound(run.trace, complete=1)
        sql = "select name from nodes where kind = ? order by id"
        self.assertEqual(run.trace.column(sql, "kernel"), names)
        self.assertEqual(run.trace.column(sql, "scope"), names)

    def test_bytes_that_are_not_utf8_are_spelled_out(self):
        name = (
            b"\xff \xc3 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xf0\x9f\x98\x80 \xc3\xa9 \xe2\x82"
        )
        run = self.run_to_end(steps(b"=" + name))
        self.assert_unharmed(run)
        spelled = name.decode("utf-8", "backslashreplace")
        self.assertEqual(run.trace.column("select name from nodes"), [spelled] * 2)
        self.assertIn(spelled, run.trace.meta()["command"])
