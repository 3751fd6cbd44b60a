"""An endless stream of batches of like size."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .tasks.task import Batch, Task

_POOL = 64  # batches sorted together


def _groups(sizes: NDArray[np.int64], size: int, seed: int) -> Iterator[NDArray[np.int64]]:
    rng = np.random.default_rng(seed)
    while True:
        order, groups = rng.permutation(len(sizes)), []
        for start in range(0, len(order), size * _POOL):
            pool = order[start : start + size * _POOL]
            pool = pool[sizes[pool].argsort(kind="stable")]
            groups += [pool[i : i + size] for i in range(0, len(pool), size)]
        yield from (groups[i] for i in rng.permutation(len(groups)))


def batches(task: Task, size: int, seed: int, first_step: int, rank: int, processes: int) -> Iterator[Batch]:
    """Every process draws the same order. A step's batches are parts of one group, so none waits for another."""
    for group in islice(_groups(task.sizes, size * processes, seed), first_step, None):
        yield task.collate(group[rank % len(group) :: processes])
