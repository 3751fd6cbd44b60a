"""A task: a model with its training examples, its loss and its validation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor, nn

from datasets_scripts.rows import ReadOptions

from ...predictors.base import Predictor
from ..recipe import Recipe, Stage

Batch = dict[str, Tensor]
Figures = dict[str, float]

_MOST_VALIDATED = 1000


class Request(NamedTuple):
    data: Sequence[str | Path]
    options: ReadOptions
    recipe: Recipe
    vectors: Sequence[str | Path]
    seed: int
    cuts: Sequence[str | Path] = ()
    spellings: Tensor | None = None  # of the vocabulary that a resumed run began with


class Baseline(NamedTuple):
    """What can be had on the validation rows without a model."""

    name: str
    score: str  # which of the task's scores compares them
    value: float
    lower_is_better: bool = False


class Task(ABC):
    name: ClassVar[str]
    unit: ClassVar[str]  # what its examples are called
    seconds_a_validated_row: ClassVar[float]  # of a time limit, so that validating takes about a seventh of it at most

    predictor: Predictor
    sizes: NDArray[np.int64]  # one for each training example; those that are alike share a batch
    validation_rows: int
    digests: list[str]  # of the data

    @abstractmethod
    def __init__(self, request: Request, earlier: Any) -> None:
        """Read the data, and make a model unless there is an `earlier` predictor to start from."""

    @abstractmethod
    def collate(self, rows: NDArray[np.int64]) -> Batch:
        """Those training examples, as the objective's arguments."""

    def prepare(self, batch: Batch, stage: Stage, share: float) -> Batch:
        """The batch as it is used when that `share` of the stage is done."""
        return batch

    @abstractmethod
    def objective(self, stage: Stage) -> nn.Module:
        """It holds the model as `model`, and returns {"loss": …}."""

    @abstractmethod
    def validate(self) -> tuple[float, Figures, list[str]]:
        """The validation loss, the scores, and some examples to show."""

    @abstractmethod
    def merit(self, scores: Figures) -> float:
        """Higher for the better model."""

    def baseline(self) -> Baseline | None:
        """The trivial answer that a model must beat, if one is known."""
        return None


class OwnLoss(nn.Module):
    """The objective of a model that works out its loss itself."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        return {"loss": self.model(**batch).loss}


def validation_sample(rows: Dataset) -> Dataset:
    return rows.shuffle(0, keep_in_memory=True).take(min(len(rows), _MOST_VALIDATED))
