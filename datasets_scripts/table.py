"""CSV and TSV, and the rows under a header, which they share with spreadsheets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from .files import MAX_LINE_CHARS, InputError, too_long
from .headers import FIRST_ROWS, Record, find_header, implied_header, is_empty
from .rows import ReadOptions, Row, plain_name

MAX_COLUMNS = 16_384
_EVIDENCE = 1000  # rows that tell whether the first is data
_SEPARATORS = "\t,;|"


def records(blocks: Iterable[str], separator: str, name: str) -> Iterator[Record]:
    """The rows that are not blank."""
    # `csv` cannot take both a spreadsheet's quoted cells and raw TSV, where a title may open with a quotation.
    inside = '[^"\t]*+' if separator == "\t" else '[^"]*+'
    quoted = f'"({inside}(?:""{inside})*+)'
    cell = re.compile(rf'(?:{quoted}"|([^{separator}\n]*))({separator}|\n|\Z)')
    unclosed = re.compile(rf"{quoted}\Z")
    line, text = 1, ""
    for block in chain(blocks, [None]):
        text, cells, start = text + (block or ""), [], 0
        for match in cell.finditer(text):
            inner, plain, end = match.groups()
            if block is not None and (not end or (inner is None and unclosed.match(text, match.start()))):
                break  # the row goes on in the next block
            cells.append(plain if inner is None else inner.replace('""', '"'))
            if len(cells) > MAX_COLUMNS:
                raise InputError(f"{name}:{line}: over the limit of {MAX_COLUMNS:,} columns")
            if end != separator:
                if not all(map(is_empty, cells)):
                    yield line, cells
                line, cells, start = line + text.count("\n", start, match.end()), [], match.end()
        if len(text := text[start:]) > MAX_LINE_CHARS:
            raise too_long(f"{name}:{line}")


def _first_rows(head: str, separator: str, name: str) -> list[Record]:
    return list(islice(records([head[:100_000]], separator, name), FIRST_ROWS))


def is_table(head: str, options: ReadOptions) -> bool:
    """For a file whose name does not say: a header of several columns, or `title<TAB>article` on every line."""
    for separator in _SEPARATORS:
        first = list(enumerate(line.split(separator, 100) for line in head[:10_000].replace('"', "").split("\n")))
        if (header := find_header(first, options)) is not None and first[header][1][1:]:
            return True
    lines = [line.strip() for line in head.split("\n", FIRST_ROWS)[:FIRST_ROWS] if line.strip()]
    return len(lines) > 1 and all("\t" in line for line in lines)


def _column_names(header: Sequence[Any], width: int) -> list[str]:
    names: dict[str, None] = {}
    for index, cell in enumerate([*header, *[None] * (width - len(header))]):
        name = f"column {index + 1}" if is_empty(cell) else str(cell)
        while name in names:
            name += " "  # still the same name to `plain_name`, so two article columns are seen to be ambiguous
        names[name] = None
    return list(names)


def rows_under_header(all_records: Iterator[Record], name: str, options: ReadOptions) -> Iterator[Row]:
    if not (first := list(islice(all_records, _EVIDENCE))):
        return
    header: Sequence[Any]
    if (index := find_header(first, options)) is None:
        header = implied_header(first, name, options)
    else:
        header, first = first[index][1], first[index + 1 :]
    while is_empty(header[-1]) and all(is_empty(cell) for _, cells in first for cell in cells[len(header) - 1 :]):
        header = header[:-1]
    columns, repeated = _column_names(header, 0), [plain_name(cell) for cell in header]
    for line, cells in chain(first, all_records):
        if plain_name(cells[0]) == repeated[0] and [plain_name(cell) for cell in cells[: len(header)]] == repeated:
            continue  # files that were joined together
        if all(map(is_empty, cells[len(columns) :])):
            yield Row(f"{name}:{line}", dict(zip(columns, chain(cells, [""] * len(columns)), strict=False)))
        else:
            fields = dict(zip(_column_names(header, len(cells)), cells, strict=True))
            yield Row(f"{name}:{line}", fields, f"found {len(cells)} columns, expected {len(columns)}")


def read_table(head: str, blocks: Iterable[str], name: str, options: ReadOptions) -> Iterator[Row]:
    def fit(separator: str) -> tuple[int, bool, int]:
        first = _first_rows(head, separator, name) or [(0, [])]
        header = find_header(first, options)
        widths = [len(cells) for _, cells in first]
        return 0 if header is None else widths[header], separator == "\t" and widths[0] > 1, min(widths[-2:])

    separator = max(_SEPARATORS, key=fit)
    first = _first_rows(head, separator, name)
    if (header := find_header(first, options)) is not None and len(first[header][1]) == 1:
        separator = "\0"  # one column, whose commas belong to the text
    return rows_under_header(records(blocks, separator, name), name, options)
