"""The attention LSTM decoder that copies.

Shapes: B articles, K headlines for each, T steps, S positions, G output_vocab_size.
The K headlines share one copy of their article. One call serves a whole headline or one step of a search.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_bilstm_attn import BiLstmAttnConfig
from .decoder_alignment import ALIGNMENT_FEATURES, describe, track
from .encoder import EncoderOutput
from .layers import LockedDropout, Lstm, run_lstm
from .layers_attention import Attention, masked_softmax
from .search_engine import FLOOR

AMPLE_ROOM = 32  # with this many characters left, the decoder writes as if there were no limit
_LOGIT_SCALE = 0.4

State = tuple[Tensor, ...]  # each [B, K, ...]


class Source(NamedTuple):
    """What a decoder needs of the articles, computed once."""

    ids: Tensor  # [B, S]
    mask: Tensor  # [B, S]
    states: Tensor  # [B, S, width]
    keys: tuple[Tensor, ...]  # [B, attention_size, S] for each attention


class Prediction(NamedTuple):
    """The next token's probability, split between writing and copying (See et al. 2017, section 2.2)."""

    logits: Tensor  # [B, K * T, G]
    gate: Tensor  # [B, K * T, 1], the share that is copied
    attention: Tensor  # [B, K * T, S]
    hidden: Tensor  # [B, K * T, width]

    def write_and_copy(self) -> tuple[Tensor, Tensor]:
        """The probability of writing each id, [B, K * T, G], and of copying each position, [B, K * T, S]."""
        return self.logits.float().softmax(-1) * (1 - self.gate), self.attention * self.gate

    def probabilities(self, columns: Tensor, width: int) -> Tensor:
        """[B, K * T, width], where copying position j adds to column `columns[:, j]`."""
        write, copy = self.write_and_copy()
        return F.pad(write, (0, width - write.shape[-1])).scatter_add(-1, columns[:, None].expand_as(copy), copy)

    def probability_of(self, ids: Tensor, source_ids: Tensor) -> Tensor:
        """[B, K * T] for those tokens alone."""
        size, gate = self.logits.shape[-1], self.gate[..., 0]
        written = self.logits.log_softmax(-1).gather(-1, ids.clamp(0, size - 1)[..., None])[..., 0].float().exp()
        copied = (self.attention * (ids[..., None] == source_ids[:, None])).sum(-1)
        return (1 - gate) * written * (ids < size) + gate * copied


def safe_log(probabilities: Tensor) -> Tensor:
    return (probabilities + FLOOR).log()


class CopyDecoder(nn.Module):
    """An LSTM, a first look at the article, then a second look that points at what to copy."""

    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        embedding, hidden, size = config.embedding_size, config.hidden_size, config.decoder_size
        self.room = nn.Embedding(AMPLE_ROOM + 1, embedding)
        self.bridge = nn.Linear(hidden, size)
        self.lstm = Lstm(embedding + hidden, size)
        self.query = nn.Sequential(nn.Linear(size + embedding + hidden, hidden), nn.LayerNorm(hidden))
        self.looks = nn.ModuleList(Attention(config, hidden, hidden) for _ in range(2))
        self.feature_weights = nn.ModuleList(nn.Linear(hidden, ALIGNMENT_FEATURES) for _ in range(2))
        self.think = nn.Sequential(
            nn.Linear(2 * hidden, 2 * hidden), nn.GELU(), nn.Dropout(config.dropout), nn.Linear(2 * hidden, hidden)
        )
        self.norm = nn.LayerNorm(hidden)
        self.output = nn.Sequential(nn.Linear(2 * hidden, embedding), nn.LayerNorm(embedding))
        self.output_vocab_size = min(config.output_vocab_size, config.vocab_size)
        self.output_bias = nn.Parameter(torch.zeros(self.output_vocab_size))
        self.copy_gate = nn.Linear(2 * hidden, 1)
        self.dropout = nn.Dropout(config.dropout)
        self.input_dropout = LockedDropout(config.dropout)

    def read(self, encoded: EncoderOutput) -> Source:
        states = encoded.last_hidden_state
        keys = tuple(look.keys(states) for look in self.looks)  # type: ignore[operator]
        return Source(encoded.input_ids, encoded.mask, states, keys)

    def start(self, source: Source, headlines: int) -> State:
        weights = source.mask / source.mask.sum(1, keepdim=True).clamp(min=1)
        h = self.bridge(weights[:, None].to(source.states.dtype) @ source.states).tanh().repeat(1, headlines, 1)
        nothing = h.new_zeros(*h.shape[:2], source.ids.shape[1], dtype=torch.int32)
        return h, torch.zeros_like(h), nothing, nothing.clone()

    def forward(
        self, embeddings: nn.Embedding, source: Source, ids: Tensor, room: Tensor, state: State
    ) -> tuple[Prediction, State]:
        """`ids` [B, K, T] are the previous tokens, and `room` [B, K, T] the characters left after each."""
        h, c, match, used = state
        dtype = source.states.dtype
        match, used = track(source.ids.masked_fill(~source.mask, -1), ids, match, used)
        origin, features = describe(match.flatten(1, 2), used.flatten(1, 2), dtype)

        tokens = self.input_dropout(embeddings(ids.flatten(1))) + self.room(room.flatten(1).clamp(0, AMPLE_ROOM))
        inputs = torch.cat([tokens.to(dtype), origin @ source.states], -1)  # CopyNet's read
        outputs, h, c = run_lstm(self.lstm, inputs, h, c)

        query = self.query(torch.cat([self.dropout(outputs), inputs], -1))  # [B, K * T, hidden]
        _, context = self._look(0, query, source, features)
        query = self.norm(query + self.think(torch.cat([query, context], -1)))
        attention, context = self._look(1, query, source, features)

        both = torch.cat([query, context], -1)
        table = embeddings.weight[: self.output_vocab_size]
        logits = F.linear(self.dropout(self.output(both)) * _LOGIT_SCALE, table, self.output_bias)
        gate = self.copy_gate(both).float().sigmoid()
        return Prediction(logits, gate, attention, query), (h, c, match[:, :, -1], used[:, :, -1])

    def _look(self, index: int, query: Tensor, source: Source, features: Tensor) -> tuple[Tensor, Tensor]:
        by_content = self.looks[index](query, source.keys[index])
        by_place = (self.feature_weights[index](query)[:, :, None] @ features).squeeze(2)
        weights = masked_softmax(by_content.float() + by_place, source.mask)  # [B, K * T, S]
        return weights, weights.to(source.states.dtype) @ source.states
