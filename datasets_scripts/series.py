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

from .cells import Numbers, bare, decimal_mark, numeric_columns, tidy, usual_codes
from .files import InputError, format_suffix, name_of, read_blocks
from .formats import read_file
from .rows import ReadOptions, listed, plain_name
from .spaced import read_spaced, spaced_header
from .time_columns import find_time_columns, read_times
from .timeline import Timeline

logger = logging.getLogger(__name__)

MAX_CELLS = 20_000_000
_UNNAMED = re.compile(r"(?:column|unnamed:) \d+")  # the row numbers that pandas and R save
_FIGURE = re.compile(r"\s*[-+−.$€£¥]{0,2}\s?\d")
_SUMMARY = r"(?:.* )?(?:(?:sub)?totals?|sum|summe|gesamt|average|avg|mean)(?: .*)?:?|.*(?:[合总小共]计|总和|平均值?):?"
_FEWEST_SUMMED = 10  # so many values add up to the next one by design only


@dataclass
class Series:
    name: str
    columns: dict[str, Numbers]  # by plain name; NaN for a blank
    timeline: Timeline


def _read_cells(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    places: list[str] = []
    records: list[dict[str, Any]] = []
    header = spaced_header(path, options)
    for row in read_spaced(path, options, *header) if header else read_file(path, options, titled=True):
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
    return cells, places


def _has_semicolons(path: Path, options: ReadOptions) -> bool:
    if format_suffix(path) not in (".csv", ".txt") or not path.is_file():  # a pipe cannot be read twice
        return False
    head = next(read_blocks(path, options.encoding), "")
    return 2 * head.count(";") > head.count("\n")


def _without_summaries(cells: pd.DataFrame, places: list[str], notes: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Drop the rows whose first cell says Total, 合计 or the like, unless most do."""
    labels = cells.iloc[:, 0]
    for _, column in cells.iloc[:, 1:3].items():  # the label may stand under the month, beside an empty year
        labels = labels.fillna(column)
    summary = labels.str.fullmatch(_SUMMARY).to_numpy(bool)
    if not 0 < 2 * summary.sum() < len(cells):
        return cells, places
    notes.append(f"{summary.sum()} rows of totals dropped (first {places[summary.argmax()]})")
    return cells[~summary].reset_index(drop=True), [places[row] for row in np.flatnonzero(~summary)]


def _ends_in_its_sum(values: Numbers) -> bool:
    above = np.nan_to_num(values[:-1])
    return bool((above > 0).sum() >= _FEWEST_SUMMED and (above >= 0).all() and np.isclose(above.sum(), values[-1]))


def _blank_codes(columns: dict[str, Numbers], notes: list[str]) -> None:
    for name, values in columns.items():
        if codes := usual_codes(values):
            coded = np.isin(values, codes)
            values[coded] = np.nan
            notes.append(f"{' and '.join(f'{code:.7g}' for code in codes)} taken as blank in {name!r} ({coded.sum()})")


def _in_order(when: Numbers, table: Numbers, places: Sequence[str]) -> NDArray[np.int64]:
    """The rows by time, without those that repeat another."""
    order = when.argsort(kind="stable")
    earlier, later = order[:-1], order[1:]
    repeats = when[earlier] == when[later]
    for a, b in zip(earlier[repeats], later[repeats], strict=True):
        if not np.array_equal(table[a], table[b], equal_nan=True):
            advice = "a file holds one series, and --time-column names its time (none takes the rows in order)"
            raise InputError(f"{places[b]}: the same time as {places[a]}, with other values; {advice}")
    return order[np.r_[True, ~repeats]]


def read_series(path: str | Path, options: ReadOptions, target: str) -> Series:
    """With no time column, the rows are taken to be in order."""
    name, options = name_of(Path(path)), replace(options, task="forecasting", article_column=target)
    target = plain_name(target)
    notes: list[str] = []
    stored, places = _read_cells(Path(path), options)
    typed = any(isinstance(cell, float) and cell == cell for cell in stored.to_numpy().flat)
    cells, places = _without_summaries(tidy(stored), places, notes)

    time_columns = find_time_columns(cells.drop(columns=target, errors="ignore"), name, options)
    times = read_times(cells[time_columns], places, options.date_order)
    notes.append(f"time from {listed(time_columns)}" if time_columns else "no time column, so rows are taken in order")

    cells = cells[[column for column in cells if column not in time_columns and not _UNNAMED.fullmatch(column)]]
    cells = cells.apply(bare)
    decimal = options.decimal or decimal_mark(cells, places, typed, _has_semicolons(Path(path), options))
    columns = numeric_columns(cells, places, decimal, options.missing_values)
    if target not in columns:
        raise InputError(f"{name}: {target!r} is not among the numeric columns ({listed(columns)})")
    if "none" not in map(plain_name, options.missing_values):
        _blank_codes(columns, notes)

    rows = _in_order(times.values, np.stack(list(columns.values()), 1), places)
    repeated = len(places) - len(rows)
    if not time_columns and _ends_in_its_sum(columns[target]):
        notes.append(f"the total in {places[-1]} dropped")
        rows = rows[:-1]
    if len(rows) < 2:
        raise InputError(f"{name}: a series needs two or more different times")
    timeline = Timeline(times.of(rows))
    if not ((steps := np.diff(timeline.slots)) > 0).all():
        a, b = rows[steps.argmin() :][:2]
        raise InputError(f"{places[b]}: under half the usual step after {places[a]}; resample to a regular step")

    findings = {
        "rows sorted by time": (np.diff(rows) < 0).any(),
        f"{repeated} repeated rows dropped": repeated,
        f"{(steps > 1).sum()} gaps (first before {places[rows[(steps > 1).argmax() + 1]]})": (steps > 1).any(),
        f"{(blanks := sum(np.isnan(column).sum() for column in columns.values()))} blank cells": blanks,
        f"not used: {listed(unused := [column for column in cells if column not in columns])}": unused,
    }
    logger.info("%s: %s", name, "; ".join([f"{len(rows)} rows", *notes, *filter(findings.get, findings)]))
    return Series(name, {key: column[rows] for key, column in columns.items()}, timeline)
