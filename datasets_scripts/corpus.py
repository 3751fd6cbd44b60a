"""Files and folders of splits to datasets with the columns `title` and `article`.

Files are read afresh each time, so no cache can go stale.
"""

import logging
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from datasets import Dataset, DatasetDict, concatenate_datasets

from .files import InputError, format_suffix
from .formats import DATA_SUFFIXES, read_pairs

logger = logging.getLogger(__name__)

_SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(["validation", "valid", "val", "dev"], "validation")
_HELD_OUT_SHARE = 0.05
_HELD_OUT_MOST = 500


def load_file(path: Path) -> Dataset:
    """The usable rows of one file. Logs how many were kept, and why the others were not."""
    columns: dict[str, list[str]] = {"title": [], "article": []}
    skipped: Counter[str] = Counter()
    first_line: dict[str, int] = {}
    for row in read_pairs(path):
        pair = {"title": row.title.strip(), "article": row.article.strip()}
        if reason := row.skipped or next((f'no "{key}"' for key, value in pair.items() if not value), ""):
            skipped[reason] += 1
            first_line.setdefault(reason, row.line)
            continue
        for key, value in pair.items():
            columns[key].append(value)
    kept = len(columns["title"])
    reasons = "".join(f"; {n} skipped: {why} (first on line {first_line[why]})" for why, n in skipped.most_common())
    if not kept:
        raise InputError(f"{path}: no usable row{reasons}")
    logger.info("%s: kept %d of %d rows%s", path, kept, kept + skipped.total(), reasons)
    return Dataset.from_dict(columns)


def _split_files(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        splits = {_SPLITS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _SPLITS}
        if splits and format_suffix(path) in DATA_SUFFIXES and not path.name.startswith("."):
            if len(splits) > 1:
                raise InputError(f"{path}: the name fits more than one split ({', '.join(sorted(splits))})")
            files.setdefault(splits.pop(), []).append(path)
    return files


def load_split(path: Path, split: str) -> Dataset:
    """One split of a folder, or the whole of a file."""
    if not path.is_dir():
        return load_file(path)
    files = _split_files(path)
    if not (wanted := files.get(_SPLITS.get(split, split))):
        raise InputError(f"{path}: no {split} file, such as {split}.jsonl (splits found: {', '.join(files) or 'none'})")
    return concatenate_datasets([load_file(file) for file in wanted])


def _hold_out(rows: Dataset, seed: int, path: Path) -> tuple[Dataset, Dataset]:
    articles = rows["article"][:]
    distinct = list(dict.fromkeys(articles))  # copies of an article stay on one side
    if len(distinct) < 2:
        raise InputError(f"{path}: training needs two or more different articles, to keep one for validation")
    count = min(_HELD_OUT_MOST, max(1, round(len(distinct) * _HELD_OUT_SHARE)))
    held = set(random.Random(seed).sample(distinct, count))
    return (
        rows.select([i for i, article in enumerate(articles) if article not in held]),
        rows.select([i for i, article in enumerate(articles) if article in held]),
    )


def load_corpus(paths: Sequence[str | Path], seed: int = 0) -> DatasetDict:
    """`train` and `validation` from files and folders. A source with no validation file gives up 5% of its rows."""
    parts = []
    for path in map(Path, paths):
        train = load_split(path, "train")
        if path.is_dir() and "validation" in _split_files(path):
            parts.append((train, load_split(path, "validation")))
        else:
            parts.append(_hold_out(train, seed, path))
    # A source given twice counts twice in training, but once in validation.
    validations = {Path(path).resolve(): validation for path, (_, validation) in zip(paths, parts, strict=True)}
    return DatasetDict(
        train=concatenate_datasets([train for train, _ in parts]),
        validation=concatenate_datasets(list(validations.values())),
    )
