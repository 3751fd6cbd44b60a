"""Columns of a table to numbers, however they and their blanks are spelt."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .files import InputError

Numbers = NDArray[np.float64]

_BLANKS = ["", ".", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "#div/0!", "#value!", "nan", "nat", "null", "none"]
_DECIMAL_COMMA = r"[-+]?(?:0,\d+|\d{4,},\d+|[\d.]*\d,(?:\d\d?|\d{4,}|\d+e[-+]?\d+)|\d+\.\d{3},\d+|\d+(?:\.\d{3}){2,})"
_DECIMAL_POINT = r"[-+]?(?:0?\.\d+|\d{4,}\.\d+|[\d,]*\d\.(?:\d\d?|\d{4,})|\d+,\d{3}\.\d+|\d+(?:,\d{3}){2,})"
_CURRENCY = r"[$€£¥] ?| ?[$€£¥%]$"
_CODE = re.compile(r"-?9{2,}(?:\.9+)?|-?3276[78]|-(?:6999|7999|7777|8888)")
_FAR = 2  # times as far from zero as any other value on that side


def tidy(cells: pd.DataFrame) -> pd.DataFrame:
    """Text in lower case, and missing where a cell is blank."""
    text = cells.astype("str").apply(lambda column: column.str.normalize("NFKC").str.strip().str.lower())
    return text.mask(text.isin(_BLANKS))


def refuse_first(wrong: "pd.Series | NDArray[np.bool_]", column: pd.Series, places: Sequence[str], why: str) -> None:
    """Raise for the first cell that is `wrong`, if any is."""
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{places[row]}: {column.iloc[row][:40]!r} in the column {column.name!r} {why}")


def as_numbers(column: pd.Series) -> Numbers:
    """NaN for whatever is not a plain number."""
    numbers: Numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64)
    return numbers


def decimal_mark(cells: pd.DataFrame, places: Sequence[str], typed: bool, semicolons: bool) -> str:
    """The whole table tells, since one column may have nothing but the likes of 1,234.

    A `typed` file stores numbers as such, so its 1.234 is never a thousand and more. One with `semicolons` between
    its cells may well come from where it is.
    """
    comma, point = (
        sum(cells[name].str.fullmatch(pattern).sum() for name in cells) for pattern in (_DECIMAL_COMMA, _DECIMAL_POINT)
    )
    if comma or point:
        return "comma" if comma > point else "point"
    for _, column in cells.items():
        why = "may have a decimal or a thousands comma; pass --decimal comma or --decimal point"
        refuse_first(column.str.fullmatch(r"[-+]?\d{1,3},\d{3}"), column, places, why)
        beside_integers = column.str.fullmatch(r"[-+]?[1-9]\d{0,2}").any()  # three fixed decimals would give 987.000
        if not typed and (semicolons or beside_integers):
            why = "may have a decimal or a thousands point; pass --decimal point or --decimal comma"
            refuse_first(column.str.fullmatch(r"[-+]?\d{1,3}\.\d{3}"), column, places, why)
    return "point"


def bare(column: pd.Series) -> pd.Series:
    """Without signs of currency or per cent, and with a plain minus for an accountant's (5) or 5-."""
    column = column.str.replace(_CURRENCY, "", regex=True).str.replace("−", "-")
    return column.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)


def _parsed(column: pd.Series, decimal: str) -> Numbers:
    thousands = "[. '’]" if decimal == "comma" else "[, '’]"
    grouped = column.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+(?:[.,]\d+)?")
    plain = column.mask(grouped, column.str.replace(thousands, "", regex=True))
    return as_numbers(plain.str.replace(",", ".") if decimal == "comma" else plain)


def numeric_columns(
    cells: pd.DataFrame, places: Sequence[str], decimal: str, missing: Sequence[str]
) -> dict[str, Numbers]:
    """Those columns that are mostly numbers, with NaN for a blank or one of the `missing` codes."""
    codes = pd.Series([code.strip().lower() for code in missing], dtype="str")
    found = {}
    for name, column in cells.mask(cells.isin(list(codes))).items():
        numbers = _parsed(column, decimal)
        wrong = column.notna().to_numpy() & ~(np.abs(numbers) < 1e30)
        if 2 * wrong.sum() <= column.notna().sum():
            refuse_first(wrong, column, places, "is not a number; if it means a blank, name it with --missing-value")
            found[str(name)] = np.where(np.isin(numbers, as_numbers(codes.str.replace(",", "."))), np.nan, numbers)
    return found


def usual_codes(numbers: Numbers) -> list[float]:
    """The likes of -99 and 9999 in a column, where they lie far outside its other values."""
    values = np.unique(numbers[~np.isnan(numbers)])
    looks_like_code = np.abs(values) >= 99
    looks_like_code[looks_like_code] = [bool(_CODE.fullmatch(f"{value:.7g}")) for value in values[looks_like_code]]
    codes, others = values[looks_like_code], values[~looks_like_code]
    if not len(others):
        return [float(code) for code in codes if code < 0]  # a sensor that is out throughout, but not prices of 99
    return [float(code) for code in codes if abs(code) > _FAR * (np.sign(code) * others).max()]
