"""Files of headlines, to be scored."""

from itertools import chain
from pathlib import Path

from .files import InputError, format_suffix, numbered_lines, read_blocks
from .formats import read_rows
from .json_records import is_json
from .rows import ReadOptions

_COLUMNS = ("generated_headline", "headline")  # `generate` writes the first where its input has the second


def read_predictions(path: Path, count: int, encoding: str | None = None) -> list[str]:
    """`count` headlines: one a line, where a blank line is an empty headline; or as `generate --output` writes them."""
    blocks = read_blocks(path, encoding)
    if format_suffix(path) in (".csv", ".xlsx") or is_json(head := next(blocks, "")):
        headlines = []
        for row in read_rows(path, options=ReadOptions(encoding=encoding, article_column=_COLUMNS)):
            if row.fault:
                raise InputError(f"{row.place}: {row.fault}")
            headlines.append(row.article)
    else:
        headlines = [line for _, line in numbered_lines(chain(filter(None, [head]), blocks))]
    if len(headlines) < count or any(map(str.strip, headlines[count:])):
        raise InputError(f"{path}: {len(headlines)} headlines for {count} articles")
    return headlines[:count]
