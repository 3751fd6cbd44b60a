"""Several headlines for one article that differ from one another. Shapes: B articles, K headlines for each."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .search_cut_choice import Cutter
from .search_engine import FLOOR, Engine, Job, Order
from .search_free import FreeReading
from .search_free_choice import consensus, finish, with_prefixes
from .search_free_guard import Guard, make_guards

_REUSE_PENALTY = 0.5  # log-probability, for each earlier search that wrote the token
_TOO_ALIKE = 0.7


class Suggestion(NamedTuple):
    headline: str
    score: float  # from 0 to 1


def _is_alike(text: str, other: str) -> bool:
    shared = sum(min(text.count(character), other.count(character)) for character in set(text) & set(other))
    return text in other or other in text or 2 * shared > _TOO_ALIKE * (len(text) + len(other))


def _is_new(text: str, others: Iterable[str], skipped: int = 0) -> bool:
    return not any(_is_alike(text[skipped:], other[skipped:]) for other in others)


def suggest_cuts(engine: Engine, order: Order, num: int, jobs: Sequence[Job]) -> list[list[Suggestion]]:
    is_new = partial(_is_new, skipped=len(engine.traits.vocabulary.spell(jobs[0].prefix)))
    found = (islice(headlines, num) for headlines in Cutter(engine, jobs, order).headlines(is_new=is_new))
    return [sorted((Suggestion(one.text, one.score) for one in some), key=lambda one: -one.score) for some in found]


def suggest_freely(engine: Engine, order: Order, num: int, jobs: Sequence[Job]) -> list[list[Suggestion]]:
    """Search again and again, each time steering away from the words already used."""
    guards, reading = make_guards(jobs, order, engine.traits), FreeReading(engine, jobs)
    penalties = np.zeros(reading.column_ids.shape, np.float32)
    chosen: list[dict[str, list[int]]] = [{} for _ in guards]
    for _ in range(3 * num):
        found = finish(reading if order.max_chars else None, guards, reading.search(guards, order, penalties))
        for row, candidates in enumerate(found):
            best = candidates[consensus(guards[row], candidates)]
            penalties[row] += _REUSE_PENALTY * np.isin(reading.column_ids[row], best.ids[:-1])
            for headline, _ in [best, *candidates] if len(chosen[row]) < num else []:
                if _is_new(text := guards[row].spell(headline).text, chosen[row]):
                    chosen[row][text] = headline
                    break
        if all(len(some) == num or guard.own for guard, some in zip(guards, chosen, strict=True)):
            break
    scores = _token_scores(reading, guards, [[*some.values()] for some in chosen], order.max_chars)
    return [
        sorted(map(Suggestion, [guard.opening.text + text for text in some], row), key=lambda one: -one.score)
        for guard, some, row in zip(guards, chosen, scores, strict=True)
    ]


def _token_scores(
    reading: FreeReading, guards: list[Guard], headlines: list[list[list[int]]], max_chars: int | None
) -> list[list[float]]:
    """[B, K]: the geometric mean of the probabilities of each headline's tokens after the prefix."""
    ids, start = with_prefixes(guards, headlines), len(guards[0].prefix_ids)
    steps = [
        (chances * (reading.column_ids[:, None] == ids[..., step, None])).sum(-1)
        for step, chances in enumerate(reading.replay(ids[..., :-1], max_chars), 1)
    ]
    real = ids[..., start:] > 0
    totals = (np.log(np.stack(steps[start - 1 :], -1) + FLOOR) * real).sum(-1)
    scores: list[list[float]] = np.exp(totals / real.sum(-1).clip(1)).tolist()
    return scores
