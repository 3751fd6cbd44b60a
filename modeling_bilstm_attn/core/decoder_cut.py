"""The attention LSTM decoder that cuts. A step stops, or points at the start and the end of one more stretch.

Shapes: B articles, K headlines for each, T steps, Q = K * T, S positions, W = LONGEST_STRETCH, A attention_size.
A cut is [T, 3]: each stretch's join, start and end, and then rows of zeros.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .layers_attention import Attention, masked_softmax
from .configuration_bilstm_attn import BiLstmAttnConfig
from .text_cuts import JOINS, LONGEST_STRETCH, Cut
from .decoder_copy import run_lstm
from .encoder import BiLstm, EncoderOutput, occurrences
from ..products import Linear, mix

IMPOSSIBLE = -1e9
_LONGEST = 48  # characters that the decoder can count
_SENTENCE_ENDS = "。！？；!?;"
_CLAUSE_ENDS = _SENTENCE_ENDS + "，：,"
_JUMPS = (-64, -24, -8, 0, 1, 2, 3, 4, 6, 9, 13, 20, 32, 64)  # tokens from the last stretch's end
_START_KINDS = (len(_JUMPS) + 1, 10, 6, 3, 8)
_END_KINDS = (LONGEST_STRETCH, _LONGEST + 1, 5, 3, 6)


class Reading(NamedTuple):
    """What the decoder needs of the articles, computed once."""

    mask: Tensor  # [B, S]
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


class Scores(NamedTuple):
    """Of whole cuts."""

    parts: Tensor  # [B, K, T, 4] log-probabilities of each step's stop, start, join and end; zero where it has none
    queries: Tensor  # [B, K, T, width]

    def total(self) -> Tensor:
        return self.parts.sum((2, 3))


def pick(table: Tensor, rows: Tensor) -> Tensor:
    """[B, N, ...] and [B, ...] to each article's own rows. Several times faster than `gather`."""
    starts = torch.arange(len(table), device=rows.device).view(-1, *[1] * (rows.dim() - 1)) * table.shape[1]
    return table.flatten(0, 1).index_select(0, (rows + starts).flatten()).view(*rows.shape, *table.shape[2:])


def cut_tensor(cuts: Sequence[Sequence[Cut]]) -> Tensor:
    """[B, K, T, 3], with a step left for stopping."""
    most, steps = max(1, *map(len, cuts)), 1 + max((len(cut) for some in cuts for cut in some), default=0)
    rows = [[*some, *[()] * (most - len(some))] for some in cuts]
    return torch.tensor([[[*cut, *[(0, 0, 0)] * (steps - len(cut))] for cut in some] for some in rows])


def count_marks(spelt: Tensor, mask: Tensor) -> Tensor:
    """From each token's UTF-8, [B, S, bytes], to `Reading.counts`."""
    opening = (spelt[..., :4].long() << torch.arange(0, 32, 8, device=spelt.device)).sum(-1)
    marks = [((spelt > 0) & (spelt >> 6 != 2)).sum(-1)]
    for ends in (_CLAUSE_ENDS, _SENTENCE_ENDS):
        codes = opening.new_tensor([int.from_bytes(end.encode(), "little") for end in ends])
        marks.append((opening[..., None] == codes).any(-1))
    return F.pad((torch.stack(marks, -1) * mask[..., None]).cumsum(1), (0, 0, 1, 0))


def _in_one_table(kinds: Sequence[Tensor], sizes: Sequence[int]) -> list[Tensor]:
    return [kind.clamp(0, size - 1) + sum(sizes[:i]) for i, (kind, size) in enumerate(zip(kinds, sizes, strict=True))]


class ClauseLayer(nn.Module):
    """A BiLSTM over the clauses' mean states: it sees the whole story at an eighth of a second layer's cost."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = BiLstm(width, width // 2)
        self.output = Linear(width // 2 * 2, width)

    def forward(self, states: Tensor, clauses: Tensor, mask: Tensor) -> Tensor:
        lengths = (clauses * mask).amax(1, keepdim=True) + 1
        # oneDNN compiles a kernel for each new shape, and asking a GPU would make it wait.
        most = -(-int(lengths.max()) // 8) * 8 if states.is_cpu else states.shape[1]
        clauses = clauses.clamp(max=most - 1)
        sizes = clauses.new_zeros(len(states), most).scatter_add(1, clauses, mask.long()).clamp(min=1)
        rows = (clauses + most * torch.arange(len(states), device=states.device)[:, None]).flatten()
        sums = states.new_zeros(sizes.numel(), states.shape[2]).index_add(
            0, rows, (states * mask[..., None]).flatten(0, 1)
        )
        means = sums.view(*sizes.shape, -1) / sizes[..., None]
        return states + pick(self.output(self.lstm(means, lengths)), clauses)


class CutDecoder(nn.Module):
    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        width, size = config.hidden_size, config.attention_size
        self.clauses = ClauseLayer(width)
        self.edges = Linear(width, 4 * size)  # a position as a stretch's first, last, and their outer neighbours
        self.stretch = Linear(4 * width, width)
        self.join = nn.Embedding(len(JOINS), width)
        self.written = nn.Embedding(_LONGEST + 1, width)
        self.manner = nn.Embedding(2, width)  # whether the cut was derived from a title, or given
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.query = nn.Sequential(Linear(2 * width, width), nn.LayerNorm(width))
        self.look = Attention(config, width, width)
        self.think = nn.Sequential(
            Linear(2 * width, 2 * width), nn.GELU(), nn.Dropout(config.dropout), Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.start = Linear(width, size + sum(_START_KINDS) + 1)
        self.opening = nn.Sequential(Linear(3 * width, width), nn.GELU(), Linear(width, 2 * size + len(JOINS)))
        self.end_kinds = nn.Embedding(sum(_END_KINDS), size)
        self.dropout = nn.Dropout(config.dropout)

    def read(self, encoded: EncoderOutput, spellings: Tensor) -> Reading:
        """The articles must be padded on the right."""
        mask = encoded.mask
        counts = count_marks(spellings[encoded.input_ids], mask)
        states = self.clauses(encoded.last_hidden_state, counts[:, :-1, 1], mask) * mask[..., None]
        first, before, last, after = self.edges(states).chunk(4, -1)
        start_keys = F.gelu(first + F.pad(before, (0, 0, 1, -1))).mT.contiguous()
        end_keys = last + F.pad(after, (0, 0, -1, 1))
        places = occurrences(encoded.input_ids)[1]
        return Reading(mask, places, counts, states, self.look.keys(states), start_keys, end_keys)

    def begin(self, reading: Reading, headlines: int) -> State:
        h = reading.states.new_zeros(len(reading.mask), headlines, self.lstm.hidden_size)
        used = reading.mask.new_zeros(len(h), headlines, reading.mask.shape[1])
        return State(h, h, used, torch.zeros_like(used[..., 0], dtype=torch.long))

    def forward(self, reading: Reading, previous: Tensor, given: Tensor, state: State) -> tuple[Step, State]:
        """Read the stretches `previous` [B, K, T, 3], of which a headline's first is all zeros. `given` is [B]."""
        join, start, end = previous.flatten(1, 2).unbind(-1)  # [B, Q]
        places = torch.arange(reading.mask.shape[1], device=start.device)
        inside = (places >= start[..., None]) & (places < end[..., None])  # [B, Q, S]
        lengths = pick(reading.counts[..., 0], end) - pick(reading.counts[..., 0], start) + (join > 0)
        written = state.written[..., None] + lengths.view(previous.shape[:3]).cumsum(-1)
        used = inside.unflatten(1, previous.shape[1:3])
        used = state.used[:, :, None] | (used.cumsum(2) > 0 if used.shape[2] > 1 else used)

        inputs = self._embed(reading, start, end, inside) + self.join(join) + self.manner(given.long())[:, None]
        inputs = inputs + self.written(written.flatten(1).clamp(max=_LONGEST))
        outputs, h, c = run_lstm(self.lstm, self.dropout(inputs), state.h, state.c)
        query = self.query(torch.cat([outputs, inputs], -1))
        weights = masked_softmax(self.look(query, reading.keys), reading.mask)
        context = mix(weights.to(query.dtype), reading.states)
        query = self.norm(query + self.think(torch.cat([query, context], -1)))

        first = reading.first[:, None].expand_as(inside)
        repeats = torch.zeros_like(inside).scatter_add_(2, first, used.flatten(1, 2)).gather(2, first)
        starts = self._starts(reading, query, end, repeats.long() + used.flatten(1, 2))
        return Step(query, starts, repeats, written.flatten(1)), State(h, c, used[:, :, -1], written[..., -1])

    def _embed(self, reading: Reading, start: Tensor, end: Tensor, inside: Tensor) -> Tensor:
        states = reading.states
        mean = mix((inside / (end - start).clamp(min=1)[..., None]).to(states.dtype), states, sparse=True)
        around = pick(states, torch.stack([start, end - 1, end], -1).clamp(0, states.shape[1] - 1)).flatten(2)
        embedded: Tensor = self.stretch(torch.cat([around, mean], -1)) * (end > 0)[..., None]
        return embedded

    def _starts(self, reading: Reading, query: Tensor, end: Tensor, uses: Tensor) -> Tensor:
        """A position is scored by its content, and by how it stands to the last stretch."""
        size = reading.start_keys.shape[1]
        by_content, by_kind, stop = self.start(self.dropout(query)).split([size, sum(_START_KINDS), 1], -1)
        scores = mix(by_content * size**-0.5, reading.start_keys).float()
        places, last = torch.arange(scores.shape[2], device=end.device), (end - 1).clamp(min=0)
        _, clauses, sentences = (reading.counts[:, None, :-1] - pick(reading.counts, last)[:, :, None]).unbind(-1)
        # The last stretch's last token may occur again: then the distance back to it.
        echo = torch.where(reading.first[:, None] == pick(reading.first, last)[..., None], places, -1000)
        since = places - F.pad(echo.cummax(-1).values, (1, -1), value=-1000)
        jumps = torch.bucketize(places - end[..., None], end.new_tensor(_JUMPS), right=True)
        kinds = jumps, clauses + 3, sentences + 2, uses, torch.frexp(since.float()).exponent.long() - 1
        for kind in _in_one_table(kinds, _START_KINDS):
            scores = scores + by_kind.float().gather(2, kind)
        stop = stop.float() + IMPOSSIBLE * (end == 0)[..., None]
        return torch.cat([scores + IMPOSSIBLE * ~reading.mask[:, None], stop], -1).log_softmax(-1)

    def ends(self, reading: Reading, step: Step, start: Tensor) -> tuple[Tensor, Tensor]:
        """For a stretch from `start` [B, Q]: log-probabilities of its join [B, Q, 3], and of 1 to W tokens."""
        size, limit = reading.end_keys.shape[2], reading.mask.shape[1]
        around = pick(reading.states, torch.stack([start, (start - 1).clamp(min=0)], -1)).flatten(2)
        opening = self.opening(self.dropout(torch.cat([step.query, around], -1)))
        bias, weights, joins = opening.split([size, size, len(JOINS)], -1)

        lengths = torch.arange(LONGEST_STRETCH, device=start.device)
        last = (start[..., None] + lengths).clamp(max=limit - 1)  # [B, Q, W]
        before = pick(reading.counts, start)[:, :, None]
        characters = pick(reading.counts[..., 0], last + 1) - before[..., 0] + step.written[..., None]
        _, clauses, sentences = (pick(reading.counts, last) - before).unbind(-1)
        repeats = step.repeats.gather(2, last).cumsum(-1)
        kinds = _in_one_table([lengths.expand_as(last), characters, clauses, sentences, repeats], _END_KINDS)
        described = F.embedding_bag(torch.stack(kinds, -1).flatten(0, 2), self.end_kinds.weight, mode="sum")
        hidden = F.gelu(pick(reading.end_keys, last) + bias[:, :, None] + described.view(*last.shape, size))
        scores = (hidden * weights[:, :, None]).sum(-1).float() * size**-0.5 * 3
        beyond = ~pick(reading.mask, last) | (start[..., None] + lengths >= limit)
        return joins.float().log_softmax(-1), (scores + IMPOSSIBLE * beyond).log_softmax(-1)

    def score(self, reading: Reading, cuts: Tensor, given: Tensor) -> Scores:
        """Replay whole `cuts` [B, K, T, 3]. An empty one scores zero."""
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
        return Scores(torch.cat(parts, -1).unflatten(1, cuts.shape[1:3]), step.query.unflatten(1, cuts.shape[1:3]))
