"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from .files import InputError, unreadable
from .rows import ReadOptions, Row, listed
from .table import FIRST_ROWS, Record, find_header, is_empty, rows_under_header

MAX_UNPACKED_BYTES = 2**30


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some writers state a size that is wrong
    for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if not all(map(is_empty, cells)):
            yield line, [unescape(cell) if isinstance(cell, str) else "" if cell is None else cell for cell in cells]


def _sheet(book: Any, path: Path, options: ReadOptions) -> Any:
    starts = {sheet: first for sheet in book.worksheets if (first := list(islice(_records(sheet), FIRST_ROWS)))}
    sheets = [sheet for sheet, first in starts.items() if find_header(first, options.names("article")) is not None]
    if len(sheets) > 1:
        raise InputError(f"{path}: the sheets {listed(sheet.title for sheet in sheets)} each have articles; keep one")
    return [*sheets, *starts, book.active][0]


def read_excel(path: Path, options: ReadOptions) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: over the limit of 1 GiB unpacked; save it as CSV")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            yield from rows_under_header(_records(_sheet(book, path, options)), str(path), options)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises anything
        raise unreadable(path, error) from error
