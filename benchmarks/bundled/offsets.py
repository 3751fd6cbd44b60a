"""Headlines kept as places in their articles, because the news text cannot be in this repository.

A line is `FOLDER ROW CHECKSUM` and then one or more headlines, each `PARTS` or `LABEL=PARTS`. A part is `START+LENGTH`
in the article as its file has it, or one of the marks that join stretches; `_` is a space.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from datasets_scripts.formats import read_rows

_PART = re.compile(r"(\d+)\+(\d+),?|(.)")


@cache
def rows_of(data: Path, folder: str, split: str) -> list:
    return list(read_rows(data / folder, split, titled=True))


def _checksum(headlines: Iterable[str]) -> str:
    return f"{zlib.crc32(''.join(headlines).encode()) & 0xFFF:03x}"


def _parts(headline: str, article: str) -> str:
    parts, start = "", 0
    while start < len(headline):
        end = start
        while end < len(headline) and headline[start : end + 1] in article:
            end += 1
        if end - start <= 1 and headline[start] in "：， ":
            parts += headline[start].replace(" ", "_")
        elif end > start:
            parts += f"{article.index(headline[start:end])}+{end - start},"
        else:
            return ""
        start = max(end, start + 1)
    return parts.rstrip(",")


def encode(folder: str, row: int, article: str, labels: dict[str, str]) -> str:
    """`labels` are by headline, and may be empty. One with a character that the article lacks is left out."""
    kept = {headline: parts for headline in labels if (parts := _parts(headline, article))}
    items = (f"{labels[headline]}={parts}".lstrip("=") for headline, parts in kept.items())
    return " ".join([folder, str(row), _checksum(kept), *items]) if kept else ""


def decode(path: Path, data: Path, split: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each article, with its headlines' labels."""
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        folder, row, checksum, *items = line.split()
        article, labels = rows_of(data, folder, split)[int(row)].article, {}
        for label, _, parts in (item.rpartition("=") for item in items):
            pieces = (
                mark.replace("_", " ") or article[int(start) : int(start) + int(length)]
                for start, length, mark in _PART.findall(parts)
            )
            labels["".join(pieces)] = label
        if _checksum(labels) != checksum:
            raise SystemExit(f"{path}:{number}: row {row} of {data / folder} is not the article that this line is for")
        yield article, labels
