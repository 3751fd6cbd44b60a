"""Inference on torch: many texts in batches of like length, in full float32."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from threading import RLock
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

SHAPE_STEP = 16  # oneDNN compiles and keeps a kernel for each new shape
_CPU_BATCH = 64
_DEVICE_BATCH = 512
_MOST_TOKENS = 512  # for each text of a full batch; longer ones make smaller batches
_cudnn_lock = RLock()


@contextmanager
def without_tf32() -> Iterator[None]:
    """cuDNN's LSTM rounds to TF32 by default, and then a result could depend on its batch. The setting is put back."""
    with _cudnn_lock:
        before, torch.backends.cudnn.rnn.fp32_precision = torch.backends.cudnn.rnn.fp32_precision, "ieee"  # type: ignore[attr-defined]
        try:
            yield
        finally:
            torch.backends.cudnn.rnn.fp32_precision = before  # type: ignore[attr-defined]


def in_batches(
    items: Sequence[T], lengths: Sequence[int], device: torch.device, work: Callable[[list[T]], Sequence[R]]
) -> list[R]:
    """One result for each item, in order."""
    order, results = sorted(range(len(items)), key=lambda row: -lengths[row]), dict[int, R]()
    most = _CPU_BATCH if device.type == "cpu" else _DEVICE_BATCH
    with torch.inference_mode(), without_tf32() if device.type == "cuda" else nullcontext():
        while len(results) < len(items):
            start = len(results)
            rows = order[start : start + max(1, most * _MOST_TOKENS // max(_MOST_TOKENS, lengths[order[start]]))]
            results.update(zip(rows, work([items[row] for row in rows]), strict=True))
    return [results[row] for row in range(len(items))]
