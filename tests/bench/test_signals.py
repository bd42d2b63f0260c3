"""The signals at which the benchmark ends its processes, as it does at Ctrl-C."""

import io
import signal
import unittest
from contextlib import redirect_stderr
from pathlib import Path
from unittest import mock

import bench_path  # noqa: F401
from benchmark import cli


class Signals(unittest.TestCase):
    def handlers_after_start(self, inherited):
        numbers = signal.SIGTERM, signal.SIGHUP
        for number in numbers:
            self.addCleanup(signal.signal, number, signal.signal(number, inherited))
        with (
            mock.patch("sys.argv", ["bench", "--render", "/dev/null"]),
            redirect_stderr(io.StringIO()),
            self.assertRaises(SystemExit),
        ):
            cli.main(Path())
        return [signal.getsignal(number) for number in numbers]

    def test_sigterm_and_a_hang_up_interrupt_it(self):
        handlers = self.handlers_after_start(signal.SIG_DFL)
        self.assertEqual(handlers, [signal.default_int_handler] * 2)

    def test_under_nohup_a_hang_up_stays_ignored(self):
        handlers = self.handlers_after_start(signal.SIG_IGN)
        self.assertEqual(handlers, [signal.default_int_handler, signal.SIG_IGN])
