"""Beam search under the guard: the same ids as transformers' loop, at a fraction of the cost.

Beams share their article, scores cover only the tokens that can be written or copied, finished articles
leave the batch, and the guard is asked about no more tokens than it takes to fill the beams.
Shapes: B articles, K beams, S positions, G output_vocab_size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .search_engine import NO_LIMIT, Engine, Group, Job, Order, keep
from .search_free_guard import DEAD_END, Draft, Guard, candidates_for


class _Beam(NamedTuple):
    score: float
    ids: list[int]
    draft: Draft
    parent: int = 0


@dataclass
class _Article:
    guard: Guard
    order: Order
    running: list[_Beam]
    finished: list[tuple[float, list[int]]] = field(default_factory=list)

    def _allowed(self, scores: list[float], tokens: list[int], parents: list[int]) -> Iterator[_Beam]:
        stuck = dict(enumerate(self.running))
        for score, token, parent in zip(scores, tokens, parents, strict=True):
            if parent < len(self.running) and (draft := self.guard.extend(self.running[parent].draft, token)):
                stuck.pop(parent, None)
                yield _Beam(score, [*self.running[parent].ids, token], draft, parent)
        for beam in stuck.values():
            yield beam._replace(score=beam.score + DEAD_END, ids=[*beam.ids, self.guard.eos])

    def advance(self, scores: list[float], tokens: list[int], parents: list[int]) -> bool:
        """Take one step, given the continuations best first. False once no running beam can win."""
        beams, length = self.order.beams, len(self.running[0].ids) + 1
        scale = length**self.order.length_penalty
        longest, running = self.order.max_tokens + 2 - len(self.guard.prefix_ids), []
        for rank, beam in enumerate(self._allowed(scores, tokens, parents)):
            if beam.ids[-1] != self.guard.eos and length < longest:
                running.append(beam)
            elif rank < beams:
                self.finished.append((beam.score / scale, beam.ids))
            if len(running) == beams or rank == 2 * beams - 1:
                break
        self.running = running
        self.finished = sorted(self.finished, key=lambda entry: -entry[0])[:beams]
        return bool(running) and (len(self.finished) < beams or running[0].score / scale > self.finished[-1][0])


class FreeReading:
    """One batch of articles, as the free decoder has read them. The prefixes are of one length.

    A step's chances have G + S columns: a token that can only be copied has the column of its first position.
    """

    def __init__(self, engine: Engine, jobs: Sequence[Job]) -> None:
        self._engine = engine
        self._source, self._state, column_ids = engine.run("read_free", *engine.pack(jobs))
        self.column_ids = engine.numpy(column_ids)  # [B, G + S]

    def _begin(self, max_chars: int | None) -> tuple[Group, Any]:
        return self._state, np.full((len(self.column_ids), 1), max_chars or NO_LIMIT)

    def _feed(self, state: Group, room: Any, ids: NDArray[np.int64]) -> Iterator[tuple[Any, Group, Any]]:
        """The chances, state and room after each step of `ids` [B, K, T]."""
        parents, scores = np.zeros(ids.shape[:2], np.int64), np.zeros(ids.shape[:2], np.float32)
        discount = np.ones(self.column_ids.shape, np.float32)
        for step in range(ids.shape[2]):
            moves = np.stack([parents, ids[..., step]], -1)
            *_, chances, state, room = self._engine.run(
                "step_free", self._source, state, room, moves, scores, discount, 1
            )
            parents = np.broadcast_to(np.arange(ids.shape[1]), ids.shape[:2])
            yield chances, state, room

    def replay(self, ids: NDArray[np.int64], max_chars: int | None) -> Iterator[NDArray[np.float32]]:
        """The chances [B, K, G + S] of what follows each step of `ids` [B, K, T]."""
        return (self._engine.numpy(chances) for chances, _, _ in self._feed(*self._begin(max_chars), ids))

    def search(
        self, guards: Sequence[Guard], order: Order, penalties: NDArray[np.float32] | None = None
    ) -> list[list[list[int]]]:
        """For each article, up to K headlines' ids after the prefix, best first and not yet settled.

        `penalties` [B, G + S] are taken from the tokens' log-probabilities.
        """
        everyone = active = [_Article(guard, order, [_Beam(0.0, [], guard.opening)]) for guard in guards]
        source, (state, room) = self._source, self._begin(order.max_chars)
        for _, *fed in self._feed(state, room, np.array([[guard.prefix_ids[:-1]] for guard in guards], np.int64)):
            state, room = fed
        discount = np.ones(self.column_ids.shape, np.float32) if penalties is None else np.exp(-penalties)
        candidates = min(candidates_for(order.beams), discount.shape[1])
        while True:
            inputs = source, state, room, *_moves(active), discount, candidates
            *results, _, state, room = self._engine.run("step_free", *inputs)
            steps = zip(active, *(result.tolist() for result in results), strict=True)
            if not (rows := [row for row, (article, *step) in enumerate(steps) if article.advance(*step)]):
                return [[ids for _, ids in article.finished] for article in everyone]
            active, source, state = [active[row] for row in rows], keep(source, rows), keep(state, rows)
            room, discount = keep((room, discount), rows)


def _moves(active: Sequence[_Article]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each beam's parent and last token, [B, K, 2], and its score."""
    most = max(len(article.running) for article in active)
    moves, scores = np.zeros((len(active), most, 2), np.int64), np.full((len(active), most), -np.inf, np.float32)
    for row, article in enumerate(active):
        for rank, beam in enumerate(article.running):
            moves[row, rank], scores[row, rank] = (beam.parent, (beam.ids or article.guard.prefix_ids)[-1]), beam.score
    return moves, scores
