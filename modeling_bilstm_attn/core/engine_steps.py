"""The network as the few functions that a search calls. torch runs them as they are, and export traces them.

Shapes: B articles, K beams, N choices, S positions, W = LONGEST_STRETCH, G output_vocab_size.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .decoder_copy import Source, safe_log
from .decoder_cut import CutDecoder, Reading, State, Step
from .encoder import EncoderOutput
from .layers import occurrences, pick
from .modeling_network import HeadlineNetwork
from .ranker import describe
from .search_engine import IMPOSSIBLE
from .text_cuts import JOINS, LONGEST_STRETCH

Group = tuple[Tensor, ...]


def _encode(network: HeadlineNetwork, ids: Tensor, mask: Tensor) -> EncoderOutput:
    return EncoderOutput(network.encoder.layers(ids, mask)[-1], ids, mask)


def _cut_decoder(network: HeadlineNetwork) -> CutDecoder:
    assert network.cut_decoder
    return network.cut_decoder


def read_cuts(network: HeadlineNetwork, ids: Tensor, mask: Tensor, most_clauses: int) -> tuple[Group, Group]:
    """The articles' `Reading`, and the state before the first stretch."""
    decoder = _cut_decoder(network)
    reading = decoder.read(_encode(network, ids, mask), network.spellings, most_clauses)
    return tuple(reading), tuple(decoder.begin(reading, 1))


def _closed_ends(reading: Reading, used: Tensor, start: Tensor, written: Tensor, lasts: Tensor, room: Tensor) -> Tensor:
    """[B, N, joins, W], true where a stretch from `start` [B, N] cannot end."""
    last = (start[..., None] + torch.arange(LONGEST_STRETCH, device=start.device)).clamp(max=used.shape[2] - 1)
    before = pick(reading.counts, start)[:, :, None]
    overlaps = used.gather(2, last).long().cumsum(-1) > 0
    runs_on = pick(reading.counts[..., 2], last) > before[..., 2]  # into the next sentence
    length = written[..., None] + pick(reading.counts[..., 0], last + 1) - before[..., 0]
    marks = torch.tensor([[len(join)] for join in JOINS]).to(start.device)
    return (~pick(lasts, last) | overlaps | runs_on)[:, :, None] | (length[:, :, None] + marks > room.view(-1, 1, 1, 1))


def step_cuts(
    network: HeadlineNetwork,
    read: Group,
    before: Group,
    moves: Tensor,  # [B, K, 4]: each beam's parent, and its last stretch
    scores: Tensor,  # [B, K]
    starts: Tensor,  # [B, S], true where a stretch may start
    lasts: Tensor,  # [B, S], true where its last token may be
    room: Tensor,  # [B] characters
    width: int,  # starts that are followed up
    count: int,  # N
) -> tuple[Tensor, Tensor, Tensor, Group]:
    """Each beam's log-probability of stopping, the likeliest ways on, and the new state.

    A way on is a beam, join, start and end, [B, N, 4]; and its score, with the start's, join's and end's part of it.
    """
    decoder, reading, size = _cut_decoder(network), Reading(*read), starts.shape[1]
    given = torch.full_like(room, int(network.config.given_cuts))
    step, state = decoder(reading, moves[:, :, None, 1:], given, State(*(pick(x, moves[..., 0]) for x in before)))

    by_start = step.starts[..., :-1].masked_fill(state.used | ~starts[:, None], IMPOSSIBLE)
    totals, picks = (scores[..., None] + by_start).flatten(1).topk(width)
    parent, start, by_start = picks // size, picks % size, by_start.flatten(1).gather(1, picks)
    chosen = Step(pick(step.query, parent), step.starts, pick(step.repeats, parent), pick(step.written, parent))
    joins, ends = decoder.ends(reading, chosen, start)
    no_join = torch.tensor([0.0] + [IMPOSSIBLE] * (len(JOINS) - 1)).to(joins.device)
    joins = torch.where(moves[:, :1, 3:] > 0, joins, no_join)  # nothing stands before the first stretch

    closed = _closed_ends(reading, pick(state.used, parent), start, chosen.written, lasts, room)
    totals = (totals[..., None, None] + joins[..., None] + ends[:, :, None]).masked_fill(closed, IMPOSSIBLE)
    best, picks = totals.flatten(1).topk(count)
    way, length = picks // LONGEST_STRETCH, picks % LONGEST_STRETCH
    slot, join = way // len(JOINS), way % len(JOINS)
    start = start.gather(1, slot)
    choices = torch.stack([parent.gather(1, slot), join, start, start + length + 1], -1)
    by_join, by_end = joins.flatten(1).gather(1, way), ends.flatten(1).gather(1, slot * LONGEST_STRETCH + length)
    return (
        step.starts[..., -1],
        choices,
        torch.stack([best, by_start.gather(1, slot), by_join, by_end], -1),
        tuple(state),
    )


def rank_cuts(network: HeadlineNetwork, read: Group, cuts: Tensor, parts: Tensor, totals: Tensor) -> tuple[Tensor]:
    """[B, K]: the chance that each cut of a search is usable."""
    assert network.ranker
    reading = Reading(*read)
    described = describe(reading, network.encoder.embeddings, cuts, parts, cuts, totals)
    return (network.ranker(described).float().softmax(-1)[:, 0].view(totals.shape),)


def read_free(network: HeadlineNetwork, ids: Tensor, mask: Tensor) -> tuple[Group, Group, Tensor]:
    """The articles, the state before the first token, and the id of each column of a step's chances, [B, G + S]."""
    source, size = network.decoder.read(_encode(network, ids, mask)), network.decoder.output_vocab_size
    columns = torch.where(ids < size, ids, size + occurrences(ids)[1])
    column_ids = torch.cat([torch.arange(size, device=ids.device).expand(ids.shape[0], -1), ids], 1)
    return (ids, mask, source.states, columns, column_ids, *source.keys), network.decoder.start(source, 1), column_ids


def step_free(
    network: HeadlineNetwork,
    read: Group,
    before: Group,
    room: Tensor,  # characters left for each parent
    moves: Tensor,  # [B, K, 2]: each beam's parent, and its last token
    scores: Tensor,  # [B, K]
    discount: Tensor,  # [B, G + S]
    candidates: int,  # tokens of each beam
) -> tuple[Tensor, Tensor, Tensor, Tensor, Group, Tensor]:
    """The ways on, best first: their scores, tokens and beams. Then the chances [B, K, G + S], state and room."""
    ids, mask, states, columns, column_ids, *keys = read
    parents, tokens = moves[..., 0], moves[..., 1:]
    room = pick(room, parents)[..., None] - network.count_characters(tokens)
    source, state = Source(ids, mask, states, tuple(keys)), tuple(pick(part, parents) for part in before)
    prediction, state = network.decoder(network.encoder.embeddings, source, tokens, room, state)
    chances = prediction.probabilities(columns, column_ids.shape[1])
    best, picks = (chances * discount[:, None]).topk(candidates)
    totals, order = (scores[..., None] + safe_log(best)).flatten(1).sort(descending=True)
    tokens = column_ids.gather(1, picks.flatten(1).gather(1, order))
    return totals, tokens, order // candidates, chances, state, room[..., 0]


STEPS: dict[str, Callable[..., Any]] = {
    step.__name__: step for step in (read_cuts, step_cuts, rank_cuts, read_free, step_free)
}
