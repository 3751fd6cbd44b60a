"""A series in, its next values out. An origin is the last row of a window."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from datasets_scripts.rows import DEFAULT_OPTIONS, ReadOptions, listed

from ..core.modeling_forecaster import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
from .base import Predictor

if TYPE_CHECKING:
    from datasets_scripts.series import Series

logger = logging.getLogger(__name__)

Rows = NDArray[np.int64]

_BATCH_VALUES = 500_000
_STEP_TOLERANCE = 0.15  # months differ


class Forecast(NamedTuple):
    time: str
    value: float


def _ranges(numbers: list[int]) -> str:
    """As in 1, 4-6."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


class Windows:
    """A series as a model reads it. A step that has no row is blank."""

    def __init__(self, series: "Series", config: BiLstmAttnForecasterConfig) -> None:
        names = config.columns or []
        if missing := [name for name in names if name not in series.columns]:
            raise ValueError(f"{series.name}: the model also needs the numeric columns {listed(missing)}")
        if abs(series.timeline.step / config.step - 1) > _STEP_TOLERANCE:
            steps = f"{series.timeline.step:g} apart, and the model's were {config.step:g}"
            raise ValueError(f"{series.name}: its rows are {steps} (seconds, if the times are dates)")
        self.series, self._config = series, config
        self.table = np.stack([series.columns[name] for name in names], 1)

    def origins(self, first: int = 0, end: int | None = None) -> Rows:
        """The rows with the target, a whole window before them and, if there is an `end`, a horizon before it."""
        slots = self.series.timeline.slots
        usable = ~np.isnan(self.table[:, 0]) & (slots >= self._config.window - 1)
        if end is not None:
            usable &= slots + self._config.horizon <= slots[end - 1]
        return np.flatnonzero(usable[first:]) + first

    def _at(self, origins: Rows, steps: range, table: NDArray[Any]) -> Tensor:
        slots = self.series.timeline.slots
        wanted = slots[origins, None] + steps
        rows = slots.searchsorted(wanted).clip(max=len(slots) - 1)
        return torch.from_numpy(np.where((slots[rows] == wanted)[..., None], table[rows], np.nan))

    def past(self, origins: Rows) -> Tensor:
        """[origins, steps, columns]."""
        return self._at(origins, range(1 - self._config.steps_read, 1), self.table)

    def future(self, origins: Rows) -> Tensor:
        """The target, [origins, horizon]."""
        return self._at(origins, range(1, self._config.horizon + 1), self.table[:, :1])[..., 0]


@dataclass(repr=False)
class Forecaster(Predictor):
    model: BiLstmAttnForPrediction

    task = "forecasting"

    @property
    def target(self) -> str:
        return (self.model.config.columns or [""])[0]

    def read(self, path: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> Windows:
        from datasets_scripts.series import read_series  # pandas takes a while, and headlines need not wait

        codes = (*(self.model.config.missing_values or ()), *options.missing_values)
        return Windows(read_series(path, replace(options, missing_values=codes), self.target), self.model.config)

    @torch.inference_mode()
    def _apply(self, forecast: Callable[[Tensor], Tensor], windows: Windows, origins: Rows) -> NDArray[np.float64]:
        config = self.model.config
        parts = np.array_split(origins, len(origins) * config.steps_read * windows.table.shape[1] // _BATCH_VALUES + 1)
        results = [forecast(windows.past(part).float().to(self.model.device)).cpu() for part in parts if len(part)]
        return torch.cat([torch.zeros(0, config.horizon), *results]).double().numpy()  # MPS has no float64

    def forecast_from(self, windows: Windows, origins: Rows) -> NDArray[np.float64]:
        """[origins, horizon]."""
        return self._apply(lambda past: self.model(past).predictions, windows, origins)

    def network_from(self, windows: Windows, origins: Rows) -> NDArray[np.float64]:
        """The same before the fallback, of a model that has one."""
        return self._apply(lambda past: self.model(past).network_predictions, windows, origins)

    def naive_from(self, windows: Windows, origins: Rows, seasonal: bool) -> NDArray[np.float64]:
        """The same by repeating the last value, or the last season."""
        return self._apply(lambda past: self.model.naive_forecasts(past)[seasonal], windows, origins)

    def _log_naive_steps(self) -> None:
        for seasonal, name in enumerate(("value", "season")):
            steps = ((self.model.network_share == 0) & (self.model.seasonal == seasonal)).nonzero()[:, 0] + 1
            if len(steps):
                message = "steps ahead that repeat the last %s, which the network did not beat in training: %s"
                logger.info(message, name, _ranges(steps.tolist()))

    def predict(self, path: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> list[Forecast]:
        """The steps after the file's last row that has the target."""
        windows = self.read(path, options)
        series = windows.series
        if not len(last := windows.origins()[-1:]):
            raise ValueError(
                f"{series.name}: the model needs {self.model.config.window} steps that end in a {self.target}"
            )
        values = self.forecast_from(windows, last)[0]
        if self.model.config.fallback:
            self._log_naive_steps()
        time = series.timeline.times[last[0]]
        return [Forecast(series.timeline.spell(time, i), float(f"{value:.7g}")) for i, value in enumerate(values, 1)]
