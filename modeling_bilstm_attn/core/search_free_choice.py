"""From a search's results to finished headlines: where each should end, and which is best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .search_engine import padded
from .search_free import FreeReading
from .search_free_guard import Guard

_CLAUSE_ENDS = {mark.encode() for mark in " ，,；！!？?"}
_COMPLETENESS_POWER = 0.3


class Candidate(NamedTuple):
    ids: list[int]  # after the prefix
    completeness: float = 1.0


def with_prefixes(guards: Sequence[Guard], found: Sequence[Sequence[list[int]]]) -> NDArray[np.int64]:
    """[B, K, T], from the start token on, and padded with zeros."""
    most = max(map(len, found))
    rows = [
        guard.prefix_ids + ids
        for guard, some in zip(guards, found, strict=True)
        for ids in [*some, *[[]] * (most - len(some))]
    ]
    return padded(rows).reshape(len(guards), most, -1)


def _chances_of_stopping(
    reading: FreeReading, guards: Sequence[Guard], found: list[list[list[int]]]
) -> list[list[list[float]]]:
    """For each article, headline and length in tokens: the chance that a clause ends there, given no limit."""
    spellings = guards[0].spellings
    marks = [guards[0].eos, *(token for token, text in enumerate(spellings) if text in _CLAUSE_ENDS)]
    stops = np.isin(reading.column_ids, marks)[..., None].astype(np.float32)
    steps = [chances @ stops for chances in reading.replay(with_prefixes(guards, found), None)]
    chances: list[list[list[float]]] = np.concatenate(steps[len(guards[0].prefix_ids) - 1 :], -1).tolist()
    return chances


def _complete_part(guard: Guard, ids: list[int], chances: list[float]) -> Candidate:
    """A model that has run out of room stops wherever it is, so go back to where it would have stopped anyway."""
    options = [
        Candidate([*ids[:end], guard.eos], chances[end] ** _COMPLETENESS_POWER)
        for end in range(1, len(ids))
        if guard.can_end(ids[:end])
    ]
    return max(options, key=lambda one: len(guard.spell(one.ids).text) * one.completeness, default=Candidate(ids))


def finish(
    reading: FreeReading | None,
    guards: Sequence[Guard],
    found: list[list[list[int]]],
    at_least: int = 0,
) -> list[list[Candidate]]:
    """Make each headline end properly. Pass the `reading` if they were written to a character limit."""
    found = [
        [guard.own or guard.settle(ids, at_least) for ids in some] for guard, some in zip(guards, found, strict=True)
    ]
    if reading is None:
        return [[Candidate(ids) for ids in some] for some in found]
    chances = _chances_of_stopping(reading, guards, found)
    return [
        [Candidate(ids) if guard.own else _complete_part(guard, ids, row) for ids, row in zip(some, rows, strict=False)]
        for guard, some, rows in zip(guards, found, chances, strict=True)
    ]


def consensus(guard: Guard, candidates: Sequence[Candidate]) -> int:
    """The index of the one that shares the most characters and pairs with the rest: a cheap expected ROUGE."""
    texts = [guard.spell(one.ids).text.replace(" ", "") for one in candidates]
    grams = [{*text, *map(str.__add__, text, text[1:])} for text in texts]
    support = [
        one.completeness * sum(len(mine & other) / (len(mine) + len(other) or 1) for other in grams)
        for one, mine in zip(candidates, grams, strict=True)
    ]
    return support.index(max(support))
