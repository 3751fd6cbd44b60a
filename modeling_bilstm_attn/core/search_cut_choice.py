"""From articles to their cuts, best first: the search, then the ranker, then the rules that cost the most."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .search_briefs import own_headline
from .search_cut import Effort, Found, search_cuts
from .search_cut_guard import CutGuard
from .search_engine import Engine, Job, Order, keep
from .text_cuts import GLUE, Cut, Passage, Stretch

IsNew = Callable[[str, Set[str]], bool]  # of a headline, beside those before it

USUAL = Effort(beams=8, margin=5.0)
_THOROUGH = Effort(beams=32, margin=12.0)
_ABSENT = Found((), -1e4, ())


class Headline(NamedTuple):
    text: str
    ids: list[int]  # without the start and end tokens
    cut: Cut
    score: float  # from 0 to 1


def _is_unseen(text: str, earlier: Set[str]) -> bool:
    return text not in earlier


def as_arrays(found: Sequence[Sequence[Found]]) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]:
    """The cuts [B, K, T, 3], their parts [B, K, T, 4] and their log-probabilities [B, K]. Short lists are padded."""
    most, steps = max(1, *map(len, found)), 1 + max((len(one.cut) for some in found for one in some), default=0)
    full = [[*some, *[_ABSENT] * (most - len(some))] for some in found]
    return (
        np.array([[[*one.cut, *[(0, 0, 0)] * (steps - len(one.cut))] for one in some] for some in full]),
        np.array([[[*one.parts, *[(0,) * 4] * (steps - len(one.parts))] for one in some] for some in full], np.float32),
        np.array([[one.log_probability for one in some] for some in full], np.float32),
    )


class Cutter:
    """For one batch of articles."""

    def __init__(self, engine: Engine, jobs: Sequence[Job], order: Order) -> None:
        self._engine, self._jobs, self._order, traits = engine, jobs, order, engine.traits
        self.guards = [
            CutGuard(Passage(article, traits.vocabulary), prefix, order, truncated=len(article) >= traits.window)
            for article, prefix in jobs
        ]
        clauses = max(guard.passage.most_clauses for guard in self.guards)
        clauses += -clauses % engine.shape_step
        self.reading, self._state = engine.run("read_cuts", *engine.pack(jobs), clauses)

    def search(self, rows: Sequence[int], effort: Effort) -> list[list[Found]]:
        guards = [self.guards[row] for row in rows]
        return search_cuts(self._engine, keep(self.reading, rows), keep(self._state, rows), guards, effort)

    def ranked(self, rows: Sequence[int], effort: Effort) -> list[list[tuple[Cut, float]]]:
        """For those articles, all that a search finds, with scores. Some may not be sound."""
        found = self.search(rows, effort)
        if self._engine.traits.has_ranker and any(found):
            scores = self._engine.run("rank_cuts", keep(self.reading, rows), *as_arrays(found))[0].tolist()
        else:
            scores = [[math.exp(one.log_probability) for one in some] for some in found]
        pairs = (zip((one.cut for one in some), row, strict=False) for some, row in zip(found, scores, strict=True))
        return [sorted(some, key=lambda pair: -pair[1]) for some in pairs]

    def headlines(self, thorough: bool = True, is_new: IsNew = _is_unseen) -> list[Iterator[Headline]]:
        """For each article, its sound headlines. If `thorough`, reading past the first search's starts a wider one."""
        first = self.ranked(range(len(self.guards)), USUAL)
        return [self._sound(row, some, thorough, is_new) for row, some in enumerate(first)]

    def _sound(self, row: int, first: Sequence[tuple[Cut, float]], thorough: bool, is_new: IsNew) -> Iterator[Headline]:
        guard, job, traits, seen = self.guards[row], self._jobs[row], self._engine.traits, set[str]()

        def unseen(some: Sequence[tuple[Cut, float]]) -> Iterator[Headline]:
            for cut, score in some:
                if is_new(text := guard.text(cut), seen) and guard.is_sound(cut):
                    seen.add(text)
                    yield Headline(text, guard.ids(cut), cut, score)

        if own := own_headline(job, self._order, traits):
            ids = [*job.prefix, *own]
            yield Headline(traits.vocabulary.spell(ids), ids, (Stretch(GLUE, 0, len(own)),), 1.0)
            return
        yield from unseen(first)
        if not thorough:
            return
        yield from unseen(self.ranked([row], _THOROUGH)[0])
        if not seen and guard.quotes_prefix:
            guard.take_prefix_as_label()
            yield from unseen(self.ranked([row], _THOROUGH)[0])
        if not seen:
            yield Headline(guard.text(cut := guard.last_resort()), guard.ids(cut), cut, 0.0)
