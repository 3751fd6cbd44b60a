"""The row that every format is read into, and which of its columns a task needs."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from modeling_bilstm_attn.core.text_chunks import MAX_ARTICLE_CHARS

from .files import InputError

logger = logging.getLogger(__name__)

FORMATS = ("text", "lines", "json", "table", "headless", "cnews", "lcsts", "semeval", "toutiao")
ID_NAMES = ("id", "qid", "idx", "index", "序号", "编号")
# What each task calls the text that it reads and the answer that it gives.
_ROLES = {
    "headlines": {"answer": "title", "article": "article"},
    "classification": {"answer": "label", "article": "text"},
    "forecasting": {"article": "target", "time": "time"},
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
_UNNAMED = re.compile(r"(?:column|unnamed:) \d+")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source. None means to go by the file itself."""

    format: str | None = None
    encoding: str | None = None
    answer_column: str | None = None
    article_column: str | tuple[str, ...] | None = None
    categories: tuple[str, ...] | None = None  # of cnews and THUCNews, or "all"
    task: str = "headlines"
    time_column: str | None = None  # of a series
    missing_values: tuple[str, ...] = ()  # of a series: more codes for a blank; "none" turns the usual ones off
    date_order: str | None = None  # of a series: ymd, dmy or mdy
    decimal: str | None = None  # of a series: point or comma

    def word_for(self, role: str) -> str:
        """What the task calls `answer` or `article`."""
        return _ROLES[self.task][role]

    def names(self, role: str) -> tuple[str, ...]:
        chosen = getattr(self, f"{role}_column") or _NAMES[self.word_for(role)]
        return (plain_name(chosen),) if isinstance(chosen, str) else chosen

    def other_names(self) -> tuple[str, ...]:
        """Of the columns that stand beside the article."""
        return (*(name for role in _ROLES[self.task].keys() - {"article"} for name in self.names(role)), *ID_NAMES)

    def spare_columns(self, found: Iterable[object]) -> list[str]:
        """Those whose names give them no role."""
        taken = (*self.names("article"), *self.other_names())
        return [str(column) for column in found if plain_name(column) not in taken]

    def no_column(self, role: str, found: Iterable[object]) -> str:
        word, found = self.word_for(role), list(found)
        if getattr(self, f"{role}_column"):
            advice = f"looked for {listed(self.names(role))}"
        else:
            advice = f"name it with --{word}-column" if self.spare_columns(found) else "add one"
        return f"no {word} column among {listed(found)}; {advice}"


DEFAULT_OPTIONS = ReadOptions()


class Row(NamedTuple):
    place: str  # file:line
    fields: dict[str, Any]  # every column, as it was read
    fault: str = ""  # why it cannot be read
    skipped: str = ""  # why its format leaves it out of a corpus
    answer: str = ""  # a title or a label
    article: str = ""


def plain_name(name: object) -> str:
    return str(name).strip().lower()


def listed(names: Iterable[object], width: int = 20) -> str:
    return ", ".join(repr(str(name)[:width]) for name in list(names)[:20]) or "none"


@lru_cache(256)
def _candidates(columns: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    best = [column for column in columns if plain_name(column) == names[0]]
    return best or [column for column in columns if plain_name(column) in names]


def _fill(row: Row, role: str, word: str, names: tuple[str, ...]) -> Row:
    """The row with its `role` filled in, if it has such a column."""
    columns = _candidates(tuple(row.fields), names)
    if len(columns) > 1:
        raise InputError(f"{row.place}: {listed(columns)} could each be the {word}; choose one with --{word}-column")
    if not columns:
        return row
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


def _only_choice(first: Row, role: str, options: ReadOptions) -> str:
    """Whatever it is called, the one column that is neither a label, a title nor an id holds the text."""
    spare = [name for name in options.spare_columns(first.fields) if not _UNNAMED.fullmatch(plain_name(name))]
    if first.fault or role != "article" or options.article_column or len(spare) != 1:
        raise InputError(f"{first.place}: {first.fault or options.no_column(role, first.fields)}")
    logger.info("%s: the %s is taken from the column %r", first.place, options.word_for(role), spare[0])
    return plain_name(spare[0])


def fill(rows: Iterable[Row], role: str, options: ReadOptions) -> Iterator[Row]:
    """Set each row's `role` from its column. A source that lacks the column is an error."""
    seen: list[Row] = []  # the first rows may lack a key that later ones have
    remaining, word, names = iter(rows), options.word_for(role), options.names(role)
    for row in islice(remaining, 1000):
        seen.append(row)
        if _candidates(tuple(row.fields), names):
            break
    else:
        names = (_only_choice(seen[0], role, options),) if seen else names
    yield from (_fill(row, role, word, names) for row in chain(seen, remaining))
