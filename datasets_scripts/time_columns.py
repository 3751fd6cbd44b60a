"""Which of a table's columns tell the time, and the one time that they make together."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from .cells import Numbers, as_numbers, refuse_first
from .dates import (
    CLOCK,
    COMPACT,
    DAY,
    MONTH_NAME,
    MONTH_NUMBERS,
    OR_IN_ORDER,
    Times,
    clock_seconds,
    from_clock,
    from_serials,
    read_dates,
)
from .files import InputError
from .rows import ReadOptions

_PARTS = {
    "year": ("year", "yr", "yyyy", "yy", "年", "年份", "年度"),
    "month": ("month", "mon", "mo", "mnth", "mm", "月", "月份"),
    "day": ("day", "dy", "dd", "日"),
    "hour": ("hour", "hr", "hh", "时", "小时"),
    "minute": ("minute", "min", "mn", "分", "分钟"),
    "second": ("second", "sec", "秒"),
    "day of year": ("doy", "day of year", "day_of_year", "dayofyear", "yday", "jday"),
    "quarter": ("quarter", "qtr", "季度"),
    "week": ("week", "wk", "周", "周次"),
}
# Beside no other part, only these are taken for a time: `min`, `mm` or `hr` may as well be a measurement.
_ALONE = (*_PARTS["year"], "quarter", "季度", "month", "月", "月份", "week", "周", "周次", "doy", "day", "hour")
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|datetime|timestamp|datum|fecha|yyyymm(?:dd)?|yearmonth)(?![a-z])|日期|年月")
_TIME_NAME = re.compile(r"(?<![a-z])time(?![a-z])|时间|时刻")
_DATE = (
    r"\d{1,4}[-/.年]\d\d?[-/.月]\d|\d\d?月\d|(?:1[89]|20)\d\d(?:[-/年m]\d|\W?[qw]\d|年第)|(?:q\d\W?|\d\d?[-/])\d{4}$"
    rf"|(?:[a-z]+,? )?(?:\d+[-/ ]?{MONTH_NAME}|{MONTH_NAME}[-/ ,.]+\d)|\d{{8}}[ t]\d"
)


def _mostly(matches: pd.Series, column: pd.Series) -> bool:
    return bool(2 * matches.sum() > column.notna().sum())


def _holds_dates(column: pd.Series) -> bool:
    compact = _mostly(column.str.fullmatch(COMPACT), column) and column.dropna().str.fullmatch(COMPACT).mean() > 0.9
    grouped = column.str.fullmatch(r"\d{1,3}(?:\.\d{3}){2,}(?:,\d+)?")  # millions, with points between
    return compact or _mostly(column.str.match(_DATE) & ~grouped, column)


def _holds_clock(column: pd.Series) -> bool:
    return _mostly(column.str.fullmatch(CLOCK), column)


def _is_hhmm(numbers: Numbers) -> bool:
    return bool(((numbers >= 0) & (numbers <= 2400) & (numbers % 100 < 60) & (numbers % 1 == 0)).all())


def _part_columns(cells: pd.DataFrame) -> dict[str, str]:
    named = {part: [name for name in names if name in cells] for part, names in _PARTS.items()}
    return {part: names[0] for part, names in named.items() if names}


def _chain(parts: dict[str, str], *wanted: str) -> list[str]:
    """The columns of the `wanted` parts, up to the first that the table lacks."""
    return [parts[part] for part in takewhile(parts.__contains__, wanted)]


def _time_of_day(cells: pd.DataFrame, date: str) -> list[str]:
    """The columns that go with a date, if its rows need any to be told apart or they plainly hold a clock."""
    if cells[date].str.removesuffix(" 00:00:00").str.contains(":").any():  # a spreadsheet's dates are at midnight
        return []
    others = [name for name in cells if name != date]
    clocks = [name for name in others if _holds_clock(cells[name])]
    if not cells[date].duplicated().any():
        return [name for name in clocks if name in ("time", "时间")][:1]
    named = [name for name in others if _TIME_NAME.search(name) and _is_hhmm(as_numbers(cells[name]))]
    # LST_DATE goes with LST_TIME, though UTC_TIME may come first.
    nearest = sorted([*clocks, *named], key=lambda name: name[:3] != date[:3])
    return nearest[:1] or _chain(_part_columns(cells), "hour", "minute", "second")


def find_time_columns(cells: pd.DataFrame, name: str, options: ReadOptions) -> list[str]:
    """From the largest unit to the smallest. Empty if nothing looks like a time."""
    usual, parts = [column for column in options.names("time") if column in cells], _part_columns(cells)
    if options.time_column and not usual:
        if options.names("time") == ("none",):
            return []
        raise InputError(f"{name}: {options.no_column('time', cells)}")
    dates = [column for column in dict.fromkeys([*usual, *cells]) if _holds_dates(cells[column])]
    if options.time_column:
        dates = [column for column in usual if column != parts.get("year")]
    # A column of other dates, such as when each row was revised, does not outrank year and month.
    in_parts = max(
        _chain(parts, "year", "month", "day", "hour", "minute", "second"),
        _chain(parts, "year", "day of year", "hour", "minute", "second"),
        _chain(parts, "year", "week"),
        _chain(parts, "year", "quarter"),
        key=len,
    )
    if dates and (options.time_column or len(in_parts) < 2 or dates[0] in usual or cells[dates[0]].is_unique):
        return [dates[0], *_time_of_day(cells, dates[0])]
    if len(in_parts) > 1:
        whole_days = in_parts[-1] in (parts.get("day"), parts.get("day of year"))
        return in_parts + [column for column in cells if whole_days and _holds_clock(cells[column])][:1]
    by_name = [column for column in cells if _DATE_NAME.search(column)]
    clocks = [column for column in cells if _holds_clock(cells[column])]
    found = [*(column for column in usual if column not in clocks), *by_name, *clocks]
    found += [column for column in _ALONE if column in cells]
    return [found[0], *_time_of_day(cells, found[0])] if found else []


def _whole_numbers(column: pd.Series, places: Sequence[str]) -> pd.Series:
    text = column.replace({name: str(number) for name, number in MONTH_NUMBERS.items()})
    digits = text.str.extract(r"^[第qw]?(\d{1,4})(?:\.0|[年月日号时点分秒周]|季度)?$")[0]
    refuse_first(digits.isna(), column, places, f"is not a part of a date; correct it, {OR_IN_ORDER}")
    return digits.astype(int)


def _seconds_of_day(cells: pd.DataFrame, places: Sequence[str]) -> Numbers:
    first = cells.iloc[:, 0]
    if _holds_clock(first):
        return clock_seconds(first, places)
    numbers = [_whole_numbers(column, places).to_numpy(np.float64) for _, column in cells.items()]
    if numbers[0].max() > 24:
        refuse_first((numbers[0] > 2400) | (numbers[0] % 100 > 59), first, places, "is not a time of day")
        numbers = [numbers[0] // 100, numbers[0] % 100]
    seconds: Numbers = np.dot([3600, 60, 1][: len(numbers)], numbers)
    return seconds


def _from_parts(cells: pd.DataFrame, places: Sequence[str]) -> tuple[Times, int]:
    """The dates of a year and the parts after it, and how many columns those are."""
    parts = _part_columns(cells)
    year, second = (_whole_numbers(cells[name], places) for name in cells.columns[:2])
    year = year.mask(year < 100, year + np.where(year < 69, 2000, 1900)).astype("str")
    if "day of year" in parts:
        refuse_first(~second.between(1, 366), cells.iloc[:, 1], places, "is not a day of the year")
        return Times(read_dates(year + "-01-01", places, None).values + DAY * (second.to_numpy() - 1), "date"), 2
    text = year + ("q" if "quarter" in parts else "-w" if "week" in parts else "-") + second.astype("str")
    if "day" in parts:
        text += "-" + _whole_numbers(cells[parts["day"]], places).astype("str")
    used = 3 if "day" in parts else 2
    return read_dates(text.rename(", ".join(cells.columns[:used])), places, None), used


def _from_numbers(numbers: Numbers, column: pd.Series, places: Sequence[str], label: str = "{}") -> Times:
    """Numbers that may start again, as months and hours do, cannot be sorted: they must be in order."""
    name, apart = str(column.name), np.diff(numbers)
    cyclic = name in _ALONE and name not in _PARTS["year"]
    if cyclic or (_TIME_NAME.search(name) and _is_hhmm(numbers) and numbers.max() > 2000 > 100 > numbers.min()):
        backwards = np.r_[False, apart * np.sign(np.median(apart)) < 0]
        refuse_first(backwards, column, places, f"starts again, and no column tells the date; {OR_IN_ORDER}")
    return Times(numbers, "number", label=label)


def _from_one(column: pd.Series, places: Sequence[str], order: str | None) -> Times:
    name, numbers = str(column.name), as_numbers(column)
    of_months, of_dates = name in _PARTS["month"], _DATE_NAME.search(name)
    if _holds_clock(column):
        return from_clock(clock_seconds(column, places))
    if of_months and column.str.fullmatch(r"\d\d?-(?:0[1-9]|1[0-2])").all():
        years, months = (as_numbers(part) for _, part in column.str.split("-", expand=True).items())
        return Times(12 * years + months - 1, "short month")
    if of_months and column.isin(list(MONTH_NUMBERS)).all():
        return _from_numbers(column.map(MONTH_NUMBERS).to_numpy(np.float64), column, places)
    if np.isfinite(numbers).all():
        if of_dates and ((numbers > 10_000) & (numbers < 100_000)).all():
            return from_serials(numbers)
        spelt_as_dates = column.str.fullmatch(rf"(?:{COMPACT})(?:\.0)?").mean() > 0.9
        spelt_as_months = column.str.fullmatch(r"\d{4}\.(?:0[1-9]|1[0-2]?)").all() and (of_months or of_dates)
        if spelt_as_months:  # a spreadsheet drops the last zero of 2024.10
            return read_dates(column.str.replace(r"\.1$", ".10", regex=True), places, order)
        if not (spelt_as_dates or (of_dates and column.str.fullmatch(r"\d{6}|\d{8}").all())):
            return _from_numbers(numbers, column, places)
    labelled = column.str.extract(r"^([^\d]*)(\d+)([^\d]*)$")
    around = labelled[0] + "{}" + labelled[2]
    if around.notna().all() and around.nunique() == 1 and around.iloc[0] != "{}" and not _holds_dates(column):
        return _from_numbers(as_numbers(labelled[1]), column, places, around.iloc[0].title())
    if _mostly(pd.Series(np.isfinite(numbers)), column) and not column.str.fullmatch(r"\d{6,}(?:\.0)?").any():
        refuse_first(~np.isfinite(numbers), column, places, f"is not a time; correct it, {OR_IN_ORDER}")
    return read_dates(column, places, order)


def read_times(cells: pd.DataFrame, places: Sequence[str], order: str | None) -> Times:
    """`cells` has the columns that `find_time_columns` named. With none, a row's time is its number."""
    if not len(cells.columns):
        return Times(np.arange(1.0, len(cells) + 1), "number")
    for name, column in cells.items():
        if column.isna().any():
            raise InputError(f"{places[column.isna().argmax()]}: no time in the column {name!r}")
    if len(cells.columns) > 1 and cells.columns[0] in _PARTS["year"]:
        times, used = _from_parts(cells, places)
    else:
        times, used = _from_one(cells.iloc[:, 0], places, order), 1
    if used == len(cells.columns):
        return times
    seconds = _seconds_of_day(cells.iloc[:, used:], places)
    if times.kind == "number":  # of days
        return Times(times.values + seconds / DAY, "number", label=times.label)
    return Times(times.values + seconds, "date", times.offsets)
