"""Headlines for a stream of rows, in order and in flat memory, on one process or several."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

from datasets_scripts.rows import Row, plain_name

from .headlines import CHUNK, HeadlineWriter, Suggestion
from .processes import count, rank, share

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CHUNK_CHARS = 8_000_000


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += len(row.article)
        if len(chunk) == CHUNK * count() or size > _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Stream:
    """A row with no usable article keeps its place, with None for its result, and is logged and counted."""

    def __init__(self, writer: HeadlineWriter) -> None:
        self._writer = writer
        self.rows = self.failures = 0

    def map(self, work: Callable[[Sequence[str]], Sequence[T]], rows: Iterable[Row]) -> Iterator[tuple[Row, T | None]]:
        with tqdm(unit=" articles", delay=2, disable=rank() > 0) as bar:
            for chunk in _chunks(rows):
                faults = [row.fault or self._writer.objection(row.article) for row in chunk]
                results = iter(
                    share(work, [row.article for row, fault in zip(chunk, faults, strict=True) if not fault])
                )
                for row, fault in zip(chunk, faults, strict=True):
                    if fault and rank() == 0:
                        logger.error("bilstm-attn: %s: %s", row.place, fault)
                    self.rows, self.failures = self.rows + 1, self.failures + bool(fault)
                    yield row, None if fault else next(results)
                bar.update(len(chunk))


def write_all(writer: HeadlineWriter, articles: Sequence[str]) -> list[str]:
    """For scoring: an article with no headline gets an empty one, unless most are like that."""
    stream = Stream(writer)
    rows = (Row(f"article {number}", {}, article=article) for number, article in enumerate(articles, 1))
    headlines = [headline or "" for _, headline in stream.map(partial(writer.write, check=False), rows)]
    if 2 * stream.failures > stream.rows:
        raise ValueError(f"{stream.failures} of {stream.rows} articles cannot have a headline from this model")
    return headlines


def as_text(result: str | list[Suggestion] | None) -> str:
    if isinstance(result, list):
        return "".join(f"{score:.3f}\t{headline}\n" for headline, score in result)
    return result or ""


def as_fields(row: Row, result: str | list[Suggestion] | None) -> dict[str, Any]:
    """The row's own columns, then ours under names that it does not have."""
    added: dict[str, Any] = {"headline": as_text(result)}
    if isinstance(result, list):
        for number, (headline, score) in enumerate(result, 1):
            suffix = f"_{number}" if number > 1 else ""
            added |= {f"headline{suffix}": headline, f"headline{suffix}_score": round(score, 3)}
    taken = set(map(plain_name, row.fields))
    while taken & added.keys():
        added = {f"generated_{name}": value for name, value in added.items()}
    return row.fields | added
