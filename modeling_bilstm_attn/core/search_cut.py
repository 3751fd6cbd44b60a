"""Beam search over cuts. Shapes: B articles, K beams, S positions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .search_cut_guard import CutGuard
from .search_engine import IMPOSSIBLE, NO_LIMIT, Engine, Group, keep
from .text_cuts import JOINS, LONGEST_STRETCH, MOST_STRETCHES, Cut, Stretch

Parts = tuple[Sequence[float], ...]  # for each step, the log-probabilities of its stop, start, join and end

_ASKED = 3  # stretches put to the guard, for each beam
_DEAD = IMPOSSIBLE / 2


class Effort(NamedTuple):
    beams: int
    margin: float  # of log-probability; a beam this far behind a finished cut is given up


class Found(NamedTuple):
    cut: Cut
    log_probability: float  # of its text, by whichever stretches
    parts: Parts


class _Beam(NamedTuple):
    score: float
    cut: Cut
    parts: Parts = ()
    parent: int = 0


@dataclass
class _Article:
    guard: CutGuard
    effort: Effort
    beams: list[_Beam] = field(default_factory=lambda: [_Beam(0.0, ())])
    found: dict[str, Found] = field(default_factory=dict)
    floor: float = _DEAD

    def stop(self, chances: Sequence[float]) -> None:
        """Finish those beams that may stop here, given each one's log-probability of it."""
        for chance, beam in zip(chances, self.beams, strict=False):
            if (score := beam.score + chance) > self.floor and self.guard.may_stop(beam.cut):
                found = Found(beam.cut, score, (*beam.parts, (chance, 0, 0, 0)))
                if earlier := self.found.get(text := self.guard.text(beam.cut)):
                    found = earlier._replace(log_probability=float(np.logaddexp(score, earlier.log_probability)))
                self.found[text] = found
                self.floor = max(self.floor, score - self.effort.margin)

    def advance(self, choices: Sequence[Sequence[int]], parts: Sequence[Sequence[float]]) -> bool:
        """Take the best of `choices`, each a beam and a stretch, that the guard allows. False if none is left."""
        beams: list[_Beam] = []
        for (parent, *stretch), (score, *own) in zip(choices, parts, strict=True):
            if score <= self.floor or len(beams) == self.effort.beams:
                break
            if self.guard.may_add(cut := (*self.beams[parent].cut, Stretch(*stretch))):
                beams.append(_Beam(score, cut, (*self.beams[parent].parts, (0, *own)), parent))
        self.beams = beams
        return bool(beams)

    def best(self) -> list[Found]:
        found = sorted(self.found.values(), key=lambda one: -one.log_probability)
        return [one for one in found if one.log_probability > self.floor][: 2 * self.effort.beams]


def _bounds(guards: Sequence[CutGuard], size: int) -> tuple[NDArray[Any], ...]:
    """The guards, as far as arrays can hold them.

    [B, S]: where the first stretch may start, where a later one may, and where a last token may be. [B]: the room.
    """
    table = np.zeros((3, len(guards), size + 1), bool)
    for row, guard in enumerate(guards):
        for kind, places in enumerate((guard.first_starts, guard.starts, guard.ends)):
            table[kind, row, places] = True
    rooms = [NO_LIMIT if (room := guard.room()) is None else room for guard in guards]
    return table[0, :, :-1], table[1, :, :-1], table[2, :, 1:], np.array(rooms)


def _moves(active: Sequence[_Article]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each beam's parent and last stretch, [B, K, 4], and its score."""
    most = max(len(article.beams) for article in active)
    full = [[*one.beams, *[one.beams[0]._replace(score=IMPOSSIBLE)] * (most - len(one.beams))] for one in active]
    moves = [[(beam.parent, *(beam.cut[-1] if beam.cut else (0, 0, 0))) for beam in row] for row in full]
    return np.array(moves), np.array([[beam.score for beam in row] for row in full], np.float32)


def search_cuts(
    engine: Engine, reading: Group, state: Group, guards: Sequence[CutGuard], effort: Effort
) -> list[list[Found]]:
    """For each article, up to twice as many different headlines as beams, likeliest first."""
    everyone = active = [_Article(guard, effort) for guard in guards]
    size = reading[0].shape[1]
    bounds = _bounds(guards, size)
    # Few of the likeliest stretches may agree with a prefix.
    asked = effort.beams * (LONGEST_STRETCH if any(guard.quotes_prefix for guard in guards) else _ASKED)
    for stretches in range(MOST_STRETCHES + 1):
        moves, scores = _moves(active)
        first_starts, later_starts, lasts, room = bounds
        width = min(effort.beams, size * moves.shape[1])
        limits = later_starts if stretches else first_starts, lasts, room
        counts = width, min(asked, width * len(JOINS) * LONGEST_STRETCH)
        *results, state = engine.run("step_cuts", reading, state, moves, scores, *limits, *counts)
        rows = []
        for row, (article, stops, *ways) in enumerate(zip(active, *(one.tolist() for one in results), strict=True)):
            article.stop(stops)
            if stretches < MOST_STRETCHES and article.advance(*ways):
                rows.append(row)
        if not rows:
            break
        active, reading, state, bounds = (
            [active[row] for row in rows],
            *(keep(x, rows) for x in (reading, state, bounds)),
        )
    return [article.best() for article in everyone]
