"""SQLite files, read without changing them or anything beside them."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

import apsw

from crack_seg_ros.sources.storage.part import Part, Stored

MAX_SKIP = 10**7


class SqlitePart(Part):
    def _list_topics(self) -> None:
        rows = list(
            self._rows("SELECT id, name, type FROM topics WHERE serialization_format = 'cdr'")
        )
        self._names: dict[int, str] = {number: name for number, name, _ in rows}
        self.types = {name: message_type for _, name, message_type in rows}
        counts: Counter[tuple[int]] = Counter()
        try:
            counts.update(self._rows("SELECT topic_id FROM messages NOT INDEXED"))
        except apsw.CorruptError:
            self.is_damaged = True
        for number, name in self._names.items():
            self.counts[name] += counts[number,]

    def _by_index(self, topics: Collection[str]) -> Iterator[Stored]:
        return (stored for _, stored in self._select(topics, "ORDER BY timestamp"))

    def _in_file_order(self, topics: Collection[str]) -> Iterator[Stored]:
        """After a damaged page, look ever further on for one that is whole."""
        start, skip = 0, 0
        while skip < MAX_SKIP:
            try:
                for number, stored in self._select(topics, f"AND id >= {start + skip} ORDER BY id"):
                    start, skip = number + 1, 0
                    yield stored
                return
            except apsw.CorruptError:
                self.is_damaged, skip = True, skip + 1 + skip // 64

    def _select(self, topics: Collection[str], rest: str) -> Iterator[tuple[int, Stored]]:
        numbers = ", ".join(f"{n:d}" for n, name in self._names.items() if name in topics)
        query = f"SELECT id, topic_id, timestamp, data FROM messages WHERE topic_id IN ({numbers})"
        for number, topic_id, time_ns, content in self._rows(f"{query} {rest}"):
            yield number, (self._names[topic_id], time_ns, content)

    def _rows(self, query: str) -> Iterator[Any]:
        # A killed recorder leaves its last messages in `-wal`. An exclusive reader indexes that in
        # memory instead of in a `-shm` file, and `unix-none` spares it the lock.
        path = self.path.resolve()
        how = "vfs=unix-none" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(f"{path.as_uri()}?{how}", flags)) as database:
            database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            # Without this, SQLite refuses a file that is shorter than its header says.
            database.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1)
            database.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
            yield from database.execute(query)
