# SPDX-License-Identifier: GPL-2.0-only
"""usage: replay_history.py RECORDED NEW DAYS IFSTOOL CGROUP

Makes a history that ends now, out of the whole minutes of a recorded one. Each
block is compressed alone, so a copy takes as much room as its original. The last
12 hours keep their seconds, as does one minute with an incident in each hour.
"""
import itertools
import os
import sqlite3
import subprocess
import sys
import tempfile
import time

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DETAIL_HOURS = 12
Block = tuple[int, bytes]  # its length in ns, and its data
Minute = tuple[bytes, list[Block]]

recorded, new, days, ifstool, cgroup = sys.argv[1:]
source = sqlite3.connect(f"{recorded}/history.db")


def whole_minutes() -> list[Minute]:
    query = "SELECT {} FROM spans JOIN blocks USING (id) WHERE {} ORDER BY id"
    found = [(data, source.execute(query.format("to_ns - from_ns, data", "parent = ?"),
                                   [parent]).fetchall())
             for parent, data in source.execute(query.format("id, data", "level = 1"))]
    return [minute for minute in found if len(minute[1]) == 12]


class Store:
    def __init__(self, folder: str, start: int) -> None:
        os.makedirs(folder, exist_ok=True)
        self.db = sqlite3.connect(f"{folder}/history.db")
        self.start = start
        source.backup(self.db)
        self.db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                              "DELETE FROM spans; DELETE FROM blocks; DELETE FROM incidents")

    def add(self, level: int, detail: int, begin: int, length: int, data: bytes,
            size: int = 0) -> int:
        end = begin + length
        row = self.db.execute(
            "INSERT INTO spans VALUES(NULL, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?)",
            [-(level == 2), level, detail, begin, end, begin + SECOND // 2,
             end - SECOND // 2, end - self.start, size]).lastrowid
        self.db.execute("INSERT INTO blocks VALUES(?, ?)", [row, data])
        return row

    def adopt(self, parent: int, level: int) -> None:
        self.db.execute("UPDATE spans SET parent = ? WHERE parent = 0 AND level = ?",
                        [parent, level])

    def add_minute(self, begin: int, minute: Minute, detail: int) -> None:
        at = begin
        for length, data in minute[1] if detail else []:
            self.add(0, 0, at, length, data)
            at += length
        size = sum(len(data) for _, data in minute[1])
        self.adopt(self.add(1, detail, begin, MINUTE, minute[0], size), 0)

    def close(self, end: int) -> None:
        self.db.execute("UPDATE recordings SET from_ns = ?, to_ns = ?, odometer_ns = ?",
                        [self.start, end, end - self.start])
        self.db.commit()
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.close()


def merged_hour(start: int) -> bytes:
    """As the recorder merges it."""
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder, start)
        for begin in range(start, start + HOUR, MINUTE):
            store.add_minute(begin, next(minutes), 0)
        store.close(start + HOUR)
        subprocess.run([ifstool, "record", "--history", folder, "-d", "0.1"], check=True,
                       stderr=subprocess.DEVNULL)
        return sqlite3.connect(f"{folder}/history.db").execute(
            "SELECT data FROM spans JOIN blocks USING (id) WHERE level = 2").fetchone()[0]


minutes = itertools.cycle(whole_minutes())
last = time.time_ns() // MINUTE * MINUTE
first = last // HOUR * HOUR - int(days) * 24 * HOUR
hour = merged_hour(first)
history = Store(new, first)
for now in range(first, last, MINUTE):
    has_incident = now % HOUR == 0
    if has_incident:
        history.db.execute("INSERT INTO incidents VALUES(?, ?, 1, ?3, ?3, ?, '', ?, ?, ?)",
                           [now + 20 * SECOND, now + 24 * SECOND, now % 997, cgroup,
                            "neighbour", cgroup, f"{cgroup} took time from {cgroup}"])
    history.add_minute(now, next(minutes),
                       1 if last - now <= DETAIL_HOURS * HOUR else 2 * has_incident)
    if (now + MINUTE) % HOUR == 0:
        history.adopt(history.add(2, 1, now + MINUTE - HOUR, HOUR, hour), 1)
history.close(last)
