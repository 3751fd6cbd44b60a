"""LCSTS's tagged text. It is not XML: `<doc id=0>` has no quotes, and the text is not escaped."""

import re
from collections.abc import Iterable, Iterator

from .files import MAX_LINE_CHARS, numbered_lines, too_long
from .rows import Row

_DOC = re.compile(r'\s*<doc id="?(\w+)"?>')
_TAGS = {"human_label": "human_label", "summary": "title", "short_text": "article"}
_LOWEST_LABEL = 3


def is_lcsts(head: str) -> bool:
    return bool(_DOC.match(head))


def _row(place: str, text: str) -> Row:
    fields = {"id": doc[1] if (doc := _DOC.match(text)) else ""}
    for tag, column in _TAGS.items():
        value, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
        if closed or column != "human_label":
            fields[column] = value.strip()
    fault = "" if doc and text.rstrip().endswith("</doc>") else "expected <doc id=…> … </doc>"
    label = fields.get("human_label", "")
    poor = label.isdecimal() and int(label[:9]) < _LOWEST_LABEL
    return Row(place, fields, fault, f"human_label below {_LOWEST_LABEL}" if poor else "")


def read_lcsts(blocks: Iterable[str], name: str) -> Iterator[Row]:
    start, text = 1, ""
    for number, line in numbered_lines(blocks):
        if _DOC.match(line):
            if text.strip():
                yield _row(f"{name}:{start}", text)
            start, text = number, ""
        text += line + "\n"
        if len(text) > MAX_LINE_CHARS:
            raise too_long(f"{name}:{start}")
    if text.strip():
        yield _row(f"{name}:{start}", text)
