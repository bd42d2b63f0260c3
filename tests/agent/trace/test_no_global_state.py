"""The library of builder and store has no writable data, and sets up nothing for the process."""

import subprocess
import unittest
from pathlib import Path

from product import PREFIX

ARCHIVES = (PREFIX / "tests/agent/trace/archives.txt").read_text("utf-8").splitlines()
PROCESS_WIDE = {"sqlite3_config", "sqlite3_vfs_find", "atexit", "pthread_key_create", "setenv"}


def symbols(archives):
    """The name, class and section of each symbol, less those that sanitizers add."""
    listing = subprocess.check_output(["nm", "--format=sysv", *archives], encoding="utf-8")
    rows = [[cell.strip() for cell in line.split("|")] for line in listing.splitlines()]
    return [(r[0], r[2], r[6]) for r in rows if len(r) == 7 and not r[0].startswith(("__", "."))]


def writable(archives):
    """Constant tables of pointers lie in .data.rel.ro, which only the loader writes."""
    return {
        name
        for name, kind, section in symbols(archives)
        if kind in "BbCDdGgSs" and not section.startswith(".data.rel.ro")
    }


class Library(unittest.TestCase):
    def test_it_is_builder_and_store(self):
        names = {name for name, kind, _ in symbols(ARCHIVES) if kind == "T"}
        self.assertLessEqual({"builder_consume", "store_commit", "naming_new"}, names)

    def test_it_has_no_writable_data(self):
        self.assertEqual(writable(ARCHIVES), set())

    def test_it_sets_up_nothing_for_the_process(self):
        self.assertEqual({name for name, _, _ in symbols(ARCHIVES)} & PROCESS_WIDE, set())

    def test_the_search_finds_the_globals_and_thread_locals_of_the_queue(self):
        queue = Path(ARCHIVES[0]).with_name("libagent_queue.a")
        self.assertLessEqual({"queue_backlog", "this_thread"}, writable([queue]))
