"""Scores the model as it trains, and keeps the best one."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from datasets_scripts.output import replacing

from ..card import weights_digest
from ..processes import on_first
from .checkpoint import NOT_A_NUMBER, Checkpoint
from .folder import save_model, saving_to
from .tasks.task import Figures, Task

logger = logging.getLogger(__name__)

LOG_FILE = "training_log.json"
_COUNTERS = {"stage", "step", "total_steps"}


def scores_in(entry: Figures) -> Figures:
    """The task's own, which follow the validation loss."""
    names = list(entry)
    return {name: entry[name] for name in names[names.index("validation_loss") + 1 :]}


def spelt(figures: Figures) -> str:
    return "  ".join(
        f"{name} {value:{'' if name in _COUNTERS else '.4g'}}"
        for name, value in figures.items()
        if name != "total_steps"
    )


class Validator:
    """Writes the model to `folder` whenever it is the best yet. `record` goes into its config."""

    def __init__(self, task: Task, folder: Path, checkpoint: Checkpoint, record: dict[str, Any]) -> None:
        self._task, self._model, self._folder, self._checkpoint = task, task.predictor.model, folder, checkpoint
        self._earlier_runs, self._record = self._model.config.training_runs or [], record
        self.board: Any = None  # a TensorBoard writer

    def __call__(self, figures: Figures) -> bool:
        """Whether the scores or the validation loss are the best so far."""
        self._model.eval()
        loss, scores, examples = self._task.validate()
        if not math.isfinite(loss):
            raise ValueError(NOT_A_NUMBER)
        entry = figures | {"validation_loss": loss} | scores
        entry |= {name: float(f"{value:.6g}") for name, value in entry.items() if name not in _COUNTERS}
        logger.info("%s", "\n    ".join([spelt(entry), *examples]))

        progress = self._checkpoint.progress
        lowest = all(entry["validation_loss"] < earlier["validation_loss"] for earlier in progress.history)
        progress.history.append(entry)
        on_first(self._write_log)
        if highest := not progress.best or self._task.merit(entry) >= self._task.merit(progress.best):
            weights = self._model.state_dict()
            progress.best, self._checkpoint.best_weights = entry, {name: weights[name].clone() for name in weights}
            self.save()
        return highest or lowest

    def save(self) -> None:
        """Write the model, which must have the best weights."""
        scores = scores_in(self._checkpoint.progress.best) | {self._task.unit: self._task.validation_rows}
        record = self._record | {"validation": scores, "weights": weights_digest(self._model)}
        self._model.config.training_runs = [*self._earlier_runs, record]
        on_first(lambda: save_model(self._task.predictor, self._folder))

    def _write_log(self) -> None:
        history = self._checkpoint.progress.history
        with saving_to(self._folder), replacing(self._folder / LOG_FILE) as draft:
            draft.write_text(json.dumps(history, indent=1) + "\n")
        for name in history[-1].keys() - _COUNTERS if self.board else ():
            self.board.add_scalar(name, history[-1][name], history[-1]["total_steps"])
