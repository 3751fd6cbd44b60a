"""What a search needs of a network. torch serves it, and so does ONNX Runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from .text_words import Vocabulary

T = TypeVar("T")
Ids = Sequence[int]
Array = Any  # the engine's own, with a row for each article
Group = tuple[Array, ...]  # a search passes it on, and looks no further into it than `keep`

IMPOSSIBLE = -1e9  # a log-probability
FLOOR = 1e-9  # added to a probability, it keeps the logarithm finite
NO_LIMIT = 1_000_000  # characters
MODEL_FORMAT = 2  # of the saved weights
STYLES = ("cut", "free")
NO_CUTS = "this model has the free style only; `train --from` it with --style cut adds the other"


class Traits(NamedTuple):
    """What a search must know of a model."""

    vocabulary: Vocabulary
    start: int
    eos: int
    window: int
    longest_brief: int
    style: str
    has_cuts: bool
    has_ranker: bool

    @classmethod
    def of(cls, config: Mapping[str, Any], vocabulary: Vocabulary) -> Self:
        chars = config["headline_chars"]
        return cls(
            vocabulary,
            config["decoder_start_token_id"],
            config["eos_token_id"],
            config["max_source_length"],
            config["max_target_length"] * 5 // 8 if chars is None else chars,
            config["style"],
            config["has_cuts"],
            config["has_ranker"],
        )

    def choose_style(self, style: str | None) -> str:
        """`style`, or else the model's own."""
        if style not in (None, *STYLES):
            raise ValueError(f"style must be {' or '.join(STYLES)}, not {style!r}")
        if style == "cut" and not self.has_cuts:
            raise ValueError(NO_CUTS)
        return style or self.style


class Order(NamedTuple):
    """What is asked for, of every article."""

    max_tokens: int  # with the prefix, without the start and end tokens
    max_chars: int | None = None
    beams: int = 1  # this and the next are the free style's
    length_penalty: float = 1.0


class Job(NamedTuple):
    article: Ids
    prefix: Ids = ()  # without the start token


class Engine(ABC):
    traits: Traits
    shape_step = 1  # articles are padded to a multiple of this

    @abstractmethod
    def run(self, step: str, *inputs: Group | NDArray[Any] | int) -> Sequence[Any]:
        """One of the functions in `engine_steps.py`."""

    @abstractmethod
    def numpy(self, array: Array) -> NDArray[Any]: ...

    @abstractmethod
    def in_batches(self, jobs: Sequence[Job], work: Callable[[Sequence[Job]], Sequence[T]]) -> list[T]:
        """One result for each job, in order, from batches of the size that suits this engine."""

    def pack(self, jobs: Sequence[Job]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """The articles' ids and mask."""
        ids = padded([job.article for job in jobs], 0, self.shape_step)
        return ids, np.arange(ids.shape[1]) < np.array([[len(job.article)] for job in jobs])


def padded(rows: Sequence[Any], value: int = 0, multiple: int = 1) -> NDArray[np.int64]:
    table = np.full((len(rows), -(-max(1, *map(len, rows)) // multiple) * multiple), value, np.int64)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


def keep(group: Group, rows: Sequence[int]) -> Group:
    """Those articles' part of it. The rows are in order."""
    return group if len(rows) == len(group[0]) else tuple(part[list(rows)] for part in group)
