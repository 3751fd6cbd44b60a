"""Sources to memory-mapped datasets of `title` and `article`, or `label` and `text`. Files are always read afresh."""

import hashlib
import logging
import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4
from weakref import WeakKeyDictionary

import pyarrow
from datasets import Dataset, DatasetDict, concatenate_datasets
from datasets.arrow_writer import ArrowWriter
from pyarrow.compute import binary_length

from modeling_bilstm_attn.core.text_chunks import in_chunks

from .files import InputError
from .formats import find_splits, split_rows
from .pairs import read_pairs, usable
from .rows import DEFAULT_OPTIONS, ReadOptions

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.05
_HELD_OUT_MOST = 500
_DIGEST_CHUNK = 1000  # checkpoints hold digests that were made this way
_digests: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()


class _Source(NamedTuple):
    train: Dataset
    validation: Dataset
    test: set[int]  # the articles' keys


def _dataset(pairs: Iterable[tuple[str, str]], options: ReadOptions) -> Dataset:
    """Mapped from a file that is deleted at once, so that no text stays on disk and none can be stale."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with ArrowWriter(path=(path := f"{folder}/rows.arrow")) as writer:
            for chunk in in_chunks(pairs, characters=lambda pair: len(pair[1])):
                answers, texts = zip(*chunk, strict=True)
                writer.write_batch(
                    {options.word_for("answer"): list(answers), options.word_for("article"): list(texts)}
                )
            writer.finalize()
        # Left to itself, `datasets` would pickle and hash all the text for a fingerprint.
        return Dataset(pyarrow.ipc.open_stream(pyarrow.memory_map(path)).read_all(), fingerprint=uuid4().hex)


def digest(rows: Dataset) -> str:
    """Of its text."""
    if rows not in _digests:
        result = hashlib.sha256()
        for chunk in rows.with_format("arrow").iter(_DIGEST_CHUNK):
            for column in chunk.columns:
                result.update(repr(binary_length(column).to_pylist()).encode())
                result.update(b"".join(column.cast("binary").to_pylist()))
        _digests[rows] = result.hexdigest()
    return _digests[rows]


def load_split(path: str | Path, split: str = "test", options: ReadOptions = DEFAULT_OPTIONS) -> Dataset:
    return _dataset(read_pairs(path, split, options), options)


def _key(article: str) -> int:
    return hash("".join(article.split()))


def _articles(rows: Dataset) -> Iterator[str]:
    _, column = rows.column_names
    return (article for chunk in rows.iter(_DIGEST_CHUNK) for article in chunk[column])


def _where(rows: Dataset, wanted: Iterable[bool]) -> Dataset:
    return rows.select([row for row, keep in enumerate(wanted) if keep], keep_in_memory=True)


def _hold_out(rows: Dataset, seed: int, path: Path) -> tuple[Dataset, Dataset]:
    keys = list(map(hash, _articles(rows)))  # copies of an article stay on one side
    if len(distinct := list(dict.fromkeys(keys))) < 2:
        raise InputError(f"{path}: training needs two or more different texts, to keep one for validation")
    count = min(_HELD_OUT_MOST, max(1, round(len(distinct) * _HELD_OUT_SHARE)))
    held = set(random.Random(seed).sample(distinct, count))
    return _where(rows, (key not in held for key in keys)), _where(rows, (key in held for key in keys))


def _load_source(path: Path, seed: int, options: ReadOptions) -> _Source:
    splits = find_splits(path, options, titled=True)

    def load(split: str) -> Dataset:
        name = f"{path} ({split})" if splits.get(split) else str(path)
        return _dataset(usable(split_rows(path, splits, split, options, True), name, options), options)

    train = load("train")
    train, validation = (train, load("validation")) if "validation" in splits else _hold_out(train, seed, path)
    test = split_rows(path, splits, "test", options, False) if "test" in splits else ()
    return _Source(train, validation, {_key(row.article) for row in test})


def _without(unseen: set[int], rows: Dataset, path: Path) -> Dataset:
    kept = _where(rows, (_key(article) not in unseen for article in _articles(rows)))
    if dropped := len(rows) - len(kept):
        logger.info("%s: dropped %d training rows that also occur in validation or test", path, dropped)
    return kept


def load_corpora(groups: Sequence[Sequence[str | Path]], seed: int, options: ReadOptions) -> list[DatasetDict]:
    """A corpus for each group of sources. None trains on an article that any of them holds out."""
    names = {Path(path).resolve(): Path(path) for paths in groups for path in paths}
    sources = {whole: _load_source(path, seed, options) for whole, path in names.items()}
    unseen = {key for source in sources.values() for key in (*map(_key, _articles(source.validation)), *source.test)}
    training = {whole: _without(unseen, source.train, names[whole]) for whole, source in sources.items()}

    def corpus(paths: Sequence[str | Path]) -> DatasetDict:
        wholes = [Path(path).resolve() for path in paths]
        if not (train := [training[whole] for whole in wholes if len(training[whole])]):
            raise InputError(f"{paths[0]}: every training row also occurs in validation or test")
        validation = [sources[whole].validation for whole in dict.fromkeys(wholes)]
        return DatasetDict(train=concatenate_datasets(train), validation=concatenate_datasets(validation))

    return list(map(corpus, groups))


def load_corpus(paths: Sequence[str | Path], seed: int = 0, options: ReadOptions = DEFAULT_OPTIONS) -> DatasetDict:
    """`train` and `validation`. A source with no validation split gives up 5% of its rows.

    A source given twice counts twice in training, but once in validation.
    """
    return load_corpora([paths], seed, options)[0]
