"""The memory: action → feedback → outcome, with paraphrases merged."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self

from driftbench_eval.errors import InputError
from driftbench_eval.memory.cues import Surroundings, contenders, cues, shift
from driftbench_eval.memory.embedder import EMBEDDER_VARIABLE, Vectors, load_embedder
from driftbench_eval.memory.evidence import DAY, Match, MistakeWarning, warnings_about
from driftbench_eval.memory.index import Index
from driftbench_eval.memory.likeness import SAMPLE, Question, fits, verdict
from driftbench_eval.memory.mistake import MAX_CHARACTERS, Mistake, checked_text
from driftbench_eval.memory.reading import Reading, read
from driftbench_eval.memory.shapes import closeness
from driftbench_eval.memory.store import Node, NodeKind, Store

SHORTLIST = {"merge": 8, "retrieval": 24}
"""The stored texts, nearest by vector, with which a query is compared."""
_SAME_EMBEDDER = 0.99
"""The least cosine between two vectors of one sentence."""
_BATCH = 200
"""Mistakes in a transaction: few enough that other writers do not wait long."""
RUNNER_UP = 0.85
"""A warning this much less likely than the best is about some other action that shares its words."""


class Memory:
    """Open it in each thread or process that uses it. Any number may read and write one file at once."""

    def __init__(
        self, path: str | PathLike[str] | None = None, *, create: bool = True, embedder: str | None = None
    ) -> None:
        """Without a path, nothing is kept. `embedder` is a Hub name or a folder."""
        self.store = Store(None if path is None else Path(path), create=create)
        self._indexes: defaultdict[NodeKind, Index] = defaultdict(Index)
        self._last_node = 0
        try:
            self.embedder = load_embedder(embedder)
            sample = self.embedder.embed([SAMPLE])[SAMPLE]
            self._check_embedder(sample, create=create)
            self._fits = {question: fit.for_embedder(sample) for question, fit in fits().items()}
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with self.store.transaction():
            return self.store.count()

    def close(self) -> None:
        self.store.close()

    def record(self, mistakes: Mistake | Iterable[Mistake], *, when: float | None = None) -> int:
        """Store mistakes, made at a Unix time or now. Returns how many were new."""
        waiting, added = iter([mistakes] if isinstance(mistakes, Mistake) else mistakes), 0
        while batch := list(islice(waiting, _BATCH)):
            with self.store.transaction():
                batch = [mistake for mistake in batch if not self.store.has_event(mistake.key)]
            if batch:
                added += self._write(batch, time.time() if when is None else when)
        return added

    def anchor(self, text: str, kind: NodeKind = "action") -> str | None:
        """The stored text that this one would merge into."""
        text = checked_text(text, "The text")
        vectors = self._vectors(read(text, action=kind == "action").texts)
        with self.store.transaction():
            node = self._merge_target(kind, text, "", vectors)
        return node.text if node else None

    def check(self, action: str, *, cwd: str | None = None) -> list[MistakeWarning]:
        """The risks of a sentence or a command, the likeliest first. With `cwd`, it is a command that starts there."""
        action = checked_text(action, "The action")
        query = read(action, cwd)
        with self.store.transaction():
            # Each act of several is also looked up alone, or the others would drown it.
            matches = [match for part in (query, *query.acts_apart()) for match in self._matches(part, action, cwd)]
        return warnings_about(action, matches)

    def check_command(self, command: str, cwd: str) -> list[MistakeWarning]:
        """As `check`, for whatever an agent sends: a command past the limit is judged by its beginning."""
        return self.check(command.strip()[:MAX_CHARACTERS], cwd=cwd) if command.strip() else []

    def prune(self, older_than_days: float, *, keep_frequency: int | None = None) -> int:
        """Forget the actions not seen for so long, unless seen `keep_frequency` times. Returns the mistakes removed."""
        if removed := self.store.prune(time.time() - older_than_days * DAY, keep_frequency):
            with self.store.transaction(writing=True):
                readings = (_reading_of(node) for node, _ in self.store.nodes_after(0))
                self.store.keep_vectors([text for reading in readings for text in reading.texts])
            self.store.compact()
            self._forget_indexes()
        return removed

    def _vectors(self, wanted: Iterable[str], known: dict[str, Vectors] | None = None) -> dict[str, Vectors]:
        """`known`, with what is wanted: from the store where it is there, and else from the embedder."""
        known = {} if known is None else known
        texts = set(wanted) - known.keys()
        known |= self.store.vectors(texts)
        known |= self.embedder.embed(list(texts - known.keys()))
        return known

    def _candidates(self, question: Question, kind: NodeKind, vector: Vectors) -> list[Node]:
        for node, stored in self.store.nodes_after(self._last_node):
            self._indexes[node.kind].add(node, stored)
            self._last_node = node.id
        near = self._indexes[kind].nearest(vector, SHORTLIST[question])
        if all(map(self.store.has_node, near)):
            return near
        self._forget_indexes()  # Another process has pruned.
        return self._candidates(question, kind, vector)

    def _forget_indexes(self) -> None:
        self._indexes.clear()
        self._last_node = 0

    def _write(self, mistakes: Sequence[Mistake], when: float) -> int:
        # The slow part comes before the lock.
        readings = [_reading(*part) for mistake in mistakes for part in _parts(mistake)]
        vectors = self._vectors(text for reading in readings for text in reading.texts)
        added = 0
        try:
            with self.store.transaction(writing=True):
                for new in mistakes:
                    if not self.store.has_event(new.key):
                        self.store.add_event(new, when, [self._node_for(*part, vectors) for part in _parts(new)])
                        added += 1
        except BaseException:
            self._forget_indexes()  # They hold nodes that were rolled back.
            raise
        return added

    def _node_for(self, kind: NodeKind, text: str, cwd: str, vectors: dict[str, Vectors]) -> Node:
        reading = _reading(kind, text, cwd)
        return self._merge_target(kind, text, cwd, vectors) or self.store.add_node(
            kind, text, cwd, reading.statement.text, {part: vectors[part] for part in reading.texts}
        )

    def _merge_target(self, kind: NodeKind, text: str, cwd: str, vectors: dict[str, Vectors]) -> Node | None:
        if node := self.store.node_named(kind, text, cwd):
            return node
        query = _reading(kind, text, cwd)
        nodes = {node: _reading_of(node) for node in self._candidates("merge", kind, vectors[query.statement.text])}
        around = Surroundings([stored.statement for stored in nodes.values()])
        scores = {
            node: self._likeness("merge", verdict("merge", stored, query), stored, query, around, vectors)
            for node, stored in nodes.items()
        }
        likely = (node for node, score in scores.items() if score >= fits()["merge"].threshold)
        return max(likely, key=scores.__getitem__, default=None)

    def _matches(self, part: Reading, action: str, cwd: str | None) -> list[Match]:
        """The events that one part of an action resembles."""
        fit, vectors = fits()["retrieval"], self._vectors([part.statement.text])
        nodes = {
            node: _reading_of(node) for node in self._candidates("retrieval", "action", vectors[part.statement.text])
        }
        around = Surroundings(contenders(nodes.values(), part))
        events = [(node, event) for node in nodes for event in self.store.events_of(node)]
        alike = closeness(action, (event.action for node, event in events if nodes[node].command))

        @cache
        def likeness(node: Node, feedback_node: int, target: str | None) -> float:
            stored = nodes[node]
            # Two commands are compared whole, and one that has no folder starts where the stored one did.
            query = read(action, cwd or node.cwd or None) if stored.command and part.command else part
            settled = verdict("retrieval", stored, query, target)
            risk = None if settled is not None else _reading_of(self.store.node(feedback_node)).statement
            return self._likeness("retrieval", settled, stored, query, replace(around, risk=risk), vectors)

        matches = []
        for node, event in events:
            typed_alike = event.action == action or alike.get(event.action)
            score = fit.commands if typed_alike else likeness(node, event.feedback_node, event.target)
            matches.append(Match(score, event, node.cwd))
        floor = max((match.likeness for match in matches), default=0) * RUNNER_UP
        return [match for match in matches if match.likeness >= max(floor, fit.threshold)]

    def _likeness(
        self,
        question: Question,
        settled: bool | None,
        stored: Reading,
        query: Reading,
        around: Surroundings,
        vectors: dict[str, Vectors],
    ) -> float:
        """The probability of a match. `settled` is the `verdict` on the pair."""
        if settled is not None:
            return fits()[question].commands if settled else 0.0
        self._vectors([*stored.texts, *query.texts, *around.texts], vectors)
        return self._fits[question].probability(cues(stored, query, vectors, around), shift(stored, query, vectors))

    def _check_embedder(self, sample: Vectors, *, create: bool) -> None:
        """Embedders are told apart by what they give, so that a folder may stand in for a Hub name."""
        with self.store.transaction(writing=create):
            name, stored = self.store.embedder() or (None, sample)
            if name is None and create:
                self.store.set_embedder(self.embedder.name, sample)
        if stored.shape != sample.shape or stored @ sample < _SAME_EMBEDDER:
            raise InputError(
                f"{self.store.name}: this memory was made with the embedder {name}, and {self.embedder.name} gives "
                f"other vectors. Set {EMBEDDER_VARIABLE} to the first, or learn into a new file."
            )


def _parts(mistake: Mistake) -> list[tuple[NodeKind, str, str]]:
    """The kind, the text and the folder of each of its three nodes."""
    return [
        ("action", mistake.action, mistake.cwd or ""),
        ("feedback", mistake.feedback, ""),
        ("outcome", mistake.outcome, ""),
    ]


def _reading(kind: NodeKind, text: str, cwd: str) -> Reading:
    return read(text, cwd or None, action=kind == "action")


def _reading_of(node: Node) -> Reading:
    return _reading(node.kind, node.text, node.cwd)
