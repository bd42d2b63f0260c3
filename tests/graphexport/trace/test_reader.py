"""Which files the reader opens, which it refuses, and that it changes none."""

import os
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

from product import graphexport
from samples import Case, decoder
from synthetic import Builder

FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"


class ReaderCase(Case):
    def setUp(self):
        super().setUp()
        decoder().write(self.db)

    def connect(self):
        connection = sqlite3.connect(self.db, isolation_level=None)
        self.addCleanup(connection.close)
        return connection

    def alter(self, script):
        decoder().write(self.db)
        with closing(sqlite3.connect(self.db)) as connection:
            connection.executescript(script)


class Opening(ReaderCase):
    def assert_reads_copy(self, suffixes, name):
        """Copies the files as a kill would leave them, to a read-only folder, and reads them."""
        left = self.folder / f"left{len(suffixes)}"
        left.mkdir()
        for suffix in suffixes:
            shutil.copy(f"{self.db}{suffix}", left)
            (left / f"db.sqlite{suffix}").chmod(0o444)
        left.chmod(0o555)
        self.addCleanup(left.chmod, 0o755)

        def contents():
            return {file.name: "-shm" in file.name or file.read_bytes() for file in left.iterdir()}

        before = contents()
        self.assertIn(f"graph 1: {name}\n", self.output(left / "db.sqlite", "--tree"))
        self.assertEqual(contents(), before)

    def test_a_finished_trace_opens_from_a_read_only_folder(self):
        self.assert_reads_copy([""], "decode")

    def test_a_trace_in_wal_mode_gains_no_files(self):
        self.alter("PRAGMA journal_mode = WAL")
        self.assert_reads_copy([""], "decode")

    def test_a_killed_trace_includes_its_log_with_or_without_the_index(self):
        self.connect().executescript(
            "PRAGMA journal_mode = WAL; UPDATE graph_rows SET name = 'logged' WHERE id = 1"
        )
        self.assert_reads_copy(["", "-wal", "-shm"], "logged")
        self.assert_reads_copy(["", "-wal"], "logged")

    def spill_a_transaction(self):
        before = self.db.read_bytes()
        self.connect().executescript(
            "PRAGMA cache_size = 1; BEGIN; UPDATE graph_rows SET name = 'half done';"
            "INSERT INTO meta_rows VALUES ('filler', zeroblob(1000000))"
        )
        self.assertNotEqual(self.db.read_bytes(), before)

    def test_a_trace_killed_inside_a_rollback_transaction_reads_as_before_it(self):
        self.spill_a_transaction()
        self.assert_reads_copy(["", "-journal"], "decode")

    def test_a_journal_that_names_another_file_is_refused(self):
        self.spill_a_transaction()
        copy = shutil.copy(self.db, self.folder / "copy")
        with open(shutil.copy(f"{self.db}-journal", f"{copy}-journal"), "ab") as journal:
            journal.write(bytes.fromhex("d9d505f920a163d7"))
        self.assert_refused([copy, "--tree"], "its journal names another file")

    def test_a_live_trace_shows_what_is_committed(self):
        self.connect().executescript(
            "PRAGMA journal_mode = WAL; UPDATE graph_rows SET name = 'live' WHERE id = 1;"
            "BEGIN; UPDATE graph_rows SET name = 'pending' WHERE id = 1"
        )
        self.assertEqual(self.tree()[1]["name"], "live")

    def test_odd_paths_work(self):
        for name in ("a b.db", "what?mode=rwc#x", "100%25.db", "données", ":memory:", "file:x"):
            shutil.copy(self.db, self.folder / name)
            self.assertIn("graph 1: decode", self.output(name, "--tree", cwd=self.folder))

    def test_most_rows_of_a_long_run_are_not_read(self):
        before = self.output(self.db, "--csv")
        marker = int.from_bytes(b"NoPage")
        self.alter(
            f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
            INSERT INTO execution_rows (node_id, bytes)
            SELECT 1, iif(i = 90000, {marker}, 0) FROM n"""
        )
        content = bytearray(self.db.read_bytes())
        page_bytes = int.from_bytes(content[16:18])
        content[content.index(b"NoPage") // page_bytes * page_bytes] = 0xFF  # no type of page
        self.db.write_bytes(content)
        self.assertEqual(self.output(self.db, "--csv"), before)
        with self.assertRaises(sqlite3.DatabaseError):
            self.connect().execute("SELECT sum(bytes) FROM execution_rows").fetchall()

    def test_a_users_own_indexes_and_tables_do_no_harm(self):
        before = self.output(self.db, "--tree")
        self.alter("CREATE INDEX mine ON node_rows (name); CREATE TABLE notes (text); ANALYZE")
        self.assertEqual(self.output(self.db, "--tree"), before)

    def test_nesting_is_accepted_up_to_256(self):
        for depth in (256, 257):
            trace = Builder()
            place = trace.eager
            for _ in range(depth):
                place = place.scope("s")
            place.kernel("innermost")
            trace.write(self.folder / str(depth))
        self.assertIn("innermost", self.output(self.folder / "256", "--tree", "--top", "0"))
        self.assertIn("innermost", self.output(self.folder / "256", "--dot", "--fold"))
        self.assert_refused([self.folder / "257", "--tree"], "nested more than 256 deep")


class Refusal(ReaderCase):
    def assert_not_read(self, *phrases):
        self.assert_refused([self.db, "--tree"], self.db, *phrases)

    def test_what_is_no_database_is_named(self):
        for content, phrase in [
            (b"", "it is empty"),
            (b"digraph {}\n" * 20, "not a SQLite file"),
            (b"SQLite form", "truncated"),
        ]:
            self.db.write_bytes(content)
            self.assert_not_read(phrase)
        self.db.unlink()
        self.assert_not_read("No such file")
        self.assertFalse(self.db.exists())
        os.mkfifo(self.db)
        self.assert_not_read("not a regular file")
        self.assert_refused([self.folder, "--tree"], "it is a folder")

    def test_a_log_that_is_no_regular_file_is_not_opened(self):
        os.mkfifo(f"{self.db}-wal")
        self.assert_not_read("db.sqlite-wal is not a regular file")

    def test_a_truncated_trace(self):
        whole = self.db.read_bytes()
        for size in (100, 4096, 5000, len(whole) - 4096, len(whole) - 1):
            self.db.write_bytes(whole[:size])
            self.assert_not_read("truncated")

    def test_foreign_databases_and_newer_formats(self):
        self.alter("PRAGMA application_id = 0")
        self.assert_not_read("another program's SQLite file")
        self.alter("PRAGMA application_id = 0; CREATE TABLE StringIds (id, value)")
        self.assert_not_read("Nsight Systems export")
        self.alter("PRAGMA user_version = 3")
        self.assert_not_read("format version 3", "newer")

    def test_rows_that_make_no_sense(self):
        for change, phrase in [
            ("node_rows SET parent_id = 3 WHERE id = 2", "cycle"),
            ("node_rows SET parent_id = id WHERE id = 2", "cycle"),
            ("node_rows SET owner_id = id WHERE id = 4", "cycle"),
            ("node_rows SET parent_id = 1 WHERE id = 2", "no scope"),
            ("node_rows SET owner_id = 2 WHERE id = 4", "cannot own"),
            ("node_rows SET graph_id = 0 WHERE id = 4", "no scope of its graph"),
            ("node_rows SET graph_id = 9 WHERE id = 1", "graph 9 is missing"),
            ("node_rows SET function_id = 99 WHERE id = 1", "function 99 is missing"),
            ("node_rows SET kind = 'gadget' WHERE id = 1", "'gadget'"),
            ("edge_rows SET dst = 999 WHERE src = 1", "node 999 is missing"),
            ("stat_rows SET total_ns = -1", "negative"),
            ("graph_rows SET same_as = 1 - id", "graph 1 is missing"),
        ]:
            with self.subTest(change):
                self.alter(f"UPDATE {change}")
                self.assert_not_read("corrupt", phrase)

    def test_huge_amounts_do_not_overflow(self):
        self.alter(f"UPDATE stat_rows SET total_ns = {2**63 - 1}")
        self.assertEqual(self.tree()[1]["children"][1]["total_ns"], 2**63 - 1)

    def test_a_redefined_view_is_never_run(self):
        before = self.output(self.db, "--dot", "--labels", "op", "--one-step")
        self.alter(
            "".join(
                f"DROP VIEW {view}; CREATE VIEW {view} AS {FOREVER};"
                for view in ("nodes", "meta", "executions", "launches", "scope_runs")
            )
        )
        self.assertEqual(self.output(self.db, "--dot", "--labels", "op", "--one-step"), before)

    def test_a_column_that_was_added_to_a_table_is_ignored(self):
        before = self.output(self.db, "--perfetto")
        self.alter(
            "ALTER TABLE node_rows ADD COLUMN note; ALTER TABLE execution_rows ADD COLUMN host_ns"
        )
        self.assertEqual(self.output(self.db, "--perfetto"), before)

    def test_an_added_column_may_not_be_computed_or_part_of_the_key(self):
        self.alter("ALTER TABLE node_rows ADD COLUMN note AS (length(zeroblob(id)))")
        self.assert_not_read("node_rows has been redefined")
        self.alter(
            "DROP TABLE meta_rows;"
            "CREATE TABLE meta_rows (key TEXT, value, n, PRIMARY KEY (key, n)) WITHOUT ROWID"
        )
        self.assert_not_read("meta_rows has been redefined")

    def test_a_redefined_table_is_refused(self):
        for definition in (
            f"VIEW stream_rows AS {FOREVER}",
            "TABLE stream_rows (id INTEGER PRIMARY KEY, device INTEGER NOT NULL)",
            "TABLE stream_rows (id INTEGER, device INTEGER, context, stream, name)",
            "TABLE stream_rows (id INTEGER PRIMARY KEY, device AS (length(zeroblob(id))))",
            "VIRTUAL TABLE stream_rows USING fts4(id, device, context, stream, name)",
        ):
            with self.subTest(definition):
                self.alter(f"DROP TABLE stream_rows; CREATE {definition}")
                self.assert_not_read("stream_rows has been redefined")

    def test_pages_that_lead_to_the_same_pages_do_not_hang(self):
        self.alter("CREATE TABLE spare (filler); INSERT INTO spare VALUES (zeroblob(40000))")
        sql = "SELECT rootpage FROM sqlite_master WHERE name = 'node_rows'"
        (root,) = self.connect().execute(sql).fetchone()
        data = bytearray(self.db.read_bytes())
        pages = [root, *range(len(data) // 4096 - 7, len(data) // 4096 + 1)]
        data[-4096:] = data[(root - 1) * 4096 : root * 4096]
        for page, child in zip(pages, pages[1:]):
            pointer, cell = child.to_bytes(4, "big"), (4088).to_bytes(2, "big")
            header = b"\5\0\0" + (400).to_bytes(2, "big") + cell + b"\0" + pointer
            interior = (header + cell * 400).ljust(4088, b"\0") + pointer + b"\1\0\0\0"
            data[(page - 1) * 4096 : page * 4096] = interior
        self.db.write_bytes(data)
        self.assert_not_read("than its size allows")

    def statuses_after_damage(self, offsets):
        """Of 50 copies, in each of which two of the bytes at `offsets` are changed."""
        whole = self.db.read_bytes()
        statuses = Counter()
        for seed in range(50):
            source, data = random.Random(seed), bytearray(whole)
            for offset in source.sample(offsets, 2):
                data[offset] ^= source.randrange(1, 256)
            self.db.write_bytes(data)
            result = graphexport(self.db, "--dot", "--fold")
            with self.subTest(seed=seed):
                self.assertIn(result.returncode, (0, 2), result.stderr)
                if result.returncode == 2:
                    self.assertIn(self.db.name, result.stderr)
            statuses[result.returncode] += 1
        return statuses

    def test_damage_anywhere_is_read_or_refused(self):
        used = [offset for offset, byte in enumerate(self.db.read_bytes()) if byte and offset > 16]
        self.assertGreater(self.statuses_after_damage(used)[2], 5)

    def test_damaged_rows_are_read_or_refused(self):
        """Most of a small trace is the text of its schema, where damage ends the reading early."""
        sql = "SELECT rootpage FROM sqlite_master WHERE type = 'table'"
        with closing(sqlite3.connect(self.db)) as connection:
            starts = [(root - 1) * 4096 for (root,) in connection.execute(sql)]
        whole = self.db.read_bytes()
        rows = [at for start in starts for at in range(start + 8, start + 4096) if whole[at]]
        statuses = self.statuses_after_damage(rows)
        self.assertGreater(min(statuses[0], statuses[2]), 5, statuses)
