"""A source's usable rows, as pairs of an answer and its text."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .files import InputError
from .formats import WHOLE, find_splits, read_rows, split_rows
from .rows import DEFAULT_OPTIONS, ReadOptions, Row

logger = logging.getLogger(__name__)

Pair = tuple[str, str]


@dataclass
class Tally:
    """What became of a source's rows."""

    name: str
    split: str | None = None  # if it has splits
    kept: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    @property
    def rows(self) -> int:
        return self.kept + self.skipped.total()


def usable(rows: Iterable[Row], name: str, options: ReadOptions, tally: Tally | None = None) -> Iterator[Pair]:
    """At the end, logs how many rows were kept, and why the others were not."""
    tally, first = tally or Tally(name), dict[str, str]()
    for row in rows:
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        answer, article = row.answer.strip(), row.article.strip()
        lacks = "" if answer and article else f"no {options.word_for('article' if answer else 'answer')}"
        if reason := row.skipped or lacks:
            tally.skipped[reason] += 1
            first.setdefault(reason, row.place)
        else:
            tally.kept += 1
            yield answer, article
    reasons = "".join(f"; {n} skipped: {why} (first at {first[why]})" for why, n in tally.skipped.most_common())
    if not tally.kept:
        raise InputError(f"{name}: no usable row{reasons}")
    logger.info("%s: kept %d of %d rows%s", name, tally.kept, tally.rows, reasons)


def read_pairs(path: str | Path, split: str = "test", options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Pair]:
    """Of one split of a source, or of the whole of one that has none."""
    return usable(read_rows(path, split, options, titled=True), str(path), options)


def read_and_tally(path: Path, split: str, options: ReadOptions) -> tuple[list[Pair], Tally]:
    """The same pairs, all at once."""
    splits = find_splits(path, options, True)
    tally = Tally(str(path), None if WHOLE in splits else split)
    return list(usable(split_rows(path, splits, split, options, True), tally.name, options, tally)), tally
