"""The one reader: a source to its splits, and each of those to rows by its format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from .cnews import is_cnews, read_cnews
from .files import DATA_SUFFIXES, PAGE_SUFFIXES, InputError, format_suffix, is_hub_id, name_of, read_blocks
from .folders import entries, has_texts, is_text_file, log_left_out, natural_order, read_folder
from .json_records import is_json, read_json
from .lcsts import is_lcsts, read_lcsts
from .parallel import is_source, read_parallel, target_of
from .rows import DEFAULT_OPTIONS, ReadOptions, Row, fill, listed
from .semeval import is_semeval, read_semeval
from .table import is_table, read_table
from .texts import read_lines, read_one
from .toutiao import is_toutiao, read_toutiao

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
    if is_toutiao(head):
        return "toutiao"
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

        return read_parquet(path, name_labels=options.task == "classification")
    if is_source(path) and not options.format:
        return read_parallel(path, options, titled)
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
        case "toutiao":
            return read_toutiao(blocks, name)
        case "lines":
            return read_lines(blocks, name)
        case "text" if known or not titled:
            return read_one(head, blocks, name, options, certain=bool(known))
    return read_table(head, blocks, name, options)


def _is_dataset(path: Path) -> bool:
    if path.is_dir():
        return (path / "dataset_dict.json").is_file() or (path / "dataset_info.json").is_file()
    return is_hub_id(path)


def _splits_named(path: Path) -> set[str]:
    return {_SPLITS[word] for word in re.findall("[a-z]+", path.name.lower()) if word in _SPLITS}


def _holds_rows(path: Path, options: ReadOptions) -> bool:
    """As opposed to one text, or to nothing that can be read."""
    if not path.is_file() or format_suffix(path) != ".txt" or is_source(path):
        return path.is_file() and (format_suffix(path) in DATA_SUFFIXES or is_source(path))
    return detect_format(path, next(read_blocks(path, options.encoding), ""), options) != "text"


def _split_entries(folder: Path, options: ReadOptions) -> list[Path]:
    """A name alone makes no split: train-crash.txt is an article, and train/ beside bus/ is a class."""
    named = [path for path in entries(folder) if _splits_named(path)]
    rest = [path for path in entries(folder) if not _splits_named(path)]
    beside_texts = any(map(is_text_file, rest))
    beside_classes = any(path.is_dir() and has_texts(path) for path in rest)
    if options.task != "classification" and {"train"} < {_SPLITS.get(path.name.lower(), "train") for path in named}:
        beside_classes = False  # train/ and test/ are no topics, whatever else is there

    def is_split(path: Path) -> bool:
        if path.is_file():
            is_bare = not _SPLITS.keys().isdisjoint(path.name.lower().split("."))  # train.txt, news.train.txt
            alone = format_suffix(path) == ".txt" and not (beside_texts or beside_classes)
            return (alone and (is_bare or options.format not in (None, "text"))) or _holds_rows(path, options)
        if not path.is_dir():
            return False
        if any(map(is_text_file, entries(path))) and not any(inner.is_dir() for inner in entries(path)):
            return not beside_classes
        return has_texts(path) or any(_holds_rows(inner, options) for inner in entries(path))

    return list(filter(is_split, named))


def _readers(path: Path, options: ReadOptions, titled: bool) -> list[Reader]:
    """Of a split: a file, a folder of texts, or a folder of shards."""
    if not path.is_dir():
        return [partial(read_file, path, options, titled)]
    if has_texts(path):
        return [partial(read_folder, path, options, titled)]
    shards = sorted((inner for inner in entries(path) if _holds_rows(inner, options)), key=natural_order)
    log_left_out(path, sorted({*entries(path)} - {*shards, *map(target_of, shards)}), "not data")
    return [partial(read_file, shard, options, titled) for shard in shards]


def _folder_splits(folder: Path, options: ReadOptions, titled: bool) -> dict[str, list[Reader]]:
    if not (chosen := _split_entries(folder, options)):
        if not has_texts(folder):
            found = listed(path.name for path in entries(folder))
            raise InputError(
                f"{folder}: no splits, such as train.jsonl, and no .txt, .html or .md files (found {found})"
            )
        return {WHOLE: [partial(read_folder, folder, options, titled)]}
    targets = set(map(target_of, chosen))  # read with their sources
    chosen = [path for path in chosen if path not in targets]
    others = sorted({*entries(folder)} - {*chosen, *targets})
    texts = [path for path in others if format_suffix(path) == ".txt" and is_text_file(path)]
    if not titled and len(texts) > len(chosen) and not any("train" in _splits_named(path) for path in chosen):
        return {
            WHOLE: [partial(read_folder, folder, options, titled)]
        }  # a table among articles, not notes beside splits
    splits: dict[str, list[Reader]] = {}
    for path in chosen:
        if len(names := _splits_named(path)) > 1:
            raise InputError(f"{path}: the name fits more than one split ({', '.join(sorted(names))}); rename it")
        splits.setdefault(names.pop(), []).extend(_readers(path, options, titled))
    log_left_out(folder, others, "part of no split")
    return splits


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
        yield from fill(rows, "answer", options) if titled else rows


def read_rows(
    path: str | Path, split: str | None = None, options: ReadOptions = DEFAULT_OPTIONS, titled: bool = False
) -> Iterator[Row]:
    """Stream the rows of any source. One with no splits is read whole."""
    return split_rows(Path(path), find_splits(Path(path), options, titled), split, options, titled)
