"""Beam search under the guard: the same ids as transformers' loop, at a fraction of the cost.

Beams share their article, scores cover only the tokens that can be written or copied, finished articles
leave the batch, and the guard is asked about no more tokens than it takes to fill the beams.
Shapes: B articles, K beams, S positions, G output_vocab_size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from .decoder_copy import safe_log
from .encoder import EncoderOutput, occurrences
from .search_free_guard import DEAD_END, Draft, Guard, candidates_for

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration


class Settings(NamedTuple):
    beams: int
    max_new_tokens: int
    length_penalty: float
    max_chars: int | None


class _Beam(NamedTuple):
    score: float
    ids: list[int]
    draft: Draft
    parent: int = 0


@dataclass
class _Article:
    guard: Guard
    settings: Settings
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
        beams, length = self.settings.beams, len(self.running[0].ids) + 1
        scale = length**self.settings.length_penalty
        running = []
        for rank, beam in enumerate(self._allowed(scores, tokens, parents)):
            if beam.ids[-1] != self.guard.eos and length < self.settings.max_new_tokens:
                running.append(beam)
            elif rank < beams:
                self.finished.append((beam.score / scale, beam.ids))
            if len(running) == beams or rank == 2 * beams - 1:
                break
        self.running = running
        self.finished = sorted(self.finished, key=lambda entry: -entry[0])[:beams]
        return bool(running) and (len(self.finished) < beams or running[0].score / scale > self.finished[-1][0])


def beam_search(
    model: "BiLstmAttnForConditionalGeneration",
    encoded: EncoderOutput,
    guards: Sequence[Guard],
    settings: Settings,
    penalties: Tensor | None = None,
) -> list[list[list[int]]]:
    """For each article, up to K headlines' ids after the prefix, best first and not yet settled.

    `penalties` [B, vocab_size] are taken from the tokens' log-probabilities.
    """
    beams, device = settings.beams, encoded.input_ids.device
    everyone = active = [_Article(guard, settings, [_Beam(0.0, [], guard.opening)]) for guard in guards]
    cache = model.start(encoded, beams, settings.max_chars)
    ids = torch.tensor([[guard.prefix_ids] * beams for guard in guards], device=device)
    if ids.shape[-1] > 1:
        _, cache = model.step(ids[..., :-1], cache)
    ids = ids[..., -1:]
    scores = torch.tensor([[0.0] + [-torch.inf] * (beams - 1)] * len(guards), device=device)

    # G + S columns: a token that can only be copied has the column of its first position.
    size, source_ids = model.decoder.output_vocab_size, encoded.input_ids
    columns = torch.where(source_ids < size, source_ids, size + occurrences(source_ids)[1])
    column_ids = torch.cat([torch.arange(size, device=device).expand(len(guards), -1), source_ids], 1)
    width = column_ids.shape[1]
    candidates = min(candidates_for(beams), width)
    discount = None if penalties is None else (-penalties.gather(1, column_ids)).exp()[:, None]

    while True:
        prediction, cache = model.step(ids, cache)
        chances = prediction.probabilities(columns, width)  # [B, K, G + S]
        chances, picks = (chances if discount is None else chances * discount).topk(candidates, sorted=False)
        totals, order = (scores[..., None] + safe_log(chances)).flatten(1).sort(descending=True)
        tokens = column_ids.gather(1, picks.flatten(1).gather(1, order))
        steps = zip(active, totals.tolist(), tokens.tolist(), (order // candidates).tolist(), strict=True)
        keep = [row for row, (article, *step) in enumerate(steps) if article.advance(*step)]
        if not keep:
            return [[ids for _, ids in article.finished] for article in everyone]
        if len(keep) < len(active):
            rows = torch.tensor(keep, device=device)
            active, columns, column_ids = [active[row] for row in keep], columns[rows], column_ids[rows]
            discount = None if discount is None else discount[rows]
            cache.keep_articles(rows)

        idle = _Beam(-torch.inf, [model.config.pad_token_id], Draft())
        full = [article.running + [idle] * (beams - len(article.running)) for article in active]
        scores = torch.tensor([[beam.score for beam in row] for row in full], device=device)
        ids = torch.tensor([[beam.ids[-1:] for beam in row] for row in full], device=device)
        parents = [i * beams + beam.parent for i, row in enumerate(full) for beam in row]
        cache.reorder_cache(torch.tensor(parents, device=device))
