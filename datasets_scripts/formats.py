"""Which reader a file goes to."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from .cnews import is_cnews, read_cnews
from .files import InputError, Row, decode, format_suffix, read_text
from .jsonl import read_fields, read_jsonl
from .table import read_table

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_TABLE_SUFFIXES = {".tsv", ".csv"}
DATA_SUFFIXES = _JSON_SUFFIXES | _TABLE_SUFFIXES | {".txt"}
STDIN = Path("-")


def _is_jsonl(path: Path, text: str) -> bool:
    return format_suffix(path) in _JSON_SUFFIXES or bool(re.match(r'\s*\{\s*"', text))


def read_pairs(path: Path) -> Iterable[Row]:
    """The rows of a corpus file."""
    text = read_text(path)
    if _is_jsonl(path, text):
        return read_jsonl(text, str(path))
    return read_cnews(text) if is_cnews(text) else read_table(text, str(path))


def read_articles(path: Path) -> list[tuple[str, str]]:
    """Each article of a file, or of standard input for `-`, after its place (`file:line`)."""
    name = "standard input" if path == STDIN else str(path)
    text = decode(sys.stdin.buffer.read(), name) if path == STDIN else read_text(path)
    if _is_jsonl(path, text):
        articles = [(f"{name}:{line}", article) for line, (article,) in read_fields(text, name, "article")]
    elif is_cnews(text):
        raise InputError(f"{name}: this is a cnews corpus, not one article; give it to train or evaluate")
    elif format_suffix(path) in _TABLE_SUFFIXES:
        articles = [(f"{name}:{row.line}", row.article) for row in read_table(text, name)]
    else:
        articles = [(name, text)]
    if not articles:
        raise InputError(f"{name}: no articles")
    return articles


def read_predictions(path: Path, count: int) -> list[str]:
    """`count` headlines: one a line, where a blank line is an empty headline; or JSON Lines with `headline`."""
    text = read_text(path)
    if _is_jsonl(path, text):
        headlines = [headline for _, (headline,) in read_fields(text, str(path), "headline")]
        if not any(headlines):
            raise InputError(f'{path}: no line has a "headline"')
    else:
        headlines = text.removesuffix("\n").split("\n")
    if len(headlines) < count or any(map(str.strip, headlines[count:])):
        raise InputError(f"{path}: {len(headlines)} headlines for {count} articles")
    return headlines[:count]
