"""Scores the model as it trains, and keeps the best one."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from ..core.card import weights_digest
from ..sharing import on_first
from ..views.plots import plot_curves
from .checkpoint import NOT_A_NUMBER, Checkpoint, Progress
from .folder import CURVES, LOG_FILE, discard_unfinished, drafts_for
from .tasks.task import Figures, Task

logger = logging.getLogger(__name__)

_COUNTERS = {"stage", "step", "total_steps"}
_LOSSES = {"loss", "validation_loss"}


def scores_in(entry: Figures) -> Figures:
    """The task's own."""
    own = (name for name in entry if name not in {*_COUNTERS, *_LOSSES} and not name.endswith("_per_second"))
    return {name: entry[name] for name in own}


def spelt(figures: Figures) -> str:
    return "  ".join(
        f"{name} {value:{'' if name in _COUNTERS else '.4g'}}"
        for name, value in figures.items()
        if name != "total_steps"
    )


def _rounded(value: float) -> float:
    return float(f"{value:.6g}")


def announce(task: Task, progress: Progress, folder: Path) -> None:
    """Say what a finished run is worth."""
    best, steps = progress.best, progress.earlier_steps
    if progress.skipped_steps:
        logger.warning("--max-minutes left time for %d of %d steps", steps, steps + progress.skipped_steps)
    logger.info("the model is in %s; on validation: %s", folder, spelt(scores_in(best)))
    if best["stage"] == 0:
        logger.warning("training did not improve on the model that it started from, so these are the same weights")
    if baseline := task.baseline():
        own, trivial = best[baseline.score], _rounded(baseline.value)
        figures = f"{baseline.score} {own:.4g} against {trivial:.4g}"
        if own < trivial if baseline.lower_is_better else own > trivial:
            logger.info("it beats %s: %s", baseline.name, figures)
        else:
            logger.warning("this model is no better than %s: %s", baseline.name, figures)


class Validator:
    """Saves the model whenever it is the best yet. `record` goes into its config."""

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
        entry |= {name: _rounded(value) for name, value in entry.items() if name not in _COUNTERS}
        logger.info("%s", "\n    ".join([spelt(entry), *examples]))

        progress = self._checkpoint.progress
        lowest = all(entry["validation_loss"] < earlier["validation_loss"] for earlier in progress.history)
        progress.history.append(entry)
        if highest := not progress.best or self._task.merit(entry) >= self._task.merit(progress.best):
            weights = self._model.state_dict()
            progress.best, self._checkpoint.best_weights = entry, {name: weights[name].clone() for name in weights}
            self._stamp()
        on_first(lambda: self._save_so_far(highest))
        return highest or lowest

    def finish(self) -> None:
        """Write the model, which must have the best weights, with its log and curves. Only now does an old one go."""
        self._stamp()
        on_first(self._save_finished)

    def _stamp(self) -> None:
        scores = scores_in(self._checkpoint.progress.best) | {self._task.unit: self._task.validation_rows}
        record = self._record | {"validation": scores, "weights": weights_digest(self._model)}
        self._model.config.training_runs = [*self._earlier_runs, record]

    def _write_log(self, drafts: Path) -> None:
        (drafts / LOG_FILE).write_text(json.dumps(self._checkpoint.progress.history, indent=1) + "\n")

    def _save_so_far(self, with_model: bool) -> None:
        progress = self._checkpoint.progress
        with drafts_for(self._folder, progress.subfolder) as drafts:
            self._write_log(drafts)
            if with_model:
                self._task.predictor.save_pretrained(drafts)
        entry = progress.history[-1]
        for name in entry.keys() - _COUNTERS if self.board else ():
            self.board.add_scalar(name, entry[name], entry["total_steps"])

    def _save_finished(self) -> None:
        progress = self._checkpoint.progress
        with drafts_for(self._folder) as drafts:
            self._write_log(drafts)
            self._task.predictor.save_pretrained(drafts)
            plot_curves(progress.history, list(scores_in(progress.best)), drafts / CURVES)
        discard_unfinished(self._folder)
