"""JSON Lines, and JSON: a list of objects, an object that holds one such list, or a single object."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from .files import InputError, joined, numbered_lines
from .rows import Row

_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_ANOTHER_OBJECT = re.compile(r"\s*\{")
_OPEN_LIST = re.compile(r"^\[|\[\s*$")


def is_json(head: str) -> bool:
    return bool(_OPENING.match(head))


def _row(place: str, value: Any) -> Row:
    return Row(place, value) if isinstance(value, dict) else Row(place, {}, "expected a JSON object")


def _invalid(error: Exception) -> str:
    return f"not valid JSON ({getattr(error, 'msg', error)})"


def _read_lines(blocks: Iterable[str], name: str) -> Iterator[Row]:
    for number, line in numbered_lines(blocks):
        if line.strip():
            try:
                yield _row(f"{name}:{number}", json.loads(line))
            except (ValueError, RecursionError) as error:
                yield Row(f"{name}:{number}", {}, _invalid(error))


def read_json(head: str, blocks: Iterable[str], name: str) -> Iterator[Row]:
    first, _, rest = head.strip().partition("\n")
    if not first or (_ANOTHER_OBJECT.match(rest) and not _OPEN_LIST.search(first)) or (rest and first.endswith("}")):
        yield from _read_lines(blocks, name)
        return
    text = joined(blocks, name)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}:{getattr(error, 'lineno', 1)}: {_invalid(error)}") from error
    if isinstance(value, dict) and len(value) == 1 and isinstance(inner := next(iter(value.values())), list):
        value = inner
    if isinstance(value, list):
        yield from (_row(f"{name}: record {number}", record) for number, record in enumerate(value, 1))
    else:
        yield _row(f"{name}:1", value)
