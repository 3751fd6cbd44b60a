"""A corpus as token ids, and an endless stream of batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import IterableDataset

from ..headlines import HeadlineWriter
from ..modeling_bilstm_attn import IGNORED

Ids = NDArray[np.int32]
Pair = tuple[Ids, Ids]  # article, title

_POOL = 64  # batches sorted together
_SHAPE_STEP = 16  # oneDNN compiles a kernel for each new shape


def tokenize(rows: Dataset, writer: HeadlineWriter) -> list[Pair]:
    pairs: list[Pair] = []
    for chunk in rows.iter(1000):
        articles = writer.tokenizer(chunk["article"], truncation=True)["input_ids"]
        limit = writer.model.config.max_target_length
        titles = writer.tokenizer(text_target=chunk["title"], truncation=True, max_length=limit)["input_ids"]
        pairs += ((np.array(a, np.int32), np.array(t, np.int32)) for a, t in zip(articles, titles, strict=True))
    return pairs


def _pad(rows: Sequence[Ids], value: int, step: int) -> Tensor:
    table = np.full((len(rows), -(-max(map(len, rows)) // step) * step), value, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table)


def collate(pairs: Sequence[Pair]) -> dict[str, Tensor]:
    articles, titles = zip(*pairs, strict=True)
    return {"input_ids": _pad(articles, 0, _SHAPE_STEP), "labels": _pad(titles, IGNORED, 2)}


@dataclass
class Batches(IterableDataset[dict[str, Tensor]]):
    """Every process draws the same order and takes its own share of the batches."""

    pairs: Sequence[Pair]
    size: int
    seed: int
    rank: int = 0
    processes: int = 1

    def __iter__(self) -> Iterator[dict[str, Tensor]]:
        return map(collate, islice(self._groups(), self.rank, None, self.processes))

    def _groups(self) -> Iterator[list[Pair]]:
        rng = np.random.default_rng(self.seed)
        while True:
            order = [self.pairs[i] for i in rng.permutation(len(self.pairs))]
            groups = []
            for start in range(0, len(order), self.size * _POOL):
                pool = order[start : start + self.size * _POOL]
                pool.sort(key=lambda pair: ((len(pair[0]) - 1) // _SHAPE_STEP, len(pair[1])))
                groups += [pool[i : i + self.size] for i in range(0, len(pool), self.size)]
            yield from (groups[i] for i in rng.permutation(len(groups)))
