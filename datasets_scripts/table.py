"""TSV and CSV: columns named `title` and `article`, or just those two, tab-separated, with no header."""

import re
from collections.abc import Iterator
from itertools import islice

from .files import InputError, Row

_ROWS_ABOVE_HEADER = 10
_OTHER_NAMES = {
    "title": ("headline", "标题"),
    "article": ("content", "text", "body", "abstract", "正文", "内容"),
}


def records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    # `csv` cannot take both a spreadsheet's quoted cells and raw TSV, where a title may open with a quotation.
    cell = re.compile(rf'(?:"((?:[^"\t]|"")*+)"|([^{separator}\n]*))({separator}|\n|\Z)')
    cells: list[str] = []
    start = line = 1
    for match in cell.finditer(text):
        quoted, plain, end = match.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        line += match[0].count("\n")
        if end != separator:
            if any(value.strip() for value in cells):
                yield start, cells
            cells, start = [], line


def _column_names(cells: list[str]) -> list[str]:
    names = [value.strip().lower() for value in cells]
    for name, others in _OTHER_NAMES.items():
        if name not in names:
            names = [name if found in others else found for found in names]
    return names


def _layout(text: str) -> tuple[str, int, list[str]]:
    """The separator, the header's line (0 if there is none) and the column names."""
    for separator in "\t,;|":
        for line, cells in islice(records(text, separator), _ROWS_ABOVE_HEADER):
            if "article" in (names := _column_names(cells)):
                return separator, line, names
    return "\t", 0, ["title", "article"]


def read_table(text: str, name: str) -> list[Row]:
    separator, header, columns = _layout(text)
    rows = []
    if columns.count("title") > 1 or columns.count("article") > 1:
        raise InputError(f"{name}:{header}: more than one column could be the title or the article")
    for line, cells in records(text, separator):
        if line <= header or _column_names(cells) == columns:
            continue
        if any(value.strip() for value in cells[len(columns) :]) or (not header and len(cells) < len(columns)):
            expected = "as in the header" if header else "title<TAB>article, or a header that names them"
            raise InputError(f"{name}:{line}: found {len(cells)} column(s), expected {len(columns)}: {expected}")
        record = dict(zip(columns, cells, strict=False))
        rows.append(Row(line, record.get("title", ""), record.get("article", "")))
    if not header and sum(len(row.title) - len(row.article) for row in rows) > 0:
        raise InputError(f"{name}: the first column is the longer; put the title first, or add a header row")
    return rows
