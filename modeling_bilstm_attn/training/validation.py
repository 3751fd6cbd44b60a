"""Scores the model as it trains, and keeps the best one."""

import json
import logging
import math
import tempfile
from pathlib import Path

import torch
from datasets import Dataset
from torch import Tensor

from ..evaluation.rouge import KINDS, rouge_scores
from ..headlines import HeadlineWriter
from .batches import collate, tokenize
from .objectives import Likelihood

logger = logging.getLogger(__name__)

LOG_FILE = "training_log.json"
_MOST_ROWS = 1000
_SAMPLES = 2
_BATCH = 32


class Validator:
    """Writes the model to `folder` (None on all processes but the first) whenever its mean ROUGE is the best yet."""

    def __init__(self, writer: HeadlineWriter, rows: Dataset, folder: Path | None) -> None:
        rows = rows.shuffle(0, keep_in_memory=True).take(min(len(rows), _MOST_ROWS))
        self._writer, self._folder = writer, folder
        self._articles, self._titles = rows["article"][:], rows["title"][:]
        self._pairs = sorted(tokenize(rows, writer), key=lambda pair: len(pair[0]))
        self._best_weights: dict[str, Tensor] = {}
        self.best = -math.inf
        self.history: list[dict[str, float]] = []

    def __call__(self, figures: dict[str, float]) -> bool:
        """Whether ROUGE or the validation loss is the best so far."""
        if not math.isfinite(figures.get("loss", 0)):
            raise ValueError("the loss is no longer a number; lower the recipe's learning_rate")
        loss = self._loss()
        headlines = self._writer.write(self._articles)
        scores = rouge_scores(headlines, self._titles).mean(0)
        lowest = loss < min((entry["validation_loss"] for entry in self.history), default=math.inf)
        entry = figures | {"validation_loss": loss} | dict(zip(KINDS, scores.tolist(), strict=True))
        self.history.append({name: round(value, 4) for name, value in entry.items()})
        logger.info("  ".join(f"{name} {round(value, 2)}" for name, value in entry.items()))
        for headline, title in list(zip(headlines, self._titles, strict=True))[:_SAMPLES]:
            logger.info("    %s    (editor: %s)", headline, title)

        if highest := bool(scores.mean() >= self.best):
            self.best = scores.mean()
            self._best_weights = {name: value.clone() for name, value in self._writer.model.state_dict().items()}
        if self._folder:
            self._save(self._folder, with_model=highest)
        return highest or lowest

    def restore_best(self) -> None:
        self._writer.model.load_state_dict(self._best_weights)

    @torch.no_grad()
    def _loss(self) -> float:
        objective, device = Likelihood(self._writer).eval(), self._writer.model.device
        total = 0.0
        for start in range(0, len(self._pairs), _BATCH):
            pairs = self._pairs[start : start + _BATCH]
            loss = objective(**{name: ids.to(device) for name, ids in collate(pairs).items()})["loss"]
            total += float(loss) * sum(len(title) for _, title in pairs)
        return total / sum(len(title) for _, title in self._pairs)

    def _save(self, folder: Path, with_model: bool) -> None:
        # Written aside and then renamed, so that an interruption never leaves half a file.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as aside:
            Path(aside, LOG_FILE).write_text(json.dumps(self.history, indent=1) + "\n")
            if with_model:
                self._writer.model.save_pretrained(aside)
                self._writer.tokenizer.save_pretrained(aside)
            for file in Path(aside).iterdir():
                file.replace(folder / file.name)
