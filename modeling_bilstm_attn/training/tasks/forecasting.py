"""Training on a series. Its first `train_share` is all that is seen, and the end of that validates."""

import hashlib
import logging

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from datasets_scripts.rows import listed, plain_name

from ...evaluation.forecasts import errors
from ...forecaster import Forecaster, Windows
from ...modeling_forecaster import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
from ..recipe import Stage
from .task import Baseline, Batch, Figures, Request, Task

logger = logging.getLogger(__name__)

_VALIDATION_SHARE = 0.2
_SAMPLE = 10_000  # windows, for scaling and for validation


def _some(origins: NDArray[np.int64]) -> NDArray[np.int64]:
    """At random, because every nth could always be the same hour of the day."""
    return np.sort(np.random.default_rng(0).permutation(origins)[:_SAMPLE])


class OwnLoss(nn.Module):
    def __init__(self, model: BiLstmAttnForPrediction) -> None:
        super().__init__()
        self.model = model

    def forward(self, past_values: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": self.model(past_values, labels).loss}


class ForecastingTask(Task):
    unit, seconds_a_validated_row = "windows", 0.0005
    predictor: Forecaster

    def __init__(self, request: Request, earlier: Forecaster | None) -> None:
        from datasets_scripts.series import read_series

        if len(request.data) > 1:
            raise ValueError("a forecaster trains on one file; join the parts of a series into one")
        config = earlier.model.config if earlier else BiLstmAttnForecasterConfig(**request.recipe.model)
        if not (target := request.options.article_column or (earlier and earlier.target)):
            raise ValueError("name the column to forecast with --target-column")
        if earlier and plain_name(target) != earlier.target:
            raise ValueError(f"the model to start from forecasts {earlier.target!r}; train a new one instead")
        series = read_series(request.data[0], request.options, target := plain_name(target))
        end = max(2, round(len(series.times) * config.train_share))
        split = max(1, round(end * (1 - _VALIDATION_SHARE)))
        if not earlier:
            others = sorted(series.columns.keys() - {target})
            flat = [
                name for name in others if len(np.unique((part := series.columns[name][:split])[~np.isnan(part)])) < 2
            ]
            if flat:
                logger.info("not used, because they never change in the training part: %s", listed(flat))
            config.columns, config.step = [target, *(name for name in others if name not in flat)], series.step
        config.trained_until = max(float(series.times[end - 1]), config.trained_until if earlier else -np.inf)

        self._windows = windows = Windows(series, config)
        self._origins, self._held_out = windows.origins(0, split), _some(windows.origins(split - 1, end))
        self._truths = windows.future(self._held_out).numpy()
        if not len(self._origins) or np.isnan(self._truths).all():
            sizes = f"a window of {config.window} and a horizon of {config.horizon}"
            raise ValueError(f"{series.name}: too few rows with a {target} to train and validate {sizes}")
        self.predictor = earlier or Forecaster(BiLstmAttnForPrediction(config))
        if not earlier:
            some = _some(self._origins)
            changes = windows.future(some) - torch.from_numpy(windows.table[some, :1])
            self.predictor.model.fit_scaling(torch.from_numpy(windows.table[:split]), changes)
        ends = (series.spell(series.times[row - 1]) for row in (split, end))
        logger.info(
            "training until %s, validating until %s, and %d later rows are left to test on",
            *ends,
            len(series.times) - end,
        )
        self.sizes, self.validation_rows = np.zeros_like(self._origins), len(self._held_out)
        self.digests = [hashlib.sha256(part[:end].tobytes()).hexdigest() for part in (windows.table, series.slots)]

    def collate(self, rows: NDArray[np.int64]) -> Batch:
        return {
            "past_values": self._windows.past(self._origins[rows]),
            "labels": self._windows.future(self._origins[rows]),
        }

    def objective(self, stage: Stage) -> nn.Module:
        return OwnLoss(self.predictor.model)

    def validate(self) -> tuple[float, Figures, list[str]]:
        model, forecasts = self.predictor.model, self.predictor.forecast_from(self._windows, self._held_out)
        scale, scores = model.output_scale.cpu().numpy(), errors(self._truths, forecasts)
        loss = errors(self._truths / scale, forecasts / scale)[model.config.loss]
        return loss, {kind: scores[kind] for kind in ("rmse", "mae")}, []

    def baseline(self) -> Baseline:
        rmse = errors(self._truths, self._windows.table[self._held_out, :1])["rmse"]
        return Baseline("repeating the last value", "rmse", rmse, lower_is_better=True)

    def merit(self, scores: Figures) -> float:
        return -scores["validation_loss"]
