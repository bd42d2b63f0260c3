"""Writes synthetic files in the formats of Kineto and Nsight Systems. Times are nanoseconds."""

import itertools
import json
import re
import sqlite3
from contextlib import closing

PID = 4242


class Kineto:
    def __init__(self, origin_ns=10**15, **top):
        self.origin_ns = origin_ns
        self.top = top
        self.events = []
        self.ids = itertools.count(1)

    def add(self, category, name, start_ns, duration_ns, tid=PID, pid=PID, **args):
        times = {"ts": self.origin_ns + start_ns, "dur": duration_ns}
        times = {key: f"@{ns // 1000}.{ns % 1000:03}" for key, ns in times.items()}
        event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid}
        self.events.append({**event, **times, "args": args})

    def range(self, name, start_ns, duration_ns):
        self.add("user_annotation", name, start_ns, duration_ns)

    def call(self, name, start_ns, duration_ns=100, tid=PID):
        number = next(self.ids)
        self.add("cuda_runtime", name, start_ns, duration_ns, tid, correlation=number)
        return number

    def work(self, number, name, start_ns, duration_ns, category="kernel", stream=7, **args):
        args = {"device": 0, "stream": stream, "correlation": number, **args}
        self.add(category, name, start_ns, duration_ns, stream, 0, **args)

    def launch(self, name, call_ns, duration_ns=500, tid=PID, **args):
        """The kernel starts 200 ns after its call does."""
        number = self.call("cudaLaunchKernel", call_ns, tid=tid)
        self.work(number, name, call_ns + 200, duration_ns, **args)

    def write(self, path):
        """Kineto does not write its events in order of time."""
        events = sorted(self.events, key=lambda event: event["cat"], reverse=True)
        text = json.dumps({"traceEvents": events, **self.top})
        path.write_text(re.sub(r'"@([\d.]+)"', r"\1", text))
        return path


class Nsight:
    """A table has only the columns that its rows name."""

    def __init__(self):
        self.tables = {"StringIds": []}
        self.ids = itertools.count(1)

    def add(self, table, **row):
        self.tables.setdefault(table, []).append(row)

    def string(self, value):
        self.add("StringIds", id=len(self.tables["StringIds"]), value=value)
        return len(self.tables["StringIds"]) - 1

    def nvtx(self, start, end, event_type=59, pid=PID, **row):
        thread = 1 << 48 | pid << 24 | pid
        self.add("NVTX_EVENTS", start=start, end=end, eventType=event_type, globalTid=thread, **row)

    def call(self, name, start, end, pid=PID, number=None):
        number = number or next(self.ids)
        row = {"correlationId": number, "nameId": self.string(name), "start": start, "end": end}
        self.add("CUPTI_ACTIVITY_KIND_RUNTIME", globalTid=1 << 48 | pid << 24 | pid, **row)
        return number

    def work(self, kind, number, start, end, pid=PID, **row):
        row = {"start": start, "end": end, "deviceId": 0, "streamId": 7, **row}
        table = f"CUPTI_ACTIVITY_KIND_{kind}"
        self.add(table, correlationId=number, globalPid=1 << 48 | pid << 24, **row)

    def launch(self, name, start, pid=PID, number=None, **row):
        number = self.call("cudaLaunchKernel_v7000", start, start + 100, pid, number)
        name = self.string(name)
        self.work("KERNEL", number, start + 200, start + 700, pid, demangledName=name, **row)

    def write(self, path):
        with closing(sqlite3.connect(path)) as db, db:
            for table, rows in self.tables.items():
                columns = sorted({key for row in rows for key in row}) or ["id", "value"]
                db.execute(f"create table {table} ({', '.join(columns)})")
                db.executemany(
                    f"insert into {table} values ({', '.join('?' * len(columns))})",
                    [[row.get(column) for column in columns] for row in rows],
                )
        return path
