"""Tables whose columns are lined up with spaces, as instruments and weather services write them."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .files import format_suffix, numbered_lines, read_blocks
from .rows import ReadOptions, Row

_SUFFIXES = (".txt", ".dat", ".prn")
_MOST_LINES_ABOVE = 200


def _lines(path: Path, options: ReadOptions) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in numbered_lines(read_blocks(path, options.encoding)) if line.strip())


def spaced_header(path: Path, options: ReadOptions) -> tuple[int, list[str]] | None:
    """The line and the names of the header, if the file is such a table: they have the target, and figures follow."""
    if options.format not in (None, "table") or format_suffix(path) not in _SUFFIXES or not path.is_file():
        return None
    header = None
    for number, line in islice(_lines(path, options), _MOST_LINES_ABOVE):
        names = line.lstrip("#% ").split()
        if len(names) > 1 and options.names("article")[0] in map(str.lower, names) and not re.search("[\t,;|]", line):
            header = number, names
        elif header and re.match(r"\s*[-+.]?\d", line) and not re.search("[\t;|]", line):
            return header if len(line.split()) > 1 else None
    return None


def read_spaced(path: Path, options: ReadOptions, header_line: int, names: list[str]) -> Iterator[Row]:
    for number, line in _lines(path, options):
        cells = re.split(r"\s+(?!\s|\d\d?:\d\d)", line.strip()) if len(line.split()) > len(names) else line.split()
        if number > header_line and not line.lstrip().startswith(("#", "%")) and cells != names:
            fault = f"found {len(cells)} columns, expected {len(names)}" if len(cells) != len(names) else ""
            yield Row(f"{path}:{number}", dict(zip(names, cells, strict=False)), fault)
