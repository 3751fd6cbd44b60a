"""Articles' ids to their cut headlines, best first."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from .rules_briefs import own_headline
from .decoder_cut import Reading, cut_tensor
from .search_cut_guard import CutGuard
from .search_cut import Effort, Found, search_cuts
from .text_cuts import GLUE, Cut, Passage, Stretch
from .ranker import Description, describe

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

USUAL = Effort(beams=8, margin=5.0)
_THOROUGH = Effort(beams=32, margin=12.0)
_ABSENT = -1e4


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
        self._ids, self._reading = ids, self._decoder.read(model.encoder(ids, mask), model.spellings)
        vocabulary, window = model.vocabulary(), model.config.max_source_length
        self.guards = [
            CutGuard(Passage(row[:length], vocabulary), prefix, *limits, truncated=length >= window)
            for row, length, prefix in zip(ids.tolist(), mask.sum(1).tolist(), prefixes, strict=True)
        ]

    def search(self, rows: Sequence[int], effort: Effort) -> list[list[Found]]:
        guards = [self.guards[row] for row in rows]
        return search_cuts(self._decoder, self._reading_of(rows), guards, effort, self._model.config.given_cuts)

    def describe(
        self, rows: Sequence[int], found: Sequence[Sequence[Found]], cuts: Sequence[Sequence[Cut]]
    ) -> Description:
        """Those articles' `cuts` for the ranker, beside what a search has `found`. Short lists are padded."""
        reading, device = self._reading_of(rows), self._ids.device
        table, rival_cuts = (
            cut_tensor(some).to(device) for some in (cuts, [[one.cut for one in some] for some in found])
        )
        rivals = [
            ([one.log_probability for one in some] + [_ABSENT] * rival_cuts.shape[1])[: rival_cuts.shape[1]]
            for some in found
        ]
        scores = self._decoder.score(
            reading, table, torch.full((len(rows),), self._model.config.given_cuts, device=device)
        )
        embedded = self._model.encoder.embeddings(self._ids[list(rows)])
        return describe(reading, embedded, table, scores, rival_cuts, torch.tensor(rivals, device=device))

    def ranked(self, rows: Sequence[int], effort: Effort) -> list[list[tuple[Cut, float]]]:
        """For those articles, all that a search finds, with scores. Some may not be sound."""
        found = self.search(rows, effort)
        cuts = [[one.cut for one in some] for some in found]
        if self._model.ranker:
            chances = self._model.ranker(self.describe(rows, found, cuts)).float().softmax(-1)
            scores = chances[:, 0].view(len(rows), -1).tolist()
        else:
            scores = [[math.exp(one.log_probability) for one in some] for some in found]
        return [sorted(zip(*pair, strict=False), key=lambda one: -one[1]) for pair in zip(cuts, scores, strict=True)]

    def _reading_of(self, rows: Sequence[int]) -> Reading:
        return (
            self._reading if len(rows) == len(self.guards) else Reading(*(part[list(rows)] for part in self._reading))
        )

    def headlines(self, thorough: bool = True) -> list[Iterator[Headline]]:
        """For each article, its sound headlines. If `thorough`, reading past the first search's starts a wider one."""
        first = self.ranked(range(len(self.guards)), USUAL)
        return [self._sound(row, some, thorough) for row, some in enumerate(first)]

    def _sound(self, row: int, first: Sequence[tuple[Cut, float]], thorough: bool) -> Iterator[Headline]:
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
        if not thorough:
            return
        yield from unseen(self.ranked([row], _THOROUGH)[0])
        if not seen and guard.quotes_prefix:
            guard.take_prefix_as_label()
            yield from unseen(self.ranked([row], _THOROUGH)[0])
        if not seen:
            yield Headline(guard.text(cut := guard.last_resort()), guard.ids(cut), cut, 0.0)
