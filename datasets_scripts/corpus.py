"""Sources to datasets of `title` and `article`, or `label` and `text`. Files are read afresh each time."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pyarrow
from datasets import Dataset, DatasetDict

from .files import InputError
from .formats import find_splits, read_rows, split_rows
from .rows import DEFAULT_OPTIONS, ReadOptions, Row

logger = logging.getLogger(__name__)

Pairs = list[tuple[str, str]]

_HELD_OUT_SHARE = 0.05
_HELD_OUT_MOST = 500
_CHUNK = 5000


class _Source(NamedTuple):
    train: Pairs
    validation: Pairs
    test: list[str]  # articles


def _usable(rows: Iterable[Row], name: str, options: ReadOptions) -> Pairs:
    """Logs how many rows were kept, and why the others were not."""
    pairs: Pairs = []
    skipped: Counter[str] = Counter()
    first: dict[str, str] = {}
    for row in rows:
        if row.fault:
            raise InputError(f"{row.place}: {row.fault}")
        title, article = row.title.strip(), row.article.strip()
        lacks = "" if title and article else f"no {options.word_for('article' if title else 'title')}"
        if reason := row.skipped or lacks:
            skipped[reason] += 1
            first.setdefault(reason, row.place)
        else:
            pairs.append((title, article))
    reasons = "".join(f"; {n} skipped: {why} (first at {first[why]})" for why, n in skipped.most_common())
    if not pairs:
        raise InputError(f"{name}: no usable row{reasons}")
    logger.info("%s: kept %d of %d rows%s", name, len(pairs), len(pairs) + skipped.total(), reasons)
    return pairs


def _dataset(pairs: Pairs, options: ReadOptions) -> Dataset:
    columns = [options.word_for("title"), options.word_for("article")]
    chunks = (zip(*pairs[start : start + _CHUNK], strict=True) for start in range(0, len(pairs), _CHUNK))
    # Left to itself, `datasets` would pickle and hash all the text for a fingerprint.
    table = pyarrow.concat_tables(pyarrow.table(list(map(list, chunk)), columns) for chunk in chunks)
    return Dataset(table, fingerprint=uuid4().hex)


def load_pairs(path: str | Path, split: str = "test", options: ReadOptions = DEFAULT_OPTIONS) -> Pairs:
    """The titles and articles of one split of a source, or of the whole of one that has none."""
    return _usable(read_rows(path, split, options, titled=True), str(path), options)


def load_split(path: str | Path, split: str = "test", options: ReadOptions = DEFAULT_OPTIONS) -> Dataset:
    return _dataset(load_pairs(path, split, options), options)


def _key(article: str) -> int:
    return hash("".join(article.split()))


def _hold_out(pairs: Pairs, seed: int, path: Path) -> tuple[Pairs, Pairs]:
    distinct = list(dict.fromkeys(article for _, article in pairs))  # copies of an article stay on one side
    if len(distinct) < 2:
        raise InputError(f"{path}: training needs two or more different texts, to keep one for validation")
    count = min(_HELD_OUT_MOST, max(1, round(len(distinct) * _HELD_OUT_SHARE)))
    held = set(random.Random(seed).sample(distinct, count))
    return [pair for pair in pairs if pair[1] not in held], [pair for pair in pairs if pair[1] in held]


def _load_source(path: Path, seed: int, options: ReadOptions) -> _Source:
    splits = find_splits(path, options, titled=True)

    def load(split: str) -> Pairs:
        name = f"{path} ({split})" if splits.get(split) else str(path)
        return _usable(split_rows(path, splits, split, options, True), name, options)

    train = load("train")
    train, validation = (train, load("validation")) if "validation" in splits else _hold_out(train, seed, path)
    test = [row.article for row in split_rows(path, splits, "test", options, False)] if "test" in splits else []
    return _Source(train, validation, test)


def _training_pairs(paths: Sequence[str | Path], sources: dict[Path, _Source], unseen: set[int]) -> Pairs:
    train: Pairs = []
    for path in paths:
        pairs = sources[Path(path).resolve()].train
        train += (kept := [pair for pair in pairs if _key(pair[1]) not in unseen])
        if len(kept) < len(pairs):
            logger.info(
                "%s: dropped %d training rows that also occur in validation or test", path, len(pairs) - len(kept)
            )
    if not train:
        raise InputError(f"{paths[0]}: every training row also occurs in validation or test")
    return train


def load_corpora(groups: Sequence[Sequence[str | Path]], seed: int, options: ReadOptions) -> list[DatasetDict]:
    """A corpus for each group of sources. None trains on an article that any of them holds out."""
    distinct = [{Path(path).resolve(): Path(path) for path in paths} for paths in groups]
    sources = {whole: _load_source(path, seed, options) for some in distinct for whole, path in some.items()}
    unseen = {_key(article) for source in sources.values() for _, article in source.validation}
    unseen.update(_key(article) for source in sources.values() for article in source.test)
    return [
        DatasetDict(
            train=_dataset(_training_pairs(paths, sources, unseen), options),
            validation=_dataset([pair for whole in some for pair in sources[whole].validation], options),
        )
        for paths, some in zip(groups, distinct, strict=True)
    ]


def load_corpus(paths: Sequence[str | Path], seed: int = 0, options: ReadOptions = DEFAULT_OPTIONS) -> DatasetDict:
    """`train` and `validation`. A source with no validation split gives up 5% of its rows.

    A source given twice counts twice in training, but once in validation.
    """
    return load_corpora([paths], seed, options)[0]
