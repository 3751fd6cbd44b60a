"""Work shared between the processes that `torchrun` or `accelerate launch` started. One alone needs no torch."""

import atexit
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from accelerate import PartialState

T = TypeVar("T")
R = TypeVar("R")


def is_launched() -> bool:
    return "LOCAL_RANK" in os.environ  # batch systems set WORLD_SIZE for programs that they start once, too


@cache
def _state() -> "PartialState":
    import torch
    from accelerate import PartialState

    state = PartialState(cpu=not torch.cuda.is_available())
    atexit.register(state.destroy_process_group)  # its threads must end before the interpreter does
    return state


def rank() -> int:
    return _state().process_index if is_launched() else 0


def count() -> int:
    return _state().num_processes if is_launched() else 1


def device() -> Any:
    import torch

    return _state().device if is_launched() else torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gather(value: T) -> list[T]:
    """Each process's value, by rank."""
    if count() == 1:
        return [value]
    from accelerate.utils import gather_object

    values: list[T] = gather_object([value])
    return values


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
