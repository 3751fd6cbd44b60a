"""Scores the model as it trains, and keeps the best one."""

import json
import logging
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset

from datasets_scripts.output import replacing

from ..card import weights_digest
from ..evaluation.rouge import KINDS, rouge_scores
from ..headlines import HeadlineWriter
from ..processes import on_first, share
from .batches import Pair, collate, tokenize
from .checkpoint import NOT_A_NUMBER, Checkpoint
from .folder import save_model, saving_to
from .objectives import Likelihood

logger = logging.getLogger(__name__)

LOG_FILE = "training_log.json"
_MOST_ROWS = 1000
_SAMPLES = 2
_BATCH = 32


def mean_rouge(entry: dict[str, float]) -> float:
    return sum(entry.get(kind, -math.inf) for kind in KINDS) / len(KINDS)


class Validator:
    """Writes the model to `folder` whenever its mean ROUGE is the best yet. `record` goes into its config."""

    def __init__(
        self, writer: HeadlineWriter, rows: Dataset, folder: Path, checkpoint: Checkpoint, record: dict[str, Any]
    ) -> None:
        rows = rows.shuffle(0, keep_in_memory=True).take(min(len(rows), _MOST_ROWS))
        self._writer, self._folder, self._checkpoint, self._record = writer, folder, checkpoint, record
        self._earlier_runs = writer.model.config.training_runs or []
        self._articles, self._titles = rows["article"][:], rows["title"][:]
        pairs = sorted(tokenize(rows, writer)[0], key=lambda pair: len(pair[0]))
        self._batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
        self.rows = len(rows)
        self.board: Any = None  # a TensorBoard writer

    def __call__(self, figures: dict[str, float]) -> bool:
        """Whether ROUGE or the validation loss is the best so far."""
        self._writer.model.eval()
        loss = sum(share(self._losses, self._batches)) / sum(len(title) for some in self._batches for _, title in some)
        if not math.isfinite(loss):
            raise ValueError(NOT_A_NUMBER)
        headlines = share(partial(self._writer.write, check=False), self._articles)
        scores = dict(zip(KINDS, rouge_scores(headlines, self._titles).mean(0).tolist(), strict=True))
        entry = {name: round(value, 4) for name, value in (figures | {"validation_loss": loss} | scores).items()}
        logger.info("  ".join(f"{name} {round(value, 2)}" for name, value in entry.items() if name != "total_steps"))
        for headline, title in list(zip(headlines, self._titles, strict=True))[:_SAMPLES]:
            logger.info("    %s    (editor: %s)", headline, title)

        progress = self._checkpoint.progress
        lowest = all(entry["validation_loss"] < earlier["validation_loss"] for earlier in progress.history)
        progress.history.append(entry)
        on_first(self._write_log)
        if highest := mean_rouge(entry) >= mean_rouge(progress.best):
            weights = self._writer.model.state_dict()
            progress.best, self._checkpoint.best_weights = entry, {name: weights[name].clone() for name in weights}
            self.save()
        return highest or lowest

    def save(self) -> None:
        """Write the model, which must have the best weights."""
        model, best = self._writer.model, self._checkpoint.progress.best
        scores = {kind: best[kind] for kind in KINDS} | {"articles": self.rows}
        model.config.training_runs = [
            *self._earlier_runs,
            self._record | {"validation": scores, "weights": weights_digest(model)},
        ]
        on_first(lambda: save_model(self._writer, self._folder))

    @torch.no_grad()
    def _losses(self, batches: Sequence[Sequence[Pair]]) -> list[float]:
        objective, device = Likelihood(self._writer).eval(), self._writer.model.device
        return [
            float(objective(**{name: ids.to(device) for name, ids in collate(pairs).items()})["loss"])
            * sum(len(title) for _, title in pairs)
            for pairs in batches
        ]

    def _write_log(self) -> None:
        history = self._checkpoint.progress.history
        with saving_to(self._folder), replacing(self._folder / LOG_FILE) as draft:
            draft.write_text(json.dumps(history, indent=1) + "\n")
        for name in history[-1].keys() - {"stage", "step", "total_steps"} if self.board else ():
            self.board.add_scalar(name, history[-1][name], history[-1]["total_steps"])
