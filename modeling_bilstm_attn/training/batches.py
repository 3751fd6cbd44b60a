"""An endless stream of batches of like size."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import IterableDataset

from .tasks.task import Batch, Task

_POOL = 64  # batches sorted together


@dataclass
class Batches(IterableDataset[Batch]):
    """Every process draws the same order. A step's batches are parts of one group, so none waits for another."""

    task: Task
    size: int
    seed: int
    first: int = 0  # step
    rank: int = 0
    processes: int = 1

    def __iter__(self) -> Iterator[Batch]:
        for group in islice(self._groups(self.size * self.processes), self.first, None):
            yield self.task.collate(group[self.rank % len(group) :: self.processes])

    def _groups(self, size: int) -> Iterator[NDArray[np.int64]]:
        rng, sizes = np.random.default_rng(self.seed), self.task.sizes
        while True:
            order, groups = rng.permutation(len(sizes)), []
            for start in range(0, len(order), size * _POOL):
                pool = order[start : start + size * _POOL]
                pool = pool[sizes[pool].argsort(kind="stable")]
                groups += [pool[i : i + size] for i in range(0, len(pool), size)]
            yield from (groups[i] for i in rng.permutation(len(groups)))
