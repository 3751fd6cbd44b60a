"""The layers that every task uses. Shapes: B texts, S positions.

They keep to operations that ONNX has, so that the network is written once.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def shift(x: Tensor, by: int) -> Tensor:
    """Move the last dimension right by `by` places (left if negative), filling with zeros."""
    return F.pad(x, (by, 0))[..., :-by] if by > 0 else F.pad(x, (0, -by))[..., -by:]


class LockedDropout(nn.Dropout):
    """One mask for a whole sequence (Gal and Ghahramani 2016), which is also far cheaper to draw."""

    def forward(self, input: Tensor) -> Tensor:  # [B, S, width]
        return input * super().forward(torch.ones_like(input[:, :1])) if self.training else input


class Lstm(nn.LSTM):
    """One layer, batch first."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__(input_size, size, batch_first=True)

    @property
    def training(self) -> bool:
        """Without dropout, this only tells cuDNN to keep what a backward pass needs, which `eval()` must not stop."""
        return torch.is_grad_enabled()

    @training.setter
    def training(self, mode: bool) -> None:
        pass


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
        self.forwards = Lstm(input_size, size)
        self.backwards = Lstm(input_size, size)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """[B, S, input_size] padded on the right, and [B, 1], to [B, S, 2 * size]."""
        rows, size = x.shape[:2]
        flat = torch.arange(rows * size, device=x.device).view(rows, size)
        reverse = flat.gather(1, (lengths - 1 - flat[:1]) % size).flatten()  # each within its own length
        backwards = self.backwards(_Rearrange.apply(x, reverse))[0]
        return torch.cat([self.forwards(x)[0], _Rearrange.apply(backwards, reverse)], -1)


def run_lstm(lstm: nn.LSTM, inputs: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Inputs [B, K * T, width] and states [B, K, size] to outputs [B, K * T, size] and new states."""
    rows = h.shape[0] * h.shape[1]
    if inputs.shape[1] == h.shape[1]:  # one step: nn.LSTM would spend longer repacking its weights than on the sums
        gates = F.linear(inputs, lstm.weight_ih_l0, lstm.bias_ih_l0) + F.linear(h, lstm.weight_hh_l0, lstm.bias_hh_l0)  # type: ignore[arg-type]
        admit, keep, _, emit = gates.sigmoid().chunk(4, -1)
        new_c = torch.addcmul(keep * c, admit, gates.chunk(4, -1)[2].tanh())
        outputs = new_h = emit * new_c.tanh()
    else:
        state = h.reshape(1, rows, -1).contiguous(), c.reshape(1, rows, -1).contiguous()
        outputs, (new_h, new_c) = lstm(inputs.reshape(rows, -1, inputs.shape[-1]), state)
    return outputs.reshape(*inputs.shape[:2], -1), new_h.view(h.shape), new_c.view(c.shape)


def pick(table: Tensor, rows: Tensor) -> Tensor:
    """[B, N, ...] and [B, ...] to each article's own rows. Several times faster than `gather`."""
    if torch.onnx.is_in_onnx_export():  # a graph takes one article, and each operation counts
        return table.flatten(0, 1)[rows]
    starts = torch.arange(len(table), device=rows.device).view(-1, *[1] * (rows.dim() - 1)) * table.shape[1]
    return table.flatten(0, 1).index_select(0, (rows + starts).flatten()).view(*rows.shape, *table.shape[2:])


def occurrences(keys: Tensor) -> tuple[Tensor, Tensor]:
    """For each position of [B, S]: how often its key is in the row, and where first."""
    size, zeros = keys.shape[1], torch.zeros_like(keys)
    places = (keys * size + torch.arange(size, device=keys.device)).sort()[1]  # equal keys stay in order
    ordered = keys.gather(1, places)
    opens = F.pad((ordered[:, 1:] != ordered[:, :-1]).long(), (1, 0), value=1)
    runs = opens.cumsum(1) - 1
    own = zeros.scatter(1, places, runs)
    counts, firsts = (zeros.scatter_add(1, runs, values) for values in (zeros + 1, places * opens))
    return counts.gather(1, own), firsts.gather(1, own)


def count_characters(spelt: Tensor) -> Tensor:
    """From tokens' UTF-8, [..., bytes], to how many of their bytes open a character."""
    spelt = spelt.int()
    return (((spelt > 0) & (spelt < 0x80)) | (spelt >= 0xC0)).int().sum(-1)
