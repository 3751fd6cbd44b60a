"""Reads finished cuts as a judge would, and gives the chance that each is usable.

Shapes: B articles, K cuts for each, N = B * K, T steps, L tokens of a cut, S positions.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_bilstm_attn import BiLstmAttnConfig
from .decoder_cut import Reading
from .layers import BiLstm, LockedDropout, pick, shift
from .text_cuts import JOINS, MOST_STRETCHES

VERDICTS = ("usable", "false", "broken", "weak")
_TOKEN_FACTS = 8 + len(JOINS)
_FACTS = 22 + MOST_STRETCHES
_WIDTH = 64


class Description(NamedTuple):
    """All that the ranker sees of N cuts."""

    tokens: Tensor  # [N, L, hidden_size + embedding_size + _TOKEN_FACTS]
    lengths: Tensor  # [N, 1]
    facts: Tensor  # [N, _FACTS]


def _stacked(facts: list[Tensor]) -> Tensor:
    return torch.stack([fact.float() for fact in facts], -1)


def _covered(reading: Reading, cuts: Tensor) -> Tensor:
    """[B, K, S]: one at the first place of each token that a cut has."""
    places = torch.arange(reading.mask.shape[1], device=cuts.device)
    inside = ((places >= cuts[..., 1, None]) & (places < cuts[..., 2, None])).float().sum(2)
    return torch.zeros_like(inside).scatter_add(2, reading.first[:, None].expand_as(inside), inside).clamp(max=1)


def _edges(reading: Reading, cuts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """[B, K, T]: whether each stretch opens a clause, closes one, and closes a sentence."""
    counts, start, end = reading.counts, cuts[..., 1], cuts[..., 2]
    opens = (pick(counts[..., 1], start) > pick(counts[..., 1], (start - 1).clamp(min=0))) | (start == 0)
    is_last = end >= reading.mask.sum(1)[:, None, None] - 1
    around = pick(counts, (end + 1).clamp(max=counts.shape[1] - 1)) > pick(counts, (end - 1).clamp(min=0))
    return opens & (end > 0), (around[..., 1] | is_last) & (end > 0), (around[..., 2] | is_last) & (end > 0)


def _describe_tokens(
    reading: Reading, embeddings: nn.Embedding, cuts: Tensor, parts: Tensor, support: Tensor
) -> tuple[Tensor, Tensor]:
    """[B, K, L, width], and the lengths [B, K, 1]."""
    stops = (cuts[..., 2] - cuts[..., 1]).cumsum(-1)
    order = torch.arange((stops.max() // 4 + 1) * 4, device=cuts.device)  # type: ignore[call-overload]
    step = (order[:, None] >= stops[:, :, None]).long().sum(-1).clamp(max=cuts.shape[2] - 1)
    join, start, end = (part.gather(2, step) for part in cuts.unbind(-1))
    place = (end - stops.gather(2, step) + order).clamp(0, reading.mask.shape[1] - 1)
    opens, closes, _ = (edge.gather(2, step) for edge in _edges(reading, cuts))
    first, last = place == start, place == end - 1
    _, by_start, by_join, by_end = (part.gather(2, step) / 3 for part in parts.unbind(-1))
    facts = [first, last, first & opens, last & closes, first * by_start, first * by_join, last * by_end]
    facts += [pick(support, pick(reading.first, place)), *(first & (step > 0) & (join == i) for i in range(len(JOINS)))]
    words = pick(reading.states, place), embeddings(pick(reading.ids, place)) * 3
    return torch.cat([*words, _stacked(facts).to(reading.states.dtype)], -1), stops[..., -1:].clamp(min=1)


def _describe_whole(reading: Reading, cuts: Tensor, parts: Tensor, support: Tensor, rivals: Tensor) -> Tensor:
    """[B, K, _FACTS]."""
    join, start, end = cuts.unbind(-1)
    real, total = end > 0, parts.sum((2, 3))
    count = real.sum(-1)
    final = (count - 1).clamp(min=0)[..., None]
    opens, closes, finishes = _edges(reading, cuts)
    characters = (pick(reading.counts[..., 0], end) - pick(reading.counts[..., 0], start) + (join > 0)).sum(-1) / 20
    sentences = pick(reading.counts[..., 2], start)
    earliest, latest = sentences.masked_fill(~real, 99).amin(-1), sentences.amax(-1)
    covered = _covered(reading, cuts)
    shared = (covered * support[:, None]).sum(-1)
    best, mass = rivals.amax(1, keepdim=True).expand_as(total), rivals.logsumexp(1, keepdim=True).expand_as(total)
    facts = [total / 4, total.exp(), (total - best) / 3, mass / 2, *(parts.sum(2) / 3).unbind(-1)]
    facts += [parts.flatten(2).amin(-1) / 3, characters, (characters - 1) ** 2]
    facts += [opens[..., 0], closes.gather(2, final)[..., 0], finishes.gather(2, final)[..., 0]]
    facts += [
        count - opens.sum(-1),
        count - closes.sum(-1),
        earliest.float().log1p(),
        latest.float().log1p(),
        latest > earliest,
    ]
    facts += [(real & (start < shift(end, 1))).sum(-1)]
    facts += [shared / covered.sum(-1).clamp(min=1), shared / support.sum(-1, keepdim=True).clamp(min=1)]
    return _stacked([*facts, *(count == i + 1 for i in range(MOST_STRETCHES))]).clamp(-8, 8)


def describe(
    reading: Reading, embeddings: nn.Embedding, cuts: Tensor, parts: Tensor, rival_cuts: Tensor, rivals: Tensor
) -> Description:
    """`parts` are the decoder's scores of `cuts`. The rivals are what the search found, with log-probabilities."""
    support = (rivals.softmax(1)[:, None] @ _covered(reading, rival_cuts))[:, 0]  # [B, S]
    tokens, lengths = _describe_tokens(reading, embeddings, cuts, parts, support)
    facts = _describe_whole(reading, cuts, parts, support, rivals).to(tokens.dtype)
    return Description(*(part.flatten(0, 1) for part in (tokens, lengths, facts)))


class Ranker(nn.Module):
    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        self.token = nn.Linear(config.hidden_size + config.embedding_size, _WIDTH)
        self.token_facts = nn.Linear(_TOKEN_FACTS, _WIDTH)
        self.lstm = BiLstm(_WIDTH, _WIDTH // 2)
        self.reads = nn.Linear(2 * _WIDTH, _WIDTH)
        self.facts = nn.Linear(_FACTS, _WIDTH)
        self.verdict = nn.Linear(_WIDTH, len(VERDICTS))
        self.token_dropout, self.dropout = LockedDropout(0.3), nn.Dropout(0.3)

    def forward(self, cuts: Description) -> Tensor:
        """[N, 4] logits of the VERDICTS."""
        words, facts = cuts.tokens.split([self.token.in_features, _TOKEN_FACTS], -1)
        states = self.lstm(F.gelu(self.token(self.token_dropout(words)) + self.token_facts(facts)), cuts.lengths)
        padding = (torch.arange(states.shape[1], device=states.device) >= cuts.lengths)[..., None]
        pooled = states.masked_fill(padding, -1).amax(1), states.masked_fill(padding, 0).sum(1) / cuts.lengths
        hidden = self.reads(self.dropout(torch.cat(pooled, -1))) + self.facts(cuts.facts)
        logits: Tensor = self.verdict(F.gelu(hidden))
        return logits
