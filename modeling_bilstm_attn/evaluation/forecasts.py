"""Forecasts scored against what happened, and against repeating the last value or the last season."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..predictors.series import Forecaster, Windows
from .tables import as_table

Values = NDArray[np.float64]

SPLITS = ("test", "all")
_KINDS = {"mse": "MSE", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


class Backtest(NamedTuple):
    times: Values  # of each origin
    forecasts: Values  # [origins, horizon]
    truths: Values  # the same, with NaN where the truth is not known
    naive: dict[str, Values]  # the same, for last_value and, if the model knows a season, last_season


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
    config, timeline = forecaster.model.config, windows.series.timeline
    until = config.trained_until
    first = int(timeline.times.searchsorted(until)) if split == "test" else 0
    origins = windows.origins(first, len(timeline.times))
    if np.isnan(truths := windows.future(origins).numpy()).all(0).any():
        after = f" after {timeline.spell(until)}, where training ended; --split all scores any" if first else ""
        raise ValueError(f"{windows.series.name}: too few rows to score{after}")
    naive = {"last_value": forecaster.naive_from(windows, origins, seasonal=False)}
    if (config.season or 1) > 1:
        naive["last_season"] = forecaster.naive_from(windows, origins, seasonal=True)
    return Backtest(timeline.times[origins], forecaster.forecast_from(windows, origins), truths, naive)


def build_report(test: Backtest, target: str) -> dict[str, Any]:
    rivals = {"model": test.forecasts} | test.naive
    steps = [
        {"step": index + 1} | {name: errors(truths, forecasts[:, index]) for name, forecasts in rivals.items()}
        for index, truths in enumerate(test.truths.T)
    ]
    overall = {name: errors(test.truths, forecasts) for name, forecasts in rivals.items()}
    return {"target": target, "windows": len(test.times), "steps": steps, "all_steps": overall}


def format_report(report: dict[str, Any]) -> str:
    shown = {f"{step['step']} ahead": step for step in (report["steps"][0], report["steps"][-1])}
    if len(report["steps"]) > 1:
        shown["all steps"] = report["all_steps"]
    rows = {
        f"{name.replace('_', ' ')}, {when}": [
            "" if scores[name][kind] is None else f"{scores[name][kind]:.5g}" for kind in _KINDS
        ]
        for when, scores in shown.items()
        for name in report["all_steps"]
    }
    return f"{report['windows']} forecasts of {report['target']}\n\n" + as_table({"": [*_KINDS.values()]} | rows)
