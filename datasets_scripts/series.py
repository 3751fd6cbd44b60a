"""A table of measurements to a series: its rows in order of time, each placed on a regular grid."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import DAY, Numbers, numeric_columns, tidy, times
from .files import InputError, name_of
from .formats import read_file
from .rows import ReadOptions, listed, plain_name

logger = logging.getLogger(__name__)

MAX_CELLS = 20_000_000
_UNNAMED = re.compile(r"(?:column|unnamed:) \d+")  # the row numbers that pandas and R save
_FIGURE = re.compile(r"\s*[-+.]?\d")
_DATE_AND_TIME = (["date", "time"], ["日期", "时间"])
_MONTH = 30.44 * DAY


@dataclass
class Series:
    name: str
    columns: dict[str, Numbers]  # by plain name; NaN for a blank
    times: Numbers  # seconds since 1970 if `dated`, else the time column's numbers or the rows'
    dated: bool
    step: float
    slots: NDArray[np.int64]  # each row's number of steps from the first

    def spell(self, time: float, steps_on: int = 0) -> str:
        if not self.dated:
            return f"{time + steps_on * self.step:.12g}"
        date, months = pd.Timestamp(round(time * 1000), unit="ms"), round(self.step / _MONTH)
        if months and abs(self.step / _MONTH - months) < 0.1:
            date += (pd.offsets.MonthEnd if date.is_month_end else lambda n: pd.DateOffset(months=n))(months * steps_on)
        else:
            date += pd.Timedelta(milliseconds=round(steps_on * self.step * 1000))
        return str(date.date() if self.step >= DAY and date == date.normalize() else date)


def _read_cells(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    places: list[str] = []
    records: list[dict[str, Any]] = []
    for row in read_file(path, options, titled=True):
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        if not records and not any(_FIGURE.match(str(cell)) for cell in row.fields.values()):
            continue  # the units, under the header
        places.append(row.place)
        records.append(row.fields)
        if len(places) * len(row.fields) > MAX_CELLS:
            raise InputError(f"{row.place}: over the limit of {MAX_CELLS:,} cells for a series")
    if len(places) < 2:
        raise InputError(f"{name_of(path)}: a series needs two or more rows")
    cells = pd.DataFrame(records, dtype=object).rename(columns=plain_name)
    if cells.columns.has_duplicates:
        raise InputError(f"{name_of(path)}: two columns are called {cells.columns[cells.columns.duplicated()][0]!r}")
    return tidy(cells), places


def _take_time(cells: pd.DataFrame, name: str, options: ReadOptions) -> pd.Series | None:
    """Remove the time column, or the date and the time of day, from `cells`."""
    found = [column for column in options.names("title") if column in cells]
    if found in _DATE_AND_TIME:
        return (cells.pop(found[0]).str.removesuffix(" 00:00:00") + " " + cells.pop(found[1])).rename(found[0])
    if options.title_column and not found:
        raise InputError(f"{name}: {options.no_column('title', cells)}")
    found = found or [column for column in cells if cells[column].str.match(r"\d+[-/.年]\d+[-/.月]\d").mean() > 0.5]
    return cells.pop(found[0]) if found else None


def _in_order(when: Numbers, table: Numbers, places: Sequence[str]) -> NDArray[np.int64]:
    """The rows by time, without those that repeat another."""
    order = when.argsort(kind="stable")
    earlier, later = order[:-1], order[1:]
    repeats = when[earlier] == when[later]
    for a, b in zip(earlier[repeats], later[repeats], strict=True):
        if not np.array_equal(table[a], table[b], equal_nan=True):
            raise InputError(f"{places[b]}: the same time as {places[a]}, with other values; a file holds one series")
    return order[np.r_[True, ~repeats]]


def read_series(path: str | Path, options: ReadOptions, target: str) -> Series:
    """With no time column, the rows are taken to be in order."""
    name, options = name_of(Path(path)), replace(options, task="forecasting", article_column=target)
    cells, places = _read_cells(Path(path), options)
    time = _take_time(cells, name, options)
    when, dated = (np.arange(1.0, len(cells) + 1), False) if time is None else times(time, places)
    columns = numeric_columns(cells[[column for column in cells if not _UNNAMED.fullmatch(column)]], places)
    if plain_name(target) not in columns:
        raise InputError(f"{name}: {target!r} is not among the numeric columns ({listed(columns)})")

    rows = _in_order(when, np.stack(list(columns.values()), 1), places)
    if len(rows) < 2:
        raise InputError(f"{name}: a series needs two or more different times")
    apart = np.diff(when[rows])
    step = float(np.quantile(apart, 0.5, method="lower"))
    if not (steps := np.rint(apart / step).clip(max=2**31).astype(np.int64)).all():
        a, b = rows[steps.argmin() :][:2]
        raise InputError(f"{places[b]}: under half the usual step after {places[a]}; resample to a regular step")
    notes = {
        "no time column, so the rows are taken in order": time is None,
        "rows sorted by time": (np.diff(rows) < 0).any(),
        f"{len(when) - len(rows)} repeated rows dropped": len(rows) < len(when),
        f"{(steps > 1).sum()} gaps (first before {places[rows[(steps > 1).argmax() + 1]]})": (steps > 1).any(),
        f"{(blanks := sum(np.isnan(column).sum() for column in columns.values()))} blank cells": blanks,
        f"not used: {listed(unused := [column for column in cells if column not in columns])}": unused,
    }
    logger.info("%s: %s", name, "; ".join([f"{len(rows)} rows", *filter(notes.get, notes)]))
    ordered = {key: column[rows] for key, column in columns.items()}
    return Series(name, ordered, when[rows], dated, step, np.r_[0, steps.cumsum()])
