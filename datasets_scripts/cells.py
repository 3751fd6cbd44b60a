"""Columns of a table to numbers and times, however they are spelt."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .files import InputError

Numbers = NDArray[np.float64]

DAY = 86_400
_SERIAL_1970 = 25_569  # as a spreadsheet counts days
_BLANKS = ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "#div/0!", "#value!", "nan", "nat", "null", "none"]
_DECIMAL_COMMA = r"[-+]?(?:0,\d+|\d{4,},\d+|[\d.]*\d,(?:\d\d?|\d{4,}|\d+e[-+]?\d+)|\d+\.\d{3},\d+)"
_DECIMAL_POINT = r"[-+]?(?:0?\.\d+|\d{4,}\.\d+|[\d,]*\d\.(?:\d\d?|\d{4,})|\d+,\d{3}\.\d+|\d+(?:,\d{3}){2,})"
_EITHER = r"[-+]?\d{1,3},\d{3}"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
_CHINESE = str.maketrans("年月时点分日号秒", "--:::   ")


def tidy(cells: pd.DataFrame) -> pd.DataFrame:
    """Text in lower case, and missing where a cell is blank."""
    text = cells.astype("str").apply(lambda column: column.str.normalize("NFKC").str.strip().str.lower())
    return text.mask(text.isin(_BLANKS))


def _refuse(place: str, column: object, cell: str, why: str) -> InputError:
    return InputError(f"{place}: {cell[:40]!r} in the column {column!r} {why}")


def numeric_columns(cells: pd.DataFrame, places: Sequence[str]) -> dict[str, Numbers]:
    """Those columns of `tidy`'s result that are mostly numbers, with NaN for a blank."""
    # The whole table tells what a comma means, since one column may have nothing but the likes of 1,234.
    comma, point = (
        sum(cells[name].str.fullmatch(pattern).sum() for name in cells) for pattern in (_DECIMAL_COMMA, _DECIMAL_POINT)
    )
    found = {}
    for name, column in cells.items():
        if not (comma or point) and (unclear := column.str.fullmatch(_EITHER)).any():
            row = unclear.argmax()
            raise _refuse(places[row], name, column[row], "may have a decimal or a thousands comma; use a point")
        thousands = "[. ']" if comma > point else "[, ']"
        grouped = column.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[.,]\d+)?")
        plain = column.mask(grouped, column.str.replace(thousands, "", regex=True)).str.replace("−", "-")
        plain = plain.str.replace(",", ".") if comma > point else plain
        numbers = pd.to_numeric(plain, errors="coerce").to_numpy(np.float64)
        wrong = column.notna().to_numpy() & ~(np.abs(numbers) < 1e30)
        if 2 * wrong.sum() > column.notna().sum():
            continue
        if wrong.any():
            raise _refuse(places[wrong.argmax()], name, column[wrong.argmax()], "is not a number")
        found[str(name)] = numbers
    return found


def _year_first(column: pd.Series, places: Sequence[str]) -> pd.Series:
    first, second = (pd.to_numeric(part) for _, part in column.str.extract(_YEAR_LAST).iloc[:, :2].items())
    day_first = (first > 12).any()
    if not (day_first or (second > 12).any()) and (unclear := first.notna() & (first != second)).any():
        row = unclear.argmax()
        raise _refuse(places[row], column.name, column[row], "may have the day or the month first; write 2024-12-31")

    def reorder(date: re.Match[str]) -> str:
        day, month = date.group(1, 2) if day_first else date.group(2, 1)
        year = int(date[3]) + (0 if len(date[3]) == 4 else 2000 if date[3] < "69" else 1900)
        return f"{year}-{month:0>2}-{day:0>2}"

    return column.str.replace(_YEAR_LAST, reorder, regex=True) if first.notna().any() else column


def times(column: pd.Series, places: Sequence[str]) -> tuple[Numbers, bool]:
    """Seconds since 1970 and True; or, for plain numbers that are no dates, those and False."""
    if column.isna().any():
        raise InputError(f"{places[column.isna().argmax()]}: no time in the column {column.name!r}")
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64)
    if re.search("date|日期", str(column.name)) and ((numbers > 10_000) & (numbers < 100_000)).all():
        return np.rint((numbers - _SERIAL_1970) * DAY), True
    if np.isfinite(numbers).all() and not column.str.fullmatch(r"(?:19|20)\d{6}(?:\d{4}|\d{6})?").all():
        return numbers, False
    text = _year_first(column, places).str.translate(_CHINESE).str.replace(r":$", ":00", regex=True)
    text = text.str.rstrip("- ").str.upper()
    dates = pd.to_datetime(text, format="mixed", yearfirst=True, utc=True, errors="coerce")
    if (wrong := dates.isna() | (dates.dt.year < 1000)).any():
        raise _refuse(places[wrong.argmax()], column.name, column[wrong.argmax()], "is not a date")
    return dates.dt.as_unit("ms").astype(np.int64).to_numpy() / 1000, True
