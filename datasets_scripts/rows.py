"""The row that every format is read into, and which of its columns a task needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from .files import InputError

FORMATS = ("text", "lines", "json", "table", "cnews", "lcsts", "semeval")
MAX_ARTICLE_CHARS = 2_000_000
# What each task has in place of a title and an article.
_ROLES = {
    "headlines": {"title": "title", "article": "article"},
    "classification": {"title": "label", "article": "text"},
    "forecasting": {"title": "time", "article": "target"},
}
# The first of each wins; among the others, two at once are ambiguous.
_NAMES = {
    "title": ("title", "headline", "summary", "summarization", "标题"),
    "article": ("article", "content", "text", "body", "abstract", "正文", "内容"),
    "label": ("label", "labels", "category", "class", "sentiment", "relation", "topic", "标签", "类别", "分类"),
    "text": ("text", "article", "content", "body", "sentence", "review", "正文", "内容", "文本", "句子", "评论"),
    "time": ("datetime", "timestamp", "date", "time", "date time", "date_time", "ds", "month", "日期", "时间"),
    "target": ("target",),
}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source. None means to go by the file itself."""

    format: str | None = None
    encoding: str | None = None
    title_column: str | None = None
    article_column: str | tuple[str, ...] | None = None
    categories: tuple[str, ...] | None = None  # of cnews and THUCNews, or "all"
    task: str = "headlines"
    missing_values: tuple[str, ...] = ()  # of a series: more codes for a blank; "none" turns the usual ones off
    date_order: str | None = None  # of a series: ymd, dmy or mdy
    decimal: str | None = None  # of a series: point or comma

    def word_for(self, role: str) -> str:
        """What the task calls `title` or `article`."""
        return _ROLES[self.task][role]

    def names(self, role: str) -> tuple[str, ...]:
        chosen = getattr(self, f"{role}_column") or _NAMES[self.word_for(role)]
        return (plain_name(chosen),) if isinstance(chosen, str) else chosen

    def no_column(self, role: str, found: Iterable[object]) -> str:
        word = self.word_for(role)
        return f"no {word} column among {listed(found)}; name it with --{word}-column"


DEFAULT_OPTIONS = ReadOptions()


class Row(NamedTuple):
    place: str  # file:line
    fields: dict[str, Any]  # every column, as it was read
    fault: str = ""  # why it cannot be read
    skipped: str = ""  # why its format leaves it out of a corpus
    title: str = ""  # or label
    article: str = ""


def plain_name(name: object) -> str:
    return str(name).strip().lower()


def listed(names: Iterable[object]) -> str:
    return ", ".join(repr(str(name)[:20]) for name in list(names)[:20]) or "none"


@lru_cache(256)
def _candidates(columns: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    best = [column for column in columns if plain_name(column) == names[0]]
    return best or [column for column in columns if plain_name(column) in names]


def _fill(row: Row, role: str, word: str, names: tuple[str, ...]) -> Row | None:
    """The row with its `role` filled in, or None if it has no such column."""
    columns = _candidates(tuple(row.fields), names)
    if len(columns) > 1:
        raise InputError(f"{row.place}: {listed(columns)} could each be the {word}; choose one with --{word}-column")
    if not columns:
        return None
    value = row.fields[columns[0]]
    if isinstance(value, list | dict | bytes):
        return row._replace(fault=f'"{columns[0]}" must be text')
    text: Any = "" if value is None or value != value else str(value)  # pandas saves an empty cell as NaN
    if len(text) > MAX_ARTICLE_CHARS:
        return row._replace(fault=f"the {word} is over the limit of {MAX_ARTICLE_CHARS:,} characters")
    try:
        text.encode()
    except UnicodeEncodeError:
        return row._replace(fault=f'"{columns[0]}" holds half of a surrogate pair')
    return row._replace(**{role: text})


def fill(rows: Iterable[Row], role: str, options: ReadOptions) -> Iterator[Row]:
    """Set each row's `role` from its column. A source that lacks the column is an error."""
    waiting: list[Row] = []  # the first rows may lack a key that later ones have
    remaining, word, names = iter(rows), options.word_for(role), options.names(role)
    for row in remaining:
        if filled := _fill(row, role, word, names):
            yield from (*waiting, filled)
            yield from (_fill(later, role, word, names) or later for later in remaining)
            return
        waiting.append(row)
        if len(waiting) == 1000:
            break
    if waiting:
        first = waiting[0]
        raise InputError(f"{first.place}: {first.fault or options.no_column(role, first.fields)}")
