"""The memory's one SQLite file. Every change is a transaction, so a killed writer leaves it as it was."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from driftbench_eval.errors import InputError
from driftbench_eval.memory.embedder import Vectors
from driftbench_eval.memory.mistake import Mistake

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"DBmm")
_WAIT_SECONDS = 300
_SCHEMA = (
    "CREATE TABLE embedder (name TEXT NOT NULL, sample BLOB NOT NULL)",
    "CREATE TABLE vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)",
    # AUTOINCREMENT, so that a reader can ask for the nodes after the last one it saw.
    """CREATE TABLE nodes (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, text TEXT NOT NULL,
        cwd TEXT NOT NULL, embedded TEXT NOT NULL, UNIQUE (kind, text, cwd))""",
    """CREATE TABLE events (id INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT NOT NULL, feedback TEXT NOT NULL,
        outcome TEXT NOT NULL, target TEXT, harmless TEXT NOT NULL, time REAL NOT NULL,
        action_node INTEGER NOT NULL, feedback_node INTEGER NOT NULL, outcome_node INTEGER NOT NULL)""",
    "CREATE INDEX events_by_action ON events (action_node)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

NodeKind = Literal["action", "feedback", "outcome"]


class Node(NamedTuple):
    """A text that stands for its paraphrases."""

    id: int
    kind: NodeKind
    text: str
    cwd: str


class StoredEvent(NamedTuple):
    """One mistake in its own words, and the nodes that they merged into."""

    id: int
    key: str | None
    action: str
    feedback: str
    outcome: str
    target: str | None
    harmless: tuple[str, ...]
    time: float
    action_node: int
    feedback_node: int
    outcome_node: int


class Store:
    def __init__(self, path: Path | None, *, create: bool = False) -> None:
        """Without a path, it lasts as long as the process."""
        self.name = str(path or "the memory")
        if path and not create and not path.exists():
            raise InputError(f"{path}: there is no memory here. Make one with: driftbench memory learn PATH")
        if path and path.exists() and not path.is_file():
            raise InputError(f"{path}: a memory is one file, and this is not a file.")
        if path and create:
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._explained():
            self._db = sqlite3.connect(path.absolute() if path else ":memory:", _WAIT_SECONDS, isolation_level=None)
        try:
            self._check_format(path, create=create or path is None)
        except InputError:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def detach(self) -> None:
        """Go on with a private copy, which later writers cannot change."""
        copy = sqlite3.connect(":memory:", isolation_level=None)
        with self._explained():
            self._db.backup(copy)
        self._db.close()
        self._db = copy

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with self._db:
                yield

    def embedder(self) -> tuple[str, Vectors] | None:
        """The embedder's name, and its vector of a fixed sentence."""
        row = self._db.execute("SELECT name, sample FROM embedder").fetchone()
        return (row[0], _vector(row[1])) if row else None

    def set_embedder(self, name: str, sample: Vectors) -> None:
        self._db.execute("INSERT INTO embedder VALUES (?, ?)", (name, _blob(sample)))

    def vectors(self, texts: Iterable[str]) -> dict[str, Vectors]:
        rows = (self._db.execute("SELECT * FROM vectors WHERE text = ?", (text,)).fetchone() for text in set(texts))
        return {row[0]: _vector(row[1]) for row in rows if row}

    def node(self, number: int) -> Node:
        return Node(*self._db.execute("SELECT id, kind, text, cwd FROM nodes WHERE id = ?", (number,)).fetchone())

    def nodes_after(self, last: int) -> list[tuple[Node, Vectors]]:
        query = "SELECT id, kind, nodes.text, cwd, vector FROM nodes JOIN vectors ON embedded = vectors.text"
        rows = self._db.execute(f"{query} WHERE id > ? ORDER BY id", (last,))
        return [(Node(*row[:4]), _vector(row[4])) for row in rows]

    def node_named(self, kind: NodeKind, text: str, cwd: str) -> Node | None:
        row = self._db.execute("SELECT id FROM nodes WHERE (kind, text, cwd) = (?, ?, ?)", (kind, text, cwd)).fetchone()
        return Node(row[0], kind, text, cwd) if row else None

    def has_node(self, node: Node) -> bool:
        return self._db.execute("SELECT 1 FROM nodes WHERE id = ?", (node.id,)).fetchone() is not None

    def add_node(self, kind: NodeKind, text: str, cwd: str, embedded: str, vectors: Mapping[str, Vectors]) -> Node:
        rows = [(part, _blob(vector)) for part, vector in vectors.items()]
        self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        added = self._db.execute("INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?)", (kind, text, cwd, embedded))
        return Node(added.lastrowid or 0, kind, text, cwd)

    def has_event(self, key: str | None) -> bool:
        return self._db.execute("SELECT 1 FROM events WHERE key = ?", (key,)).fetchone() is not None

    def add_event(self, mistake: Mistake, when: float, nodes: Sequence[Node]) -> None:
        """`nodes` are those of its action, its feedback and its outcome."""
        texts = (mistake.action, mistake.feedback, mistake.outcome)
        harmless = msgspec.json.encode(mistake.harmless).decode()
        row = (mistake.key, *texts, mistake.target, harmless, when, *(node.id for node in nodes))
        self._db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def events_of(self, action: Node) -> list[StoredEvent]:
        events = []
        for row in self._db.execute("SELECT * FROM events WHERE action_node = ?", (action.id,)):
            columns = dict(zip(StoredEvent._fields, row, strict=True))
            columns["harmless"] = tuple(msgspec.json.decode(columns["harmless"]))
            events.append(StoredEvent(**columns))
        return events

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM events").fetchone()[0])

    def identity(self) -> str:
        """The same for the same mistakes, wherever and whenever they were recorded."""
        with self.transaction():
            rows = self._db.execute(
                """SELECT action, feedback, outcome, target, harmless, text, cwd
                FROM events JOIN nodes ON nodes.id = action_node ORDER BY 1, 2, 3, 4, 5, 6, 7"""
            ).fetchall()
        return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()[:12]

    def prune(self, before: float, keep_frequency: int | None) -> int:
        """Forget the actions last seen before a time, unless seen so often. Returns the number of mistakes removed."""
        with self.transaction(writing=True):
            removed = self._db.execute(
                """DELETE FROM events WHERE action_node IN (SELECT action_node FROM events GROUP BY 1
                HAVING max(time) < ?1 AND (?2 IS NULL OR count(*) < ?2))""",
                (before, keep_frequency),
            ).rowcount
            self._db.execute(
                """DELETE FROM nodes WHERE id NOT IN (SELECT action_node FROM events
                UNION SELECT feedback_node FROM events UNION SELECT outcome_node FROM events)"""
            )
        return removed

    def keep_vectors(self, wanted: Sequence[str]) -> None:
        held = {text for (text,) in self._db.execute("SELECT text FROM vectors EXCEPT SELECT embedded FROM nodes")}
        self._db.executemany("DELETE FROM vectors WHERE text = ?", [(text,) for text in held.difference(wanted)])

    def compact(self) -> None:
        with self._explained():
            self._db.execute("VACUUM")

    def _check_format(self, path: Path | None, *, create: bool) -> None:
        with self.transaction(writing=create):
            # Only an empty file is ours to fill: a database without tables may still be someone's.
            if create and (path is None or path.stat().st_size == 0):
                for statement in _SCHEMA:
                    self._db.execute(statement)
            kind, version = (self._db.execute(f"PRAGMA {x}").fetchone()[0] for x in ("application_id", "user_version"))
            if kind != APPLICATION_ID:
                raise self._foreign()
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.name}: this memory has format {version}, from a later DriftBench. Upgrade to use it."
            )

    def _foreign(self) -> InputError:
        return InputError(f"{self.name}: this is not a mistake memory, and it was left as it is. Name another file.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            raise InputError(f"{self.name}: the memory cannot be used: {error}.") from None


def _blob(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def _vector(blob: bytes) -> Vectors:
    return np.frombuffer(blob, dtype="<f2").astype(np.float32)
