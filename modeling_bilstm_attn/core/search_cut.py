"""Beam search over cuts. Shapes: B articles, K beams, S positions, W = LONGEST_STRETCH."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .decoder_cut import IMPOSSIBLE, CutDecoder, Reading, State, Step, pick
from .search_cut_guard import CutGuard
from .text_cuts import JOINS, LONGEST_STRETCH, MOST_STRETCHES, Cut, Stretch

_ASKED = 3  # stretches put to the guard, for each beam
_DEAD = IMPOSSIBLE / 2
_NO_LIMIT = 10**6


class Effort(NamedTuple):
    beams: int
    margin: float  # of log-probability; a beam this far behind a finished cut is given up


class Found(NamedTuple):
    cut: Cut
    log_probability: float  # of its text, by whichever stretches


class _Beam(NamedTuple):
    score: float
    cut: Cut
    parent: int = 0


@dataclass
class _Article:
    guard: CutGuard
    effort: Effort
    beams: list[_Beam] = field(default_factory=lambda: [_Beam(0.0, ())])
    found: dict[str, Found] = field(default_factory=dict)
    floor: float = _DEAD

    def stop(self, scores: Sequence[float]) -> None:
        for score, beam in zip(scores, self.beams, strict=False):
            if score > self.floor and self.guard.may_stop(beam.cut):
                earlier = self.found.get(text := self.guard.text(beam.cut))
                total = float(np.logaddexp(score, earlier.log_probability)) if earlier else score
                self.found[text] = Found(earlier.cut if earlier else beam.cut, total)
                self.floor = max(self.floor, score - self.effort.margin)

    def advance(self, scores: Sequence[float], choices: Sequence[Sequence[int]]) -> bool:
        """Take the best of `choices`, each a beam and a stretch, that the guard allows. False if none is left."""
        beams: list[_Beam] = []
        for score, (parent, *stretch) in zip(scores, choices, strict=True):
            if score <= self.floor or len(beams) == self.effort.beams:
                break
            if self.guard.may_add(cut := (*self.beams[parent].cut, Stretch(*stretch))):
                beams.append(_Beam(score, cut, parent))
        self.beams = beams
        return bool(beams)

    def best(self) -> list[Found]:
        found = sorted(self.found.values(), key=lambda one: -one.log_probability)
        return [one for one in found if one.log_probability > self.floor][: 2 * self.effort.beams]


class _Bounds(NamedTuple):
    """The guards, as far as tensors can hold them."""

    first_starts: Tensor  # [B, S]
    starts: Tensor  # [B, S]
    lasts: Tensor  # [B, S], true where a stretch's last token may be
    room: Tensor  # [B] characters

    @classmethod
    def of(cls, guards: Sequence[CutGuard], like: Tensor) -> "_Bounds":
        table = np.zeros((3, len(guards), like.shape[1] + 1), bool)
        for row, guard in enumerate(guards):
            for kind, places in enumerate((guard.first_starts, guard.starts, guard.ends)):
                table[kind, row, places] = True
        first_starts, starts, ends = torch.from_numpy(table).to(like.device)
        rooms = [_NO_LIMIT if (room := guard.room()) is None else room for guard in guards]
        return cls(first_starts[:, :-1], starts[:, :-1], ends[:, 1:], torch.tensor(rooms, device=like.device))


def _continuations(
    decoder: CutDecoder,
    reading: Reading,
    bounds: _Bounds,
    step: Step,
    used: Tensor,
    scores: Tensor,
    width: int,
    count: int,
) -> tuple[Tensor, Tensor]:
    """The `count` likeliest ways on, best first: their scores [B, count], and each one's beam, join, start and end."""
    size, is_first = used.shape[2], not used.any()
    closed = used | ~(bounds.first_starts if is_first else bounds.starts)[:, None]
    totals = (scores[..., None] + step.starts[..., :-1]).masked_fill(closed, IMPOSSIBLE).flatten(1)
    totals, picks = totals.topk(min(totals.shape[1], width))
    parent, start = picks // size, picks % size  # [B, N]
    step = Step(pick(step.query, parent), step.starts, pick(step.repeats, parent), pick(step.written, parent))
    joins, ends = decoder.ends(reading, step, start)
    if is_first:
        joins = torch.zeros_like(joins[..., :1])

    last = (start[..., None] + torch.arange(LONGEST_STRETCH, device=start.device)).clamp(max=size - 1)  # [B, N, W]
    before = pick(reading.counts, start)[:, :, None]
    closed = ~pick(bounds.lasts, last) | (pick(used, parent).gather(2, last).cumsum(-1) > 0)
    closed |= pick(reading.counts[..., 2], last) > before[..., 2]  # no stretch runs on into the next sentence
    written = step.written[..., None] + pick(reading.counts[..., 0], last + 1) - before[..., 0]
    marks = written.new_tensor([len(join) for join in JOINS[: joins.shape[2]]])
    closed = closed[:, :, None] | (written[:, :, None] + marks[:, None] > bounds.room[:, None, None, None])
    totals = (totals[..., None, None] + joins[..., None] + ends[:, :, None]).masked_fill(closed, IMPOSSIBLE)

    best, picks = totals.flatten(1).topk(min(count, totals[0].numel()))
    slot, join, length = torch.unravel_index(picks, totals.shape[1:])
    start = start.gather(1, slot)
    return best, torch.stack([parent.gather(1, slot), join, start, start + length + 1], -1)


def search_cuts(
    decoder: CutDecoder, reading: Reading, guards: Sequence[CutGuard], effort: Effort, given: bool
) -> list[list[Found]]:
    """For each article, up to twice as many different headlines as beams, likeliest first."""
    device, width = reading.mask.device, effort.beams
    everyone = active = [_Article(guard, effort) for guard in guards]
    bounds, state = _Bounds.of(guards, reading.mask), decoder.begin(reading, 1)
    scores = torch.zeros(len(guards), 1, device=device)
    previous = torch.zeros(len(guards), 1, 1, 3, dtype=torch.long, device=device)
    # Few of the likeliest stretches may agree with a prefix.
    count = width * (LONGEST_STRETCH if any(guard.quotes_prefix for guard in guards) else _ASKED)
    for stretches in range(MOST_STRETCHES + 1):
        step, state = decoder(reading, previous, torch.full((len(active),), given, device=device), state)
        for article, stops in zip(active, (scores + step.starts[..., -1]).tolist(), strict=True):
            article.stop(stops)
        if stretches == MOST_STRETCHES:
            break
        best, choices = _continuations(decoder, reading, bounds, step, state.used, scores, width, count)
        ways = zip(active, best.tolist(), choices.tolist(), strict=True)
        keep = [row for row, (article, *way) in enumerate(ways) if article.advance(*way)]
        if not keep:
            break
        if len(keep) < len(active):
            rows, active = torch.tensor(keep, device=device), [active[row] for row in keep]
            reading, bounds = Reading(*(part[rows] for part in reading)), _Bounds(*(part[rows] for part in bounds))
            state = State(*(part[rows] for part in state))

        most = max(len(article.beams) for article in active)
        full = [[*one.beams, *[one.beams[0]._replace(score=IMPOSSIBLE)] * (most - len(one.beams))] for one in active]
        scores = torch.tensor([[beam.score for beam in row] for row in full], device=device)
        moves = torch.tensor([[(beam.parent, *beam.cut[-1]) for beam in row] for row in full], device=device)
        previous, state = moves[:, :, None, 1:], State(*(pick(part, moves[..., 0]) for part in state))
    return [article.best() for article in everyone]
