"""`survey.db`, the SQLite file that holds a survey. Everything else is drawn from it."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from crack_seg_ros.ground.earth import Fix
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.mapping.ground_map import Layers, Station, TileKey
from crack_seg_ros.mapping.layers import LAYERS
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import mount_point
from crack_seg_ros.survey.ledger import Changes
from crack_seg_ros.survey.schema import FORMAT_VERSION, SCHEMA, Facts, from_format_1
from crack_seg_ros.survey.tile_codec import COVER, decode_layer, encode_tile

FILE_NAME = "survey.db"
FORMAT_1_COPY = "survey.format1.db"


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=30, check_same_thread=False)


class Store:
    """One open `survey.db`, for one thread at a time. It is also a `GroundMap`'s shelf.

    Nothing reaches the file before `save`, which stores all or nothing.
    """

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        self._inode, self.mount_point = self._path_inode(), mount_point(folder)
        self._tiles: dict[TileKey, dict[str, bytes]] = {}
        self._changes = Changes()

    @classmethod
    def create(cls, folder: Path) -> "Store | None":
        """Start a survey; None if the folder has one."""
        folder.mkdir(parents=True, exist_ok=True)
        try:
            (folder / FILE_NAME).touch(exist_ok=False)
        except FileExistsError:
            return None
        return cls.open(folder)

    @classmethod
    def open(cls, folder: Path, *, to_write: bool = False) -> "Store":
        """Format 1 is migrated in memory or, to write, on disk with a copy of it left beside."""
        path = folder / FILE_NAME
        if not path.is_file():
            raise CrackSegError(f"{folder} has no {FILE_NAME}")
        with _explained(folder):
            database = _connect(path)
            if not database.execute("SELECT * FROM sqlite_master").fetchall():
                database.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == FORMAT_VERSION:
                return cls(folder, database)
            with closing(database):
                if version != 1:
                    raise CrackSegError(
                        f"{folder} has survey format {version}; this release reads 1 to "
                        f"{FORMAT_VERSION}"
                    )
                with (migrated := _connect(":memory:")):
                    migrated.executescript(SCHEMA)
                    from_format_1(database, migrated)
                if not to_write:
                    return cls(folder, migrated)
                shutil.copyfile(path, folder / FORMAT_1_COPY)
                migrated.backup(database)  # One transaction: a kill leaves the old or the new.
            return cls(folder, _connect(path))

    def close(self) -> None:
        self._database.close()

    def rows(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with _explained(self.folder):
            return self._database.execute(query, values).fetchall()

    def has_table(self, name: str) -> bool:
        """Those that hold what people add are made when they are first needed."""
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", [name]))

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Within it, reads see one state of the file, and writes are all or nothing."""
        with _explained(self.folder), self._database:
            self._database.execute("BEGIN")
            yield self._database

    def facts(self) -> Facts:
        return Facts(**{name: json.loads(text) for name, text in self.rows("SELECT * FROM facts")})

    def blob(self, layer: str, key: TileKey) -> bytes | None:
        if key in self._tiles:
            return self._tiles[key].get(layer)
        found = self.rows(
            "SELECT data FROM tiles WHERE layer = ? AND x = ? AND y = ?", [layer, *key]
        )
        return found[0][0] if found else None

    def get(self, key: TileKey) -> Layers | None:
        if self.blob(COVER, key) is None:
            return None
        return {name: decode_layer(name, self.blob(name, key)) for name in LAYERS}

    def put(self, key: TileKey, tile: Layers) -> None:
        self._tiles[key] = encode_tile(tile)

    def hold(self, changes: Changes) -> None:
        """Keep cracks and photographs for the next `save`."""
        self._changes.records |= changes.records
        self._changes.photos |= changes.photos

    def save(
        self,
        facts: Facts,
        route: Sequence[Station] | None = None,
        fixes: Sequence[Fix] | None = None,
        problems: Iterable[Problem] = (),
    ) -> None:
        """Store these, with all that was `put` or held. If it fails, the next call stores it all.

        `route` and `fixes` are whole lists, of which only the new end is written.
        """
        with self.transaction() as database:
            facts.write(database)
            for key, blobs in self._tiles.items():
                stale = [(layer, *key) for layer in LAYERS.keys() - blobs.keys()]
                database.executemany("DELETE FROM tiles WHERE layer = ? AND x = ? AND y = ?", stale)
                _replace(database, "tiles", [(layer, *key, blob) for layer, blob in blobs.items()])
            _replace(database, "photos", [(i, *photo) for i, photo in self._changes.photos.items()])
            for crack_id, record in self._changes.records.items():
                if record:
                    _replace(database, "cracks", [(crack_id, json.dumps(record.to_plain()))])
                else:
                    database.execute("DELETE FROM cracks WHERE id = ?", [crack_id])
                    database.execute("DELETE FROM photos WHERE id = ?", [crack_id])
            for table, rows in (("route", route), ("fixes", fixes)):
                if rows is not None:
                    _extend(database, table, rows)
            _replace(database, "problems", [tuple(vars(problem).values()) for problem in problems])
        self._tiles, self._changes = {}, Changes()

    @property
    def has_moved(self) -> bool:
        """Whether the file is no longer in `folder`. It can still be read, even if deleted."""
        return self._path_inode() != self._inode

    def move_into(self, empty: "Store") -> None:
        """Copy all that is stored into a new store, and go on there."""
        with _explained(empty.folder):
            self._database.backup(empty._database)
        self.close()
        self.folder, self._database, self._inode = empty.folder, empty._database, empty._inode

    def _path_inode(self) -> int | None:
        path = self.folder / FILE_NAME
        return path.stat().st_ino if path.exists() else None


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise CrackSegError(f"{folder / FILE_NAME}: {error}") from None


def _replace(database: sqlite3.Connection, table: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        database.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _extend(database: sqlite3.Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Write the rows that a table lacks, or all of them if its last no longer fits."""
    last = database.execute(f"SELECT * FROM {table} ORDER BY number DESC LIMIT 1").fetchone()
    start = last[0] + 1 if last and last[0] < len(rows) and rows[last[0]] == last[1:] else 0
    database.execute(f"DELETE FROM {table} WHERE number >= ?", [start])
    _replace(database, table, [(number, *rows[number]) for number in range(start, len(rows))])
