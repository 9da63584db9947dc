"""An output file that survives `kill -9`.

Rows are committed to a SQLite file beside the output, and only then appended to it. So the
output is always the start of the journal's rows, and anything else in its place is not ours.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from accentkit.errors import OutputConflictError
from accentkit.features.base import Pool

_TABLES = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS lines (key BLOB, failed INTEGER, line BLOB);
    CREATE INDEX IF NOT EXISTS lines_by_key ON lines (key);
    CREATE TABLE IF NOT EXISTS speakers (
        name TEXT PRIMARY KEY, clips INTEGER, vector BLOB, speech_s REAL, contrast_db REAL
    );
    CREATE TEMP TABLE met (line INTEGER PRIMARY KEY);
"""


class Journal:
    def __init__(self, database: sqlite3.Connection, output: BinaryIO) -> None:
        self._database, self._output = database, output

    def recall(self, name: str) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, name: str, value: Any) -> None:
        with self._database:
            self._database.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def tick_off(self, key: bytes) -> bool:
        """Whether an earlier run wrote a row for this key. Each row answers for one input."""
        marked = self._database.execute(
            "INSERT INTO met SELECT rowid FROM lines WHERE key = ? AND rowid NOT IN met LIMIT 1",
            [key],
        )
        return marked.rowcount > 0

    def rewind(self) -> int:
        """Forget the ticks, and return the number of rows that had none."""
        ticked = self._database.execute("DELETE FROM met").rowcount
        return self.counts()[0] - ticked

    def counts(self) -> tuple[int, int]:
        """The number of rows, and of error rows."""
        rows, failed = self._database.execute(
            "SELECT COUNT(key), TOTAL(failed) FROM lines"
        ).fetchone()
        return rows, int(failed)

    def append(
        self,
        key: bytes | None,
        line: bytes,
        *,
        failed: bool = False,
        heard: Mapping[str, Pool] = {},
    ) -> None:
        """Write a row, and add its speech to its speaker's, as one step. A header has no key."""
        with self._database:
            self._database.execute("INSERT INTO lines VALUES (?, ?, ?)", [key, failed, line])
            self._database.execute(
                "INSERT INTO met SELECT last_insert_rowid() WHERE ?", [bool(key)]
            )
            for name, pool in heard.items():
                clips = 1
                for _, earlier_clips, earlier in self._speakers("WHERE name = ?", name):
                    clips, pool = earlier_clips + 1, earlier + pool
                self._database.execute(
                    "REPLACE INTO speakers VALUES (?, ?, ?, ?, ?)",
                    [name, clips, pool.vector.tobytes(), pool.speech_s, pool.contrast_db],
                )
        self._output.write(line)
        self._output.flush()

    def speakers(self) -> Iterator[tuple[str, int, Pool]]:
        """Each speaker's name, number of clips and pooled speech."""
        return self._speakers("ORDER BY name")

    def _speakers(self, clause: str, *values: str) -> Iterator[tuple[str, int, Pool]]:
        for name, clips, vector, *rest in self._database.execute(
            f"SELECT * FROM speakers {clause}", values
        ):
            yield name, clips, Pool(np.frombuffer(vector, np.float32), *rest)

    def catch_up(self, path: Path) -> bool:
        """Complete the output from the journal. False if there are no lines yet."""
        self._output.seek(0)
        matched = False
        for (line,) in self._database.execute("SELECT line FROM lines ORDER BY rowid"):
            start = self._output.tell()
            if (found := self._output.read(len(line))) != line:
                self._drop_torn_tail(path, start, is_ours=line.startswith(found), matched=matched)
                self._output.write(line)
            matched = True
        end = self._output.tell()
        self._drop_torn_tail(path, end, is_ours=not self._output.read(1), matched=matched)
        self._output.flush()
        return matched

    def _drop_torn_tail(self, path: Path, start: int, *, is_ours: bool, matched: bool) -> None:
        """A crash can leave part of a line after the whole ones, but never a whole wrong one."""
        self._output.seek(start)
        if not is_ours and (not matched or self._output.readline().endswith(b"\n")):
            raise _not_ours(path)
        self._output.seek(start)
        self._output.truncate()


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """Resume `output`, or start it afresh if it is not there."""
    path = output.with_name(f"{output.name}.journal")
    resuming = output.exists()
    if resuming and not path.exists() and output.stat().st_size:
        raise _not_ours(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=1)) as database:
        try:
            database.executescript(_TABLES)
            if not resuming:
                database.executescript(
                    "BEGIN; DELETE FROM lines; DELETE FROM speakers;"
                    "DELETE FROM facts WHERE name != 'speakers'; COMMIT"
                )
        except sqlite3.DatabaseError as error:
            raise OutputConflictError(
                f"Cannot use {path} ({error}). Wait for the other run, or choose another --out."
            ) from None
        output.touch()
        with output.open("r+b") as file:
            yield Journal(database, file)


def _not_ours(path: Path) -> OutputConflictError:
    return OutputConflictError(
        f"{path} exists, and is not as accentkit wrote it. Move it, or choose another --out."
    )
