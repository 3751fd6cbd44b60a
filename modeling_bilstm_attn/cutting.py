"""Articles' ids to their cut headlines, best first."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from .briefs import own_headline
from .cut_decoder import Reading
from .cut_guard import CutGuard
from .cut_search import search_cuts
from .cuts import GLUE, Cut, Passage, Stretch

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

BEAMS = 8
_WIDER = 4  # times, for an article that the usual beams find nothing for


class Limits(NamedTuple):
    max_chars: int | None
    max_tokens: int  # with the prefix, without the start and end tokens


class Headline(NamedTuple):
    text: str
    ids: list[int]  # without the start and end tokens
    cut: Cut
    score: float  # from 0 to 1


class Cutter:
    """For one batch of articles."""

    def __init__(
        self, model: "Model", ids: Tensor, mask: Tensor, prefixes: Sequence[Sequence[int]], limits: Limits
    ) -> None:
        assert model.cut_decoder
        order = (~mask).argsort(stable=True)  # padding to the right
        ids, mask = ids.gather(1, order), mask.gather(1, order)
        self._model, self._decoder, self._prefixes, self._limits = model, model.cut_decoder, prefixes, limits
        self.reading = self._decoder.read(model.encoder(ids, mask), model.spellings)
        vocabulary, window = model.vocabulary(), model.config.max_source_length
        self.guards = [
            CutGuard(Passage(row[:length], vocabulary), prefix, *limits, truncated=length >= window)
            for row, length, prefix in zip(ids.tolist(), mask.sum(1).tolist(), prefixes, strict=True)
        ]

    def ranked(self, rows: Sequence[int], beams: int) -> list[list[tuple[Cut, float]]]:
        """For those articles, all that a search finds. Some may not be sound."""
        whole = len(rows) == len(self.guards)
        reading = self.reading if whole else Reading(*(part[list(rows)] for part in self.reading))
        guards = [self.guards[row] for row in rows]
        found = search_cuts(self._decoder, reading, guards, beams, self._model.config.given_cuts)
        return [[(one.cut, math.exp(one.log_probability)) for one in some] for some in found]

    def headlines(self) -> list[Iterator[Headline]]:
        """For each article, its sound headlines. Reading past those of the first search starts a wider one."""
        first = self.ranked(range(len(self.guards)), BEAMS)
        return [self._sound(row, some) for row, some in enumerate(first)]

    def _sound(self, row: int, first: Sequence[tuple[Cut, float]]) -> Iterator[Headline]:
        guard, prefix, seen = self.guards[row], self._prefixes[row], set()
        passage, longest = guard.passage, self._model.config.longest_brief

        def unseen(some: Sequence[tuple[Cut, float]]) -> Iterator[Headline]:
            for cut, score in some:
                if (text := guard.text(cut)) not in seen and guard.is_sound(cut):
                    seen.add(text)
                    yield Headline(text, guard.ids(cut), cut, score)

        if own := own_headline(passage.ids, prefix, passage.vocabulary, longest, *self._limits):
            ids = [*prefix, *own]
            yield Headline(passage.vocabulary.spell(ids), ids, (Stretch(GLUE, 0, len(own)),), 1.0)
            return
        yield from unseen(first)
        yield from unseen(self.ranked([row], BEAMS * _WIDER)[0])
        if not seen and guard.quotes_prefix:
            guard.take_prefix_as_label()
            yield from unseen(self.ranked([row], BEAMS * _WIDER)[0])
        if not seen:
            yield Headline(guard.text(cut := guard.last_resort()), guard.ids(cut), cut, 0.0)
