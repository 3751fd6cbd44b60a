"""JSON Lines: an object a line, with `title` and `article`."""

import json
from collections.abc import Iterator

from .files import InputError, Row


def read_fields(text: str, name: str, *fields: str) -> Iterator[tuple[int, list[str]]]:
    """The given text fields of each line, in any letter case. A missing one is empty."""
    for number, line in enumerate(text.split("\n"), 1):  # not splitlines, which also breaks at U+0085 and U+2028
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{number}: not valid JSON ({getattr(error, 'msg', error)})") from error
        if not isinstance(record, dict):
            raise InputError(f"{name}:{number}: expected one JSON object a line")
        record = {key.strip().lower(): value for key, value in record.items() if value is not None}
        values = [record.get(field, "") for field in fields]
        for field, value in zip(fields, values, strict=True):
            if not isinstance(value, str):
                raise InputError(f'{name}:{number}: "{field}" must be a string')
            try:
                value.encode()
            except UnicodeEncodeError as error:
                raise InputError(f'{name}:{number}: "{field}" holds half of a surrogate pair') from error
        yield number, values


def read_jsonl(text: str, name: str) -> Iterator[Row]:
    return (Row(number, *values) for number, values in read_fields(text, name, "title", "article"))
