"""Training on a series. Its first `train_share` is all that is seen, and the end of that validates."""

import hashlib
import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from datasets_scripts.rows import listed, plain_name

from ...core.modeling_forecaster import MAX_STEPS, BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
from ...evaluation.forecasts import Values, errors
from ...predictors.series import Forecaster, Windows
from ..recipe import Stage
from .forecast_fallback import network_shares, season_is_better
from .task import Baseline, Batch, Figures, OwnLoss, Request, Task

if TYPE_CHECKING:
    from datasets_scripts.series import Series

logger = logging.getLogger(__name__)

_VALIDATION_SHARE = 0.2
_SAMPLE = 10_000  # windows, for scaling and for validation


def _some(origins: NDArray[np.int64]) -> NDArray[np.int64]:
    """At random, because every nth could always be the same hour of the day."""
    return np.sort(np.random.default_rng(0).permutation(origins)[:_SAMPLE])


def _inputs(series: "Series", target: str, split: int) -> list[str]:
    """The other columns, but for those that are flat before `split` or only number the rows."""
    known = {name: column[:split][~np.isnan(column[:split])] for name, column in series.columns.items()}
    changes = {name: set(np.diff(known[name])) for name in sorted(known.keys() - {target})}
    if idle := [name for name, seen in changes.items() if seen in (set(), {0}, {1}, {-1})]:
        logger.info("not used, because in the training part they never change or only count rows: %s", listed(idle))
    return [name for name in changes if name not in idle]


class ForecastingTask(Task):
    name, unit, seconds_a_validated_row = "forecasting", "windows", 0.0005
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
        config.missing_values = sorted({*(config.missing_values or ()), *request.options.missing_values}) or None
        options = replace(request.options, missing_values=tuple(config.missing_values or ()))
        series = read_series(request.data[0], options, target := plain_name(target))
        timeline = series.timeline
        end = max(2, round(len(timeline.times) * config.train_share))
        split = max(1, round(end * (1 - _VALIDATION_SHARE)))
        if not earlier:
            config.columns, config.step = [target, *_inputs(series, target, split)], timeline.step
        elif request.recipe.model.get("fallback") and not config.fallback:
            earlier.model.add_fallback()
        if config.fallback and not config.season:
            config.season = timeline.season if timeline.season <= min(MAX_STEPS, split) else 1
        config.trained_until = max(float(timeline.times[end - 1]), config.trained_until if earlier else -np.inf)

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
        if config.fallback:
            self._naive = self._choose_naive(_some(windows.origins(0, end)))
        ends = (timeline.spell(timeline.times[row - 1]) for row in (split, end))
        logger.info(
            "training until %s, validating until %s, and %d later rows are left to test on",
            *ends,
            len(timeline.times) - end,
        )
        self.sizes, self.validation_rows = np.zeros_like(self._origins), len(self._held_out)
        self.digests = [hashlib.sha256(part[:end].tobytes()).hexdigest() for part in (windows.table, timeline.slots)]

    def _choose_naive(self, origins: NDArray[np.int64]) -> Values:
        """For each step the better one from those `origins`; returns what it forecasts for validation."""
        naive = partial(self.predictor.naive_from, self._windows)
        seasonal = season_is_better(self._windows.future(origins).numpy(), naive(origins, False), naive(origins, True))
        self._seasonal = torch.from_numpy(seasonal)
        return np.where(seasonal, naive(self._held_out, True), naive(self._held_out, False))

    def _fall_back(self) -> tuple[Values, Values]:
        """Set the model's shares for the weights that it has now. Returns the network's forecasts and the model's."""
        network = self.predictor.network_from(self._windows, self._held_out)
        shares = network_shares(self._truths, network, self._naive)
        self.predictor.model.network_share.copy_(torch.from_numpy(shares))
        self.predictor.model.seasonal.copy_(self._seasonal)
        return network, self._naive + shares * (network - self._naive)

    def collate(self, rows: NDArray[np.int64]) -> Batch:
        return {
            "past_values": self._windows.past(self._origins[rows]),
            "labels": self._windows.future(self._origins[rows]),
        }

    def objective(self, stage: Stage) -> nn.Module:
        return OwnLoss(self.predictor.model)

    def validate(self) -> tuple[float, Figures, list[str]]:
        model = self.predictor.model
        if model.config.fallback:
            network, forecasts = self._fall_back()
        else:
            network = forecasts = self.predictor.forecast_from(self._windows, self._held_out)
        scale, scores = model.output_scale.cpu().numpy(), errors(self._truths, forecasts)
        # The network's own, which shows progress while the model still repeats the last value.
        loss = errors(self._truths / scale, network / scale)[model.config.loss]
        return loss, {kind: scores[kind] for kind in ("rmse", "mae")}, []

    def baseline(self) -> Baseline:
        if self.predictor.model.config.fallback and self._seasonal.any():
            name, naive = "the last value or season", self._naive
        else:
            name, naive = "repeating the last value", self._windows.table[self._held_out, :1]
        return Baseline(name, "rmse", errors(self._truths, naive)["rmse"], lower_is_better=True)

    def merit(self, scores: Figures) -> float:
        return -scores["validation_loss"]
