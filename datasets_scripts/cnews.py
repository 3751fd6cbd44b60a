"""cnews: `label<TAB>title新浪体育讯article`, of which the sports lines are kept."""

import re
from collections.abc import Iterator

from .files import Row
from .table import records

MARKER = "新浪体育讯"
_LONGEST_TITLE = 60
_LABELLED = re.compile('^"?(?:体育|娱乐|家居|房产|教育|时尚|时政|游戏|科技|财经)"? *\t', re.MULTILINE)


def is_cnews(text: str) -> bool:
    return bool(_LABELLED.search(text[:1000]))


def read_cnews(text: str) -> Iterator[Row]:
    for number, (label, *body) in records(text, "\t"):
        title, marker, article = "\t".join(body).partition(MARKER)
        if label.strip() != "体育":
            yield Row(number, skipped="not sports")
        elif not marker:
            yield Row(number, skipped=f"no {MARKER}")
        elif len(title) > _LONGEST_TITLE:
            yield Row(number, skipped=f"{MARKER} too late to end a title")
        else:
            yield Row(number, title, article)
