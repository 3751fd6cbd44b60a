"""A corpus as token ids, and an endless stream of batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import IterableDataset

from ..headlines import HeadlineWriter
from ..modeling_bilstm_attn import IGNORED
from ..tokenization_bilstm_attn import BiLstmAttnTokenizer
from .cache import Arrays, remember

Ids = NDArray[np.int32]
Pair = tuple[Ids, Ids]  # article, title

_POOL = 64  # batches sorted together
_SHAPE_STEP = 16  # oneDNN compiles a kernel for each new shape


def _encode(rows: Dataset, tokenizer: BiLstmAttnTokenizer, column: str, limit: int) -> Arrays:
    """All the ids end to end, and each text's length."""
    chunks, truncated = [], 0
    lengths: list[int] = []
    for chunk in rows.select_columns(column).iter(1000):
        texts = {"text_target" if column == "title" else "text": chunk[column]}
        encoded = tokenizer(**texts, truncation=True, max_length=limit + 1)["input_ids"]
        for ids in encoded:
            if len(ids) > limit:
                del ids[-2]  # the last is the end token
                truncated += 1
        lengths += map(len, encoded)
        chunks.append(np.fromiter(chain.from_iterable(encoded), np.int32))
    return {
        column: np.concatenate(chunks),
        f"{column} lengths": np.array(lengths),
        f"{column} cut": np.array([truncated]),
    }


def tokenize(rows: Dataset, writer: HeadlineWriter) -> tuple[list[Pair], list[int]]:
    """The pairs, and how many articles and titles were truncated."""
    tokenizer = writer.tokenizer
    limits = {"article": tokenizer.model_max_length, "title": writer.model.config.max_target_length}
    arrays = remember(
        rows,
        repr((tokenizer.spellings(), tokenizer.truncation_side, limits)),
        lambda: {
            name: part for column in limits for name, part in _encode(rows, tokenizer, column, limits[column]).items()
        },
    )
    articles, titles = (np.split(arrays[column], arrays[f"{column} lengths"].cumsum()[:-1]) for column in limits)
    return list(zip(articles, titles, strict=True)), [int(arrays[f"{column} cut"][0]) for column in limits]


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
    """Every process draws the same order and takes its own share of the batches, from the `first` on."""

    pairs: Sequence[Pair]
    size: int
    seed: int
    first: int = 0
    processes: int = 1

    def __iter__(self) -> Iterator[dict[str, Tensor]]:
        return map(collate, islice(self._groups(), self.first, None, self.processes))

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
