"""Attention over an article. Shapes: B articles, Q queries for each, S positions, A attention_size."""

import torch
from torch import Tensor, nn

from .configuration_bilstm_attn import BiLstmAttnConfig


class Attention(nn.Module):
    """Scores of queries against an article's positions.

    `additive` is v·tanh(Wq + Uh) (Bahdanau et al. 2015, appendix A.1.2);
    `dot` is Wq·Uh / √A (Vaswani et al. 2017, section 3.2.1).
    The keys Uh come from `keys`, once for each article.
    """

    def __init__(self, config: BiLstmAttnConfig, query_size: int, state_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_size, config.attention_size)
        self.key = nn.Linear(state_size, config.attention_size, bias=False)
        self.energy = nn.Linear(config.attention_size, 1) if config.attention_type == "additive" else None

    def keys(self, states: Tensor) -> Tensor:
        """[B, A, S]: a search multiplies by them twice as fast this way round."""
        return self.key(states).transpose(1, 2).contiguous()

    def forward(self, queries: Tensor, keys: Tensor) -> Tensor:
        """[B, Q, query_size] and [B, A, S] to [B, Q, S]."""
        queries = self.query(queries)
        if self.energy is None:
            return queries * self.query.out_features**-0.5 @ keys
        return self.energy(torch.tanh(queries[:, :, None] + keys.transpose(1, 2)[:, None])).squeeze(-1)


class AttentionPooling(nn.Module):
    """A sequence to one vector, under the weights softmax(w·tanh(h)) (Zhou et al. 2016, section 3.4)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.energy = nn.Linear(size, 1, bias=False)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S, size] and [B, S] to [B, size] and the weights, [B, S]."""
        weights = masked_softmax(self.energy(states.tanh()).mT, mask)
        return (weights.to(states.dtype) @ states)[:, 0], weights[:, 0]


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """[B, Q, S] and [B, S] to float32 weights that are zero at padding."""
    return (scores.float() - 1e9 * (~mask[:, None]).float()).softmax(-1)
