"""Splits many texts into batches of like length, and works on several at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ..memory import keep_freed_memory, return_freed_memory
from ..products import fixed_weights

T = TypeVar("T")
Ids = NDArray[np.int32]

CHUNK = 1024  # texts tokenized and sorted together
SHAPE_STEP = 16  # oneDNN compiles and keeps a kernel for each new shape
_CPU_BATCH = 32
_DEVICE_BATCH = 512
_MOST_TOKENS = 1024  # for each article of a full batch; longer ones make smaller batches
_MOST_WORKERS = 4  # more would wait for the interpreter lock


def padded(rows: Sequence[Ids], value: int = 0, multiple: int = 1) -> Tensor:
    table = np.full((len(rows), -(-max(1, *map(len, rows)) // multiple) * multiple), value, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table)


def in_batches(ids: Tensor, mask: Tensor, work: Callable[[list[int], Tensor, Tensor], Sequence[T]]) -> list[T]:
    """One result for each row, in order. `work` gets some rows' numbers, with their ids and mask."""
    lengths, order = mask.sum(1).sort(descending=True)
    size = max(1, (_CPU_BATCH if ids.is_cpu else _DEVICE_BATCH) // -(-max(1, int(lengths[0])) // _MOST_TOKENS))
    threads = torch.get_num_threads()
    workers = max(1, min(threads, _MOST_WORKERS, len(ids) // 8)) if ids.is_cpu else 1
    batches = order.tensor_split(min(len(ids), -(-len(ids) // (size * workers)) * workers))

    def run(rows: Tensor) -> Sequence[T]:
        used = mask[rows].any(0)
        more = 0, -int(used.sum()) % SHAPE_STEP if used.any() else 1
        with fixed_weights():
            return work(rows.tolist(), F.pad(ids[rows][:, used], more), F.pad(mask[rows][:, used], more))

    # A step is too small to share between cores, and its Python would leave them idle: each takes a batch.
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, threads)  # also what later threads start with
        if workers == 1:
            torch.set_num_threads(1)
            parts = list(map(run, batches))
        else:
            keep_freed_memory()
            stack.callback(return_freed_memory)
            pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(threads // workers,))
            stack.callback(pool.shutdown, cancel_futures=True)
            parts = list(pool.map(run, batches))
    results = dict(zip(order.tolist(), (result for part in parts for result in part), strict=True))
    return [results[row] for row in range(len(ids))]


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count
    torch.set_num_threads(count)
