"""Embeddings and the BiLSTM. Shapes: B articles, S positions."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.utils import ModelOutput

from .configuration_bilstm_attn import BiLstmAttnConfig
from ..products import Linear

_TOKEN_FEATURES = 9


def shift(x: Tensor, by: int) -> Tensor:
    """Move the last dimension right by `by` places (left if negative), filling with zeros."""
    size = x.shape[-1]
    return F.pad(x, (by, 0))[..., :size] if by > 0 else F.pad(x, (0, -by))[..., -size:]


class LockedDropout(nn.Dropout):
    """One mask for a whole sequence (Gal and Ghahramani 2016), which is also far cheaper to draw."""

    def forward(self, input: Tensor) -> Tensor:  # [B, S, width]
        return input * super().forward(torch.ones_like(input[:, :1])) if self.training else input


class _Rearrange(torch.autograd.Function):
    """Positions in a new order that is its own inverse, so the gradient needs no slow scatter."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, order: Tensor) -> Tensor:  # [B, S, width], [B * S]
        ctx.order = order
        return x.flatten(0, 1).index_select(0, order).view(x.shape)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return grad.flatten(0, 1).index_select(0, ctx.order).view(grad.shape), None


class BiLstm(nn.Module):
    """Equal to a packed bidirectional `nn.LSTM`, but on the CPU's fast path, which packing leaves."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_size, size, batch_first=True)
        self.backwards = nn.LSTM(input_size, size, batch_first=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[B, S, input_size] padded on the right, and [B, 1], to [B, S, 2 * size]."""
        rows, size = x.shape[:2]
        flat = torch.arange(rows * size, device=x.device).view(rows, size)
        reverse = flat.gather(1, (lengths - 1 - flat[:1]) % size).flatten()  # each within its own length
        backwards = self.backwards(_Rearrange.apply(x, reverse))[0]
        return torch.cat([self.forwards(x)[0], _Rearrange.apply(backwards, reverse)], -1)


def occurrences(keys: Tensor) -> tuple[Tensor, Tensor]:
    """For each position of [B, S]: how often its key is in the row, and where first."""
    ordered, places = keys.sort(stable=True)
    start = torch.searchsorted(ordered, keys)
    return torch.searchsorted(ordered, keys, right=True) - start, places.gather(1, start)


def token_features(ids: Tensor, mask: Tensor) -> Tensor:
    """How early and how often each token and pair occurs, which tells what an article is about: [B, S, 9]."""
    ids = (ids + 1) * mask
    count, first = occurrences(ids)
    pair_count = occurrences((ids << 32) + shift(ids, 1))[0].log() * mask
    place = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
    length = (mask.sum(1, keepdim=True).clamp(1, 512) / 256).log().expand_as(ids) / 2
    nearness = [torch.exp(-place / scale) for scale in (8, 32, 128)]
    return torch.stack(
        [count.log(), pair_count, shift(pair_count, -1), first == place, torch.exp(-first / 40), *nearness, length], -1
    )


@dataclass
class EncoderOutput(ModelOutput):
    """Batch-first throughout, because beam search repeats dimension 0."""

    last_hidden_state: Tensor  # [B, S, width]
    input_ids: Tensor = None  # type: ignore[assignment]  # [B, S]
    mask: Tensor = None  # type: ignore[assignment]  # [B, S], true at tokens
    hidden_states: tuple[Tensor, ...] | None = None


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.dropout = LockedDropout(config.dropout)
        self.lstm = BiLstm(config.embedding_size, config.encoder_size)
        if config.decoder_type == "copy":
            self.features = Linear(_TOKEN_FEATURES, config.embedding_size)
            self.merge = Linear(2 * config.encoder_size + config.embedding_size, config.hidden_size)
            self.norm = nn.LayerNorm(config.hidden_size)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,  # this and the next are passed by generate()
        return_dict: bool | None = None,
    ) -> EncoderOutput:
        mask = input_ids != self.config.pad_token_id if attention_mask is None else attention_mask.bool()
        if not mask.is_cpu or (mask[:, 1:] > mask[:, :-1]).any():  # asking a GPU would make it wait
            order = (~mask).argsort(stable=True)  # padding to the right, and afterwards back
            layers = self._encode(input_ids.gather(1, order), mask.gather(1, order))
            layers = [layer.take_along_dim(order.argsort()[..., None], 1) for layer in layers]
        else:
            layers = self._encode(input_ids, mask)
        return EncoderOutput(layers[-1], input_ids, mask, tuple(layers) if output_hidden_states else None)

    def _encode(self, ids: Tensor, mask: Tensor) -> list[Tensor]:
        lengths = mask.sum(1, keepdim=True)
        x = self.embeddings(ids)
        if self.config.decoder_type == "classic":
            return [x, self.lstm(self.dropout(x), lengths)]

        features = self.features(token_features(ids, mask).to(x.dtype))
        x = self.dropout(x.to(features.dtype))
        if self.training and self.config.token_dropout:
            draws = torch.rand(len(ids), self.embeddings.num_embeddings, device=ids.device)
            x = x * (draws.gather(1, ids) >= self.config.token_dropout)[..., None]
        x = x + features
        return [x, self.dropout(self.norm(self.merge(torch.cat([self.lstm(x, lengths), x], -1))))]
