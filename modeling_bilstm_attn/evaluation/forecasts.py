"""Forecasts scored against what happened, and against repeating the last value."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..forecaster import Forecaster, Windows
from .tables import as_table

Values = NDArray[np.float64]

SPLITS = ("test", "all")
_KINDS = {"mse": "MSE", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


class Backtest(NamedTuple):
    times: Values  # of each origin
    last: Values  # the target there
    forecasts: Values  # [origins, horizon]
    truths: Values  # the same, with NaN where the truth is not known


def errors(truths: Values, forecasts: Values) -> dict[str, Any]:
    """Over the truths that are known. R² is None if they never vary."""
    known = ~np.isnan(truths)
    misses, variance = (forecasts - truths)[known], float(truths[known].var())
    mse = float(np.square(misses).mean())
    r2 = 1 - mse / variance if np.ptp(truths[known]) else None
    return {"mse": mse, "rmse": mse**0.5, "mae": float(np.abs(misses).mean()), "r2": r2}


def backtest(forecaster: Forecaster, windows: Windows, split: str = "test") -> Backtest:
    """Forecast from every row that can be scored: for `test`, only of times that training never saw."""
    if split not in SPLITS:
        raise ValueError(f"a series has the splits {' and '.join(SPLITS)}, not {split}")
    series, until = windows.series, forecaster.model.config.trained_until
    first = int(series.times.searchsorted(until)) if split == "test" else 0
    origins = windows.origins(first, len(series.times))
    if np.isnan(truths := windows.future(origins).numpy()).all(0).any():
        after = f" after {series.spell(until)}, where training ended; --split all scores any" if first else ""
        raise ValueError(f"{series.name}: too few rows to score{after}")
    return Backtest(
        series.times[origins], windows.table[origins, 0], forecaster.forecast_from(windows, origins), truths
    )


def build_report(test: Backtest, target: str) -> dict[str, Any]:
    steps = [
        {"step": step, "model": errors(truths, forecasts), "last_value": errors(truths, test.last)}
        for step, (truths, forecasts) in enumerate(zip(test.truths.T, test.forecasts.T, strict=True), 1)
    ]
    return {"target": target, "windows": len(test.times), "steps": steps}


def format_report(report: dict[str, Any]) -> str:
    rows = {
        f"{name}, {step['step']} ahead": [
            "" if step[key][kind] is None else f"{step[key][kind]:.5g}" for kind in _KINDS
        ]
        for step in (report["steps"][0], report["steps"][-1])
        for key, name in (("model", "model"), ("last_value", "last value"))
    }
    return f"{report['windows']} forecasts of {report['target']}\n\n" + as_table({"": [*_KINDS.values()]} | rows)
