"""Toutiao's classified headlines: `id_!_code_!_label_!_text_!_keywords`."""

import re
from collections.abc import Iterable, Iterator

from .files import numbered_lines
from .rows import Row

_SEPARATOR = "_!_"
_COLUMNS = ("id", "code", "label", "text", "keywords")
_OPENING = re.compile(rf"\s*\d+{_SEPARATOR}\d+{_SEPARATOR}")


def is_toutiao(head: str) -> bool:
    return bool(_OPENING.match(head))


def read_toutiao(blocks: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in numbered_lines(blocks):
        if line.strip():
            cells = line.strip().split(_SEPARATOR, len(_COLUMNS) - 1)
            fields = dict(zip(_COLUMNS, cells, strict=False))
            yield Row(f"{name}:{number}", fields, "" if "text" in fields else f"expected {_SEPARATOR.join(_COLUMNS)}")
