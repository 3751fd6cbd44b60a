"""Headlines kept as places in their articles, because the news text cannot be in this repository.

A line is `FOLDER ROW CHECKSUM PARTS [LABEL]`. A part is `START+LENGTH` in the article as its file has it, or one of
the marks that join stretches; `_` is a space.
"""

import re
import zlib
from functools import cache
from pathlib import Path

from datasets_scripts.formats import read_rows

_PART = re.compile(r"(\d+)\+(\d+),?|(.)")


@cache
def rows_of(data: Path, folder: str, split: str) -> list:
    return list(read_rows(data / folder, split, titled=True))


def _checksum(headline: str) -> str:
    return f"{zlib.crc32(headline.encode()) & 0xFFF:03x}"


def encode(folder: str, row: int, headline: str, article: str, label: str = "") -> str | None:
    """None if the headline has a character that neither the article nor a join gives."""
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
            return None
        start = max(end, start + 1)
    return f"{folder} {row} {_checksum(headline)} {parts.rstrip(',')} {label}".rstrip()


def decode(path: Path, data: Path, split: str) -> list[dict[str, str]]:
    records = []
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        folder, row, checksum, parts, *label = line.split()
        article = rows_of(data, folder, split)[int(row)].article
        headline = "".join(
            mark.replace("_", " ") or article[int(start) : int(start) + int(length)]
            for start, length, mark in _PART.findall(parts)
        )
        if _checksum(headline) != checksum:
            raise SystemExit(f"{path}:{number}: row {row} of {data / folder} is not the article that this line is for")
        records.append({"title": headline, "article": article} | ({"label": label[0]} if label else {}))
    return records
