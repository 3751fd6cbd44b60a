"""Sharing work between the processes that `torchrun` or `accelerate launch` started. One alone does it all."""

import atexit
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import torch
import torch.distributed as dist

T = TypeVar("T")
R = TypeVar("R")


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if count() > 1 else 0


def count() -> int:
    # Batch systems set WORLD_SIZE for programs that they start once, too.
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def device() -> torch.device:
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")


@cache
def _group() -> Any:
    """Always on the CPU, so that an exchange never makes a GPU wait."""
    if not dist.is_initialized():
        dist.init_process_group("gloo")
    atexit.register(_group.cache_clear)  # runs last, so that the group's threads end before the interpreter does
    atexit.register(dist.destroy_process_group)
    return dist.new_group(backend="gloo")


def gather(value: T) -> list[T]:
    """Each process's value, by rank."""
    values = [value] * count()
    if len(values) > 1:
        dist.all_gather_object(values, value, _group())
    return values


def largest(*values: float) -> list[float]:
    """Each value's maximum over the processes."""
    if count() == 1:
        return list(values)
    tensor = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(tensor, dist.ReduceOp.MAX, _group())
    return tensor.tolist()


def on_first(work: Callable[[], R]) -> R:
    """Run `work` in the first process. All get its result, or its error."""
    result: Any = None
    try:
        result = work() if rank() == 0 else None
    except (ValueError, OSError) as error:
        result = error
    if isinstance(result := gather(result)[0], Exception):
        raise result
    return result


def share(work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
    """`work(items)`, of which each process does a part. All get the whole result, in order."""
    parts = gather(work(items[rank() :: count()]))
    return [parts[i % len(parts)][i // len(parts)] for i in range(len(items))]
