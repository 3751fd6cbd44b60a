"""The one reader: a source to its splits, and each of those to rows by its format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from .cnews import is_cnews, read_cnews
from .files import DATA_SUFFIXES, PAGE_SUFFIXES, InputError, format_suffix, is_hub_id, name_of, read_blocks
from .json_records import is_json, read_json
from .lcsts import is_lcsts, read_lcsts
from .rows import DEFAULT_OPTIONS, ReadOptions, Row, fill, listed
from .semeval import is_semeval, read_semeval
from .table import is_table, read_table
from .texts import read_folder, read_lines, read_one, text_files

Reader = Callable[[], Iterator[Row]]

WHOLE = ""  # the split of a source that has none
_BY_SUFFIX = {".jsonl": "json", ".ndjson": "json", ".json": "json", ".tsv": "table", ".csv": "table"}
_SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(["validation", "valid", "val", "dev"], "validation")


def detect_format(path: Path, head: str, options: ReadOptions) -> str:
    by_suffix = _BY_SUFFIX.get(format_suffix(path))
    if by_suffix == "json" or is_json(head):
        return "json"
    if is_lcsts(head):
        return "lcsts"
    if is_semeval(head):
        return "semeval"
    if is_cnews(head):
        return "cnews"
    return by_suffix or ("table" if is_table(head, options) else "text")


def read_file(path: Path, options: ReadOptions, titled: bool) -> Iterator[Row]:
    # These two import libraries that other files need not wait for.
    if path.suffix.lower() == ".xlsx":
        from .excel import read_excel

        return read_excel(path, options)
    if path.suffix.lower() == ".parquet":
        from .arrow import read_parquet

        return read_parquet(path)
    name, rest = name_of(path), read_blocks(path, options.encoding)
    head = next(rest, "")
    blocks = chain([head], rest)
    known = options.format or ("text" if format_suffix(path) in PAGE_SUFFIXES else None)
    match known or detect_format(path, head, options):
        case "json":
            return read_json(head, blocks, name)
        case "lcsts":
            return read_lcsts(blocks, name)
        case "cnews":
            return read_cnews(head, blocks, name, options)
        case "semeval":
            return read_semeval(blocks, name)
        case "lines":
            return read_lines(blocks, name)
        case "text" if known or not titled:
            return read_one(head, blocks, name, certain=bool(known))
    return read_table(head, blocks, name, options)


def _is_dataset(path: Path) -> bool:
    if path.is_dir():
        return (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    return is_hub_id(path)


def _folder_splits(folder: Path, options: ReadOptions, titled: bool) -> dict[str, list[Reader]]:
    splits: dict[str, list[Reader]] = {}
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    for path in entries:
        names = {_SPLITS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _SPLITS}
        if names and (any(text_files(path)) if path.is_dir() else format_suffix(path) in DATA_SUFFIXES):
            if len(names) > 1:
                raise InputError(f"{path}: the name fits more than one split ({', '.join(sorted(names))})")
            reader = partial(read_folder if path.is_dir() else read_file, path, options, titled)
            splits.setdefault(names.pop(), []).append(reader)
    plain = (path for path in text_files(folder) if format_suffix(path) == ".txt")  # notes may lie beside splits
    if splits and (titled or "train" in splits or len([*plain]) <= sum(map(len, splits.values()))):
        return splits
    if not any(text_files(folder)):
        found = listed(path.name for path in entries)
        raise InputError(f"{folder}: no splits, such as train.jsonl, and no .txt, .html or .md files (found {found})")
    return {WHOLE: [partial(read_folder, folder, options, titled)]}


def find_splits(path: Path, options: ReadOptions, titled: bool) -> dict[str, list[Reader]]:
    """The readers of each split of a file, a folder or a dataset."""
    if _is_dataset(path):
        from .arrow import numbered_rows, open_dataset

        return {
            _SPLITS.get(split, split): [partial(numbered_rows, rows, f"{path} {split}".strip())]
            for split, rows in open_dataset(path, name_labels=options.task == "classification").items()
        }
    if path.is_dir():
        return _folder_splits(path, options, titled)
    return {WHOLE: [partial(read_file, path, options, titled)]}


def split_rows(
    path: Path, splits: dict[str, list[Reader]], split: str | None, options: ReadOptions, titled: bool
) -> Iterator[Row]:
    """The rows of one split, with `article` filled in, and `title` if `titled`."""
    lone = next(iter(splits)) if len(splits) == 1 and split is None else WHOLE
    if not (readers := splits.get(lone) or splits.get(_SPLITS.get(split or "", split or ""))):
        wanted = f"no {split} split" if split else "choose a split with --split"
        raise InputError(f"{path}: {wanted} (found: {', '.join(splits)})")
    for reader in readers:
        rows = fill(reader(), "article", options)
        yield from fill(rows, "title", options) if titled else rows


def read_rows(
    path: str | Path, split: str | None = None, options: ReadOptions = DEFAULT_OPTIONS, titled: bool = False
) -> Iterator[Row]:
    """Stream the rows of any source. One with no splits is read whole."""
    return split_rows(Path(path), find_splits(Path(path), options, titled), split, options, titled)
