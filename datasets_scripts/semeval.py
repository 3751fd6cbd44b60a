"""SemEval-2010 Task 8: `id<TAB>"sentence"`, then its relation and a comment, which the bare test file lacks."""

import re
from collections.abc import Iterable, Iterator

from .files import numbered_lines
from .rows import Row

_SENTENCE = re.compile(r'\s*(\d+)\t"(.*)"\s*$', re.MULTILINE)
_RELATION = re.compile(r"[\w-]+(?:\(e[12], ?e[12]\))?", re.IGNORECASE)


def is_semeval(head: str) -> bool:
    sentence = _SENTENCE.match(head[:10_000])
    return bool(sentence and "<e1>" in sentence[2].lower())


def read_semeval(blocks: Iterable[str], name: str) -> Iterator[Row]:
    row = None
    for number, line in numbered_lines(blocks):
        line = line.strip()
        if sentence := _SENTENCE.match(line):
            yield from filter(None, [row])
            row = Row(f"{name}:{number}", {"id": sentence[1], "text": sentence[2]})
        elif row and "label" not in row.fields and _RELATION.fullmatch(line):
            row.fields["label"] = line.replace(" ", "")
        elif line and not line.lower().startswith("comment"):
            yield from filter(None, [row])
            row = Row(f"{name}:{number}", {"text": ""}, 'expected id<TAB>"sentence", a relation or a comment')
    yield from filter(None, [row])
