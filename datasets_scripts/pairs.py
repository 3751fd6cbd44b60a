"""A source's usable rows, as pairs of an answer and its text."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .files import InputError
from .formats import read_rows
from .rows import DEFAULT_OPTIONS, ReadOptions, Row

logger = logging.getLogger(__name__)

Pair = tuple[str, str]


def usable(rows: Iterable[Row], name: str, options: ReadOptions) -> Iterator[Pair]:
    """At the end, logs how many rows were kept, and why the others were not."""
    kept, skipped, first = 0, Counter[str](), dict[str, str]()
    for row in rows:
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        answer, article = row.answer.strip(), row.article.strip()
        lacks = "" if answer and article else f"no {options.word_for('article' if answer else 'answer')}"
        if reason := row.skipped or lacks:
            skipped[reason] += 1
            first.setdefault(reason, row.place)
        else:
            kept += 1
            yield answer, article
    reasons = "".join(f"; {n} skipped: {why} (first at {first[why]})" for why, n in skipped.most_common())
    if not kept:
        raise InputError(f"{name}: no usable row{reasons}")
    logger.info("%s: kept %d of %d rows%s", name, kept, kept + skipped.total(), reasons)


def read_pairs(path: str | Path, split: str = "test", options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Pair]:
    """Of one split of a source, or of the whole of one that has none."""
    return usable(read_rows(path, split, options, titled=True), str(path), options)
