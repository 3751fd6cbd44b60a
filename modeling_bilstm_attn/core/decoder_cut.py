"""The attention LSTM decoder that cuts. A step stops, or points at the start and the end of one more stretch.

Shapes: B articles, K headlines for each, T steps, Q = K * T, S positions, W = LONGEST_STRETCH, A attention_size.
A cut is [T, 3]: each stretch's join, start and end, and then rows of zeros.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_bilstm_attn import BiLstmAttnConfig
from .encoder import EncoderOutput
from .layers import BiLstm, Lstm, count_characters, occurrences, pick, run_lstm
from .layers_attention import Attention, masked_softmax
from .search_engine import IMPOSSIBLE
from .text_cuts import CLAUSE_ENDS, JOINS, LONGEST_STRETCH, SENTENCE_ENDS

_LONGEST = 48  # characters that the decoder can count
_JUMPS = (-64, -24, -8, 0, 1, 2, 3, 4, 6, 9, 13, 20, 32, 64)  # tokens from the last stretch's end
_ECHOES = (2, 4, 8, 16, 32, 64, 128)
_START_KINDS = (len(_JUMPS) + 1, 10, 6, 3, len(_ECHOES) + 1)
_END_KINDS = (LONGEST_STRETCH, _LONGEST + 1, 5, 3, 6)


class Reading(NamedTuple):
    """What the decoder needs of the articles, computed once."""

    mask: Tensor  # [B, S]
    ids: Tensor  # [B, S]
    first: Tensor  # [B, S], where each position's token first occurs
    counts: Tensor  # [B, S + 1, 3]: the characters, clauses and sentences before each position
    states: Tensor  # [B, S, width]
    keys: Tensor  # [B, A, S]
    start_keys: Tensor  # [B, A, S]
    end_keys: Tensor  # [B, S, A]


class State(NamedTuple):
    """Of each headline, [B, K, ...]."""

    h: Tensor
    c: Tensor
    used: Tensor  # [B, K, S]
    written: Tensor  # [B, K] characters


class Step(NamedTuple):
    query: Tensor  # [B, Q, width]
    starts: Tensor  # [B, Q, S + 1] log-probabilities; the last is of stopping
    repeats: Tensor  # [B, Q, S], true where the headline has that token
    written: Tensor  # [B, Q]


def count_marks(spelt: Tensor, mask: Tensor) -> Tensor:
    """From each token's UTF-8, [B, S, bytes], to `Reading.counts`."""
    opening = (spelt[..., :4].long() * torch.tensor([256**byte for byte in range(4)]).to(spelt.device)).sum(-1)
    marks = [count_characters(spelt)]
    for ends in (CLAUSE_ENDS, SENTENCE_ENDS):
        codes = torch.tensor([int.from_bytes(end.encode(), "little") for end in ends]).to(spelt.device)
        marks.append((opening[..., None] == codes).int().sum(-1))
    return F.pad((torch.stack(marks, -1) * mask[..., None]).cumsum(1), (0, 0, 1, 0))


def _bucket(values: Tensor, edges: Sequence[int]) -> Tensor:
    """How many of the edges each value has reached."""
    table = torch.tensor([bisect_right(edges, value) for value in range(edges[0] - 1, edges[-1] + 1)])
    return table.to(values.device)[values.clamp(edges[0] - 1, edges[-1]) - (edges[0] - 1)]


def _distance_back(marked: Tensor) -> Tensor:
    """From each position of [B, Q, S] to the nearest marked one before it; far if there is none."""
    places, flags = torch.arange(marked.shape[2], device=marked.device), marked.long()
    earlier = flags.cumsum(2) - flags
    marks = torch.zeros_like(flags).scatter_add(2, earlier, places * flags)  # the first one's place, the second's…
    return places - torch.where(earlier > 0, marks.gather(2, (earlier - 1).clamp(min=0)), -1000)


def _sum_of_rows(table: Tensor, rows: Tensor) -> Tensor:
    if torch.onnx.is_in_onnx_export():  # ONNX would loop over the bags
        return F.embedding(rows, table).sum(1)
    return F.embedding_bag(rows, table, mode="sum")


def _in_one_table(kinds: Sequence[Tensor], sizes: Sequence[int]) -> list[Tensor]:
    return [kind.clamp(0, size - 1) + sum(sizes[:i]) for i, (kind, size) in enumerate(zip(kinds, sizes, strict=True))]


class ClauseLayer(nn.Module):
    """A BiLSTM over the clauses' mean states: it sees the whole story at an eighth of a second layer's cost."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = BiLstm(width, width // 2)
        self.output = nn.Linear(width // 2 * 2, width)

    def forward(self, states: Tensor, clauses: Tensor, mask: Tensor, most: int | None) -> Tensor:
        """No article has more than `most` clauses."""
        lengths = (clauses * mask).amax(1, keepdim=True) + 1
        if most is None:  # oneDNN compiles a kernel for each new shape, and asking a GPU would make it wait
            most = -(-int(lengths.max()) // 8) * 8 if states.is_cpu else states.shape[1]
        members = ((clauses[:, None] == torch.arange(most, device=mask.device)[:, None]) & mask[:, None]).float()
        means = (members / members.sum(2, keepdim=True).clamp(min=1)).to(states.dtype) @ states
        return states + pick(self.output(self.lstm(means, lengths)), clauses * mask)


class CutDecoder(nn.Module):
    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        width, size = config.hidden_size, config.attention_size
        self.clauses = ClauseLayer(width)
        self.edges = nn.Linear(width, 4 * size)  # a position as a stretch's first, last, and their outer neighbours
        self.stretch = nn.Linear(4 * width, width)
        self.join = nn.Embedding(len(JOINS), width)
        self.written = nn.Embedding(_LONGEST + 1, width)
        self.manner = nn.Embedding(2, width)  # whether the cut was derived from a title, or given
        self.lstm = Lstm(width, width)
        self.query = nn.Sequential(nn.Linear(2 * width, width), nn.LayerNorm(width))
        self.look = Attention(config, width, width)
        self.think = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.GELU(), nn.Dropout(config.dropout), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.start = nn.Linear(width, size + sum(_START_KINDS) + 1)
        self.opening = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, 2 * size + len(JOINS)))
        self.end_kinds = nn.Embedding(sum(_END_KINDS), size)
        self.dropout = nn.Dropout(config.dropout)

    def read(self, encoded: EncoderOutput, spellings: Tensor, most_clauses: int | None = None) -> Reading:
        """The articles must be padded on the right."""
        mask = encoded.mask
        counts = count_marks(spellings[encoded.input_ids], mask)
        states = self.clauses(encoded.last_hidden_state, counts[:, :-1, 1], mask, most_clauses) * mask[..., None]
        first, before, last, after = self.edges(states).chunk(4, -1)
        start_keys = F.gelu(first + F.pad(before, (0, 0, 1, 0))[:, :-1]).transpose(1, 2).contiguous()
        end_keys = last + F.pad(after, (0, 0, 0, 1))[:, 1:]
        places = occurrences(encoded.input_ids)[1]
        return Reading(mask, encoded.input_ids, places, counts, states, self.look.keys(states), start_keys, end_keys)

    def begin(self, reading: Reading, headlines: int) -> State:
        shape = reading.mask.shape[0], headlines
        h, c = (reading.states.new_zeros(*shape, self.lstm.hidden_size) for _ in range(2))
        return State(h, c, reading.mask.new_zeros(*shape, reading.mask.shape[1]), reading.ids.new_zeros(shape))

    def forward(self, reading: Reading, previous: Tensor, given: Tensor, state: State) -> tuple[Step, State]:
        """Read the stretches `previous` [B, K, T, 3], of which a headline's first is all zeros. `given` is [B]."""
        join, start, end = previous.flatten(1, 2).unbind(-1)  # [B, Q]
        places = torch.arange(reading.mask.shape[1], device=start.device)
        inside = (places >= start[..., None]) & (places < end[..., None])  # [B, Q, S]
        lengths = pick(reading.counts[..., 0], end) - pick(reading.counts[..., 0], start) + (join > 0)
        written = state.written[..., None] + lengths.view(previous.shape[:3]).cumsum(-1)
        used = inside.view(*previous.shape[:3], -1)
        used = state.used[:, :, None] | (used.cumsum(2) > 0 if used.shape[2] > 1 else used)

        inputs = self._embed(reading, start, end, inside) + self.join(join) + self.manner(given.long())[:, None]
        inputs = inputs + self.written(written.flatten(1).clamp(max=_LONGEST))
        outputs, h, c = run_lstm(self.lstm, self.dropout(inputs), state.h, state.c)
        query = self.query(torch.cat([outputs, inputs], -1))
        weights = masked_softmax(self.look(query, reading.keys), reading.mask)
        context = weights.to(query.dtype) @ reading.states
        query = self.norm(query + self.think(torch.cat([query, context], -1)))

        first = reading.first[:, None].expand_as(inside)
        repeats = torch.zeros_like(first).scatter_add(2, first, used.flatten(1, 2).long()).gather(2, first) > 0
        starts = self._starts(reading, query, end, repeats.long() + used.flatten(1, 2).long())
        return Step(query, starts, repeats, written.flatten(1)), State(h, c, used[:, :, -1], written[..., -1])

    def _embed(self, reading: Reading, start: Tensor, end: Tensor, inside: Tensor) -> Tensor:
        states = reading.states
        mean = (inside.float() / (end - start).clamp(min=1)[..., None]).to(states.dtype) @ states
        around = pick(states, torch.stack([start, end - 1, end], -1).clamp(0, states.shape[1] - 1)).flatten(2)
        embedded: Tensor = self.stretch(torch.cat([around, mean], -1)) * (end > 0)[..., None]
        return embedded

    def _starts(self, reading: Reading, query: Tensor, end: Tensor, uses: Tensor) -> Tensor:
        """A position is scored by its content, and by how it stands to the last stretch."""
        size = self.end_kinds.embedding_dim
        by_content, by_kind, stop = self.start(self.dropout(query)).split([size, sum(_START_KINDS), 1], -1)
        scores = (by_content * size**-0.5 @ reading.start_keys).float()
        places, last = torch.arange(scores.shape[2], device=end.device), (end - 1).clamp(min=0)
        _, clauses, sentences = (reading.counts[:, None, :-1] - pick(reading.counts, last)[:, :, None]).unbind(-1)
        echoes = reading.first[:, None] == pick(reading.first, last)[..., None]  # of the last stretch's last token
        jumps, since = _bucket(places - end[..., None], _JUMPS), _bucket(_distance_back(echoes), _ECHOES)
        kinds = jumps, clauses + 3, sentences + 2, uses, since
        for kind in _in_one_table(kinds, _START_KINDS):
            scores = scores + by_kind.float().gather(2, kind)
        stop = stop.float() + IMPOSSIBLE * (end == 0)[..., None]
        return torch.cat([scores + IMPOSSIBLE * ~reading.mask[:, None], stop], -1).log_softmax(-1)

    def ends(self, reading: Reading, step: Step, start: Tensor) -> tuple[Tensor, Tensor]:
        """For a stretch from `start` [B, Q]: log-probabilities of its join [B, Q, 3], and of 1 to W tokens."""
        size, limit = self.end_kinds.embedding_dim, reading.mask.shape[1]
        around = pick(reading.states, torch.stack([start, (start - 1).clamp(min=0)], -1)).flatten(2)
        opening = self.opening(self.dropout(torch.cat([step.query, around], -1)))
        bias, weights, joins = opening.split([size, size, len(JOINS)], -1)

        lengths = torch.arange(LONGEST_STRETCH, device=start.device)
        last = (start[..., None] + lengths).clamp(max=limit - 1)  # [B, Q, W]
        before = pick(reading.counts, start)[:, :, None]
        characters = pick(reading.counts[..., 0], last + 1) - before[..., 0] + step.written[..., None]
        _, clauses, sentences = (pick(reading.counts, last) - before).unbind(-1)
        repeats = step.repeats.gather(2, last).long().cumsum(-1)
        kinds = _in_one_table([lengths.expand_as(last), characters, clauses, sentences, repeats], _END_KINDS)
        described = _sum_of_rows(self.end_kinds.weight, torch.stack(kinds, -1).flatten(0, 2))
        hidden = F.gelu(pick(reading.end_keys, last) + bias[:, :, None] + described.view(*last.shape, size))
        scores = (hidden * weights[:, :, None]).sum(-1).float() * size**-0.5 * 3
        beyond = ~pick(reading.mask, last) | (start[..., None] + lengths >= limit)
        return joins.float().log_softmax(-1), (scores + IMPOSSIBLE * beyond).log_softmax(-1)

    def score(self, reading: Reading, cuts: Tensor, given: Tensor) -> Tensor:
        """Replay `cuts` [B, K, T, 3]: the log-probabilities [B, K, T, 4] of each stop, start, join and end."""
        previous = F.pad(cuts, (0, 0, 1, -1))
        step, _ = self(reading, previous, given, self.begin(reading, cuts.shape[1]))
        join, start, end = cuts.flatten(1, 2)[..., None].unbind(2)  # [B, Q, 1]
        joins, ends = self.ends(reading, step, start[..., 0])
        goes_on, begun = end > 0, previous.flatten(1, 2)[..., 2:] > 0
        parts = [
            step.starts[..., -1:] * (begun & ~goes_on),
            step.starts.gather(2, start) * goes_on,
            joins.gather(2, join) * (begun & goes_on),
            ends.gather(2, (end - start - 1).clamp(min=0)) * goes_on,
        ]
        return torch.cat(parts, -1).unflatten(1, cuts.shape[1:3])
