"""Parquet files, folders saved by `datasets`, and datasets on the hub."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from .files import InputError, unreadable
from .rows import Row


def numbered_rows(records: Iterable[dict[str, Any]], name: str) -> Iterator[Row]:
    return (Row(f"{name}: row {number}", record) for number, record in enumerate(records, 1))


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield from numbered_rows((row for batch in file.iter_batches(1000) for row in batch.to_pylist()), str(path))
    except (pyarrow.ArrowException, OSError) as error:
        raise unreadable(path, error) from error


def _with_named_labels(rows: Any) -> Iterator[dict[str, Any]]:
    """`datasets` keeps a class as its number, and -1 for none."""
    names = {name: dict(enumerate(kind.names)) for name, kind in rows.features.items() if hasattr(kind, "names")}
    return (row | {name: of.get(row[name]) for name, of in names.items()} for row in rows)


def open_dataset(path: Path, name_labels: bool) -> dict[str, Any]:
    """The splits of a saved folder, or else of a hub dataset. A lone split has the name ""."""
    import datasets  # takes seconds

    try:
        found = datasets.load_from_disk(str(path)) if path.is_dir() else datasets.load_dataset(path.as_posix())
    except Exception as error:  # the hub's client and each file format have their own
        kind = "a saved dataset" if path.is_dir() else "a file, nor a dataset that the hub gives us"
        raise InputError(f"{path}: not {kind} ({error})") from error
    splits = dict(found) if isinstance(found, dict) else {"": found}
    return {split: _with_named_labels(rows) if name_labels else rows for split, rows in splits.items()}
