"""Matrix products at inference, through oneDNN. torch's own go through MKL, at half the speed on AMD processors."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WORTH_IT = 1_000_000  # multiplications; oneDNN takes longer to start
_FEW = 5
_packed: ContextVar[dict[tuple[int, int], Tensor] | None] = ContextVar("packed", default=None)


@contextmanager
def fixed_weights() -> Iterator[None]:
    """A promise that no weight changes meanwhile, so that each is laid out for oneDNN only once."""
    token = _packed.set({} if torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled else None)
    try:
        with torch.inference_mode():
            yield
    finally:
        _packed.reset(token)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    packed = _packed.get()
    if packed is None or x.numel() * len(weight) < _WORTH_IT or not x.is_cpu or x.dtype != torch.float32:
        return F.linear(x, weight, bias)
    if (key := (weight.data_ptr(), len(weight))) not in packed:
        packed[key] = torch.ops.mkldnn._reorder_linear_weight(weight, 128)
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, packed[key], bias, "none", [], "")
    return result


def mix(weights: Tensor, rows: Tensor, sparse: bool = False) -> Tensor:
    """`weights @ rows`, for [B, Q, N] and [B, N, width]. Pass `sparse` if most weights are zero."""
    count, queries, size = weights.shape
    if _packed.get() is None or count < _FEW or queries > _FEW or not rows.is_cpu or rows.dtype != torch.float32:
        return weights @ rows
    # For a few queries, a weighted sum of rows takes half the time of MKL's batched product.
    weights, table = weights.flatten(0, 1), rows.flatten(0, 1)
    if sparse:
        query, row = weights.nonzero(as_tuple=True)
        starts = torch.searchsorted(query, torch.arange(len(weights)))
        sums = F.embedding_bag(
            query // queries * size + row, table, starts, mode="sum", per_sample_weights=weights[query, row]
        )
    else:
        every = torch.arange(len(table), dtype=torch.int32).view(count, 1, size).expand(-1, queries, -1)
        sums = F.embedding_bag(every.flatten(0, 1), table, mode="sum", per_sample_weights=weights)
    return sums.view(count, queries, -1)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)
