"""A column of text to times, however they are spelt."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import Numbers, as_numbers, refuse_first

DAY = 86_400
MONTH = 30.436875 * DAY
OR_IN_ORDER = "name another column with --time-column, or pass --time-column none to take the rows in order"
CLOCK = r"(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
COMPACT = r"(?:1[89]|20)\d\d(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\d|3[01])(?:\d\d){0,3})?"  # 202403 to 20240301093000
MONTH_NUMBERS = {"sept": 9} | {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}
MONTH_NAME = f"(?:{'|'.join(MONTH_NUMBERS)})"

_SERIAL_1970 = 25_569  # as a spreadsheet counts days
_CHINESE = str.maketrans("年月时点分日号秒", "--:::   ")
_THREE_PARTS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)\b(.*)"
_YEAR_AND_MONTH = r"^(\d{4})[-/.m](\d\d?)$"
_ZONE = r":\d\d(?:\.\d+)? ?(?:[ap]m ?)?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"


@dataclass
class Times:
    values: Numbers  # seconds since 1970 for a date or a month, since the first midnight for a clock, else as written
    kind: Literal["date", "month", "clock", "short month", "number"]
    offsets: Numbers | None = None  # of the file's zone at each row, in seconds east of UTC
    label: str = "{}"  # around a number, as in W{}

    def of(self, rows: NDArray[np.int64]) -> "Times":
        return replace(self, values=self.values[rows], offsets=None if self.offsets is None else self.offsets[rows])


def _full_year(year: str) -> int:
    return int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)


def _seconds(text: pd.Series) -> Numbers:
    """Since 1970, or NaN."""
    dates = pd.to_datetime(text.str.upper(), format="mixed", utc=True, errors="coerce")
    unread = dates.isna() | (dates.dt.year < 1000)
    return np.where(unread, np.nan, dates.dt.as_unit("ms").array.asi8 / 1000)


def _year_first(text: pd.Series) -> pd.Series:
    """Those spellings that can be read in one way only, as 2024-03-01 or 2024-03."""

    def month_and_year(found: re.Match[str]) -> str:
        return f"{_full_year(found[2])}-{MONTH_NUMBERS[found[1]]}"

    def day_month_year(found: re.Match[str]) -> str:
        return f"{_full_year(found[3])}-{MONTH_NUMBERS[found[2]]}-{found[1]}"

    def quarter(found: re.Match[str]) -> str:
        return f"{found[1]}-{3 * int(found[2]) - 2}-01"

    def week(found: re.Match[str]) -> str:
        return str(pd.to_datetime(f"{found[1]} {found[2]} 1", format="%G %V %u", errors="coerce"))

    text = text.str.replace(r"^q([1-4])\W?(\d{4})$", r"\2q\1", regex=True)
    text = text.str.replace(r"^(\d{4})\W?(?:q|年第?(?=\d季))([1-4])(?:季度)?$", quarter, regex=True)
    text = text.str.replace(r"^(\d\d)年", lambda found: f"{_full_year(found[1])}年", regex=True)
    text = text.str.translate(_CHINESE).str.replace(r":$", ":00", regex=True).str.rstrip("- ")
    text = text.str.replace(r"^(\d{4})-?w(\d\d?)$", week, regex=True)
    text = text.str.replace(rf"^({MONTH_NAME})[-/ ,.]+(\d{{4}}|\d\d)$", month_and_year, regex=True)
    text = text.str.replace(rf"^(\d\d?)[-/ ]?({MONTH_NAME})[-/ ]?(\d{{4}}|\d\d)\b", day_month_year, regex=True)
    return text.str.replace(r"^(\d\d?)[-/.](\d{4})$", r"\2-\1", regex=True)


def _instants(text: pd.Series) -> Numbers:
    day_end = r"(?<=[ t])24:00(?::00)?"
    seconds: Numbers = _seconds(text.str.replace(day_end, "00:00", regex=True))
    return seconds + DAY * text.str.contains(day_end).to_numpy(np.float64)


def _reading(text: pd.Series, order: str) -> Numbers:
    """With the likes of 01/02/03 read in that `order`."""

    def reorder(found: re.Match[str]) -> str:
        part = dict(zip(order, found.groups(), strict=False))
        if len(part["y"]) == 1 or len(part["d"]) > 2 or int(part["m"]) > 12:
            return "no date"
        return f"{_full_year(part['y'])}-{part['m']:0>2}-{part['d']:0>2}{found[4]}"

    return _instants(text.str.replace(_THREE_PARTS, reorder, regex=True))


def _in_likely_order(text: pd.Series, column: pd.Series, places: Sequence[str]) -> Numbers:
    readings = [_reading(text, order) for order in ("ymd", "dmy", "mdy")]
    whole = [reading for reading in readings if not np.isnan(reading).any()]
    if not whole:
        return min(readings, key=lambda reading: np.isnan(reading).sum())
    # Days in a row, read with the day as the year, are one date of each year: nobody keeps a yearly series so.
    likely = [reading for reading in whole if np.ptp(reading) < 300 * DAY * (len(np.unique(reading // DAY)) - 1)]
    first, *others = likely or whole
    for other in others:
        why = "may have the year, the day or the month first; pass --date-order ymd, dmy or mdy"
        refuse_first(first != other, column, places, why)
    return first


def _offsets(text: pd.Series, column: pd.Series, places: Sequence[str]) -> Numbers | None:
    zones = text.str.extract(_ZONE)[0]
    if zones.isna().all():
        return None
    refuse_first(zones.isna(), column, places, "has no time zone, and other rows have one")
    parts = zones.str.extract(r"([-+])(\d\d):?(\d\d)?")
    hours, minutes = (np.nan_to_num(as_numbers(parts[index])) for index in (1, 2))
    return np.where(parts[0] == "-", -1, 1) * (3600 * hours + 60 * minutes)


def read_dates(column: pd.Series, places: Sequence[str], order: str | None) -> Times:
    text = column.str.replace(r"^(\d{6,})\.0\b", r"\1", regex=True)
    if text.str.fullmatch(COMPACT).mean() > 0.5 and not (order and text.str.len().eq(6).all()):
        text = text.str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True)
        text = text.str.replace(r"^(\d{8})(\d\d)$", r"\1 \2:00", regex=True)
    text = _year_first(text.str.replace(r"^(\d\d)(\d\d)(\d\d)(?= |$)", r"\1-\2-\3", regex=True))
    monthly = text.str.fullmatch(_YEAR_AND_MONTH).all()
    text = text.str.replace(_YEAR_AND_MONTH, r"\1-\2-01", regex=True)
    if text.str.match(_THREE_PARTS).any():
        seconds = _reading(text, order) if order else _in_likely_order(text, column, places)
    else:
        seconds = _instants(text)
    # pandas would complete a time of day, or a bare number, from today's date.
    partial = ~text.str.contains(r"\d{4}|\d+[-/.]\d+[-/.]\d").to_numpy(bool)
    refuse_first(np.isnan(seconds) | partial, column, places, f"is not a date; correct it, {OR_IN_ORDER}")
    return Times(seconds, "month" if monthly else "date", _offsets(text, column, places))


def from_serials(days: Numbers) -> Times:
    return Times(np.rint((days - _SERIAL_1970) * DAY), "date")


def clock_seconds(column: pd.Series, places: Sequence[str]) -> Numbers:
    parts = column.str.extract(f"^{CLOCK}$")
    refuse_first(parts[0].isna(), column, places, f"is not a time of day; correct it, {OR_IN_ORDER}")
    hours, minutes, seconds = (np.nan_to_num(as_numbers(parts[index])) for index in range(3))
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * (parts[3] == "pm"))
    return 3600 * hours + 60 * minutes + seconds


def from_clock(clock: Numbers) -> Times:
    """Times of day alone. The file's order, oldest or newest first, tells where a day ends."""
    if clock.max() > DAY:  # time elapsed
        return Times(clock, "number")
    direction = 1 if np.median(np.diff(clock) % DAY) <= DAY / 2 else -1
    apart = (direction * np.diff(clock)) % DAY
    return Times(clock[0] + direction * np.r_[0, apart.cumsum()], "clock")
