"""Excel workbooks."""

import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from xml.parsers import expat

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from .files import InputError, unreadable
from .headers import FIRST_ROWS, Record, find_header, has_name, is_empty
from .rows import ReadOptions, Row, listed
from .table import rows_under_header

logger = logging.getLogger(__name__)

Merges = dict[int, list[CellRange]]  # by their first line

MAX_UNPACKED_BYTES = 2**30
_PADDED = re.compile(r"0[0 -]*0")  # the number format of an id, a postcode or a telephone number


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if type(value) is int and value >= 0 and _PADDED.fullmatch(pattern := re.sub(r'[\\"]|;.*', "", cell.number_format)):
        digits = list(str(value).zfill(pattern.count("0")))
        tail = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
        return "".join([*digits, *reversed(tail)])
    return "" if value is None else value


def _merges(sheet: Any) -> Merges:
    """They are listed after the cells, and openpyxl gives them only with the whole sheet in memory."""
    merges: Merges = {}

    def note(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("mergeCell"):
            area = CellRange(attributes["ref"])
            merges.setdefault(area.min_row, []).append(area)

    parser = expat.ParserCreate()
    parser.StartElementHandler = note
    with sheet._get_source() as source:
        parser.ParseFile(source)
    return merges


def _records(sheet: Any, merges: Merges) -> Iterator[Record]:
    """A merged cell counts in each of its rows, but only in its first column, or a title would look like a header."""
    sheet.reset_dimensions()  # some writers state a size that is wrong
    above: list[tuple[CellRange, Any]] = []
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        if all(map(is_empty, cells)):
            continue
        above = [(area, value) for area, value in above if line <= area.max_row]
        above += [(area, cells[area.min_col - 1]) for area in merges.get(line, []) if area.min_col <= len(cells)]
        for area, value in above:
            cells += [""] * (area.min_col - len(cells))
            cells[area.min_col - 1] = value
        yield line, cells


def _sheet(book: Any, path: Path, options: ReadOptions) -> Any:
    starts = {sheet: first for sheet in book.worksheets if (first := list(islice(_records(sheet, {}), FIRST_ROWS)))}
    headed = {
        sheet: first[index][1] for sheet, first in starts.items() if (index := find_header(first, options)) is not None
    }
    named = [sheet for sheet, header in headed.items() if has_name(header, options.names("article"))]
    if len(sheets := named or list(headed)) > 1:
        raise InputError(f"{path}: the sheets {listed(sheet.title for sheet in sheets)} each have articles; keep one")
    chosen = [*sheets, *starts, book.active][0]
    if others := [sheet.title for sheet in starts if sheet is not chosen]:
        logger.info("%s: read the sheet %r, and left out %s", path, chosen.title, listed(others))
    return chosen


def read_excel(path: Path, options: ReadOptions) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: over the limit of 1 GiB unpacked; save it as CSV")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            sheet = _sheet(book, path, options)
            yield from rows_under_header(_records(sheet, _merges(sheet)), str(path), options)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises anything
        raise unreadable(path, error) from error
