"""Parquet files, folders saved by `datasets`, and datasets on the hub."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from .files import InputError, unreadable
from .rows import Row

Records = Iterable[dict[str, Any]]

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def numbered_rows(records: Records, name: str) -> Iterator[Row]:
    return (Row(f"{name}: row {number}", record) for number, record in enumerate(records, 1))


def _with_named_labels(records: Records, classes: dict[str, list[str]]) -> Records:
    """`datasets` keeps a class as its number, and -1 for none."""
    names = {column: dict(enumerate(labels)) for column, labels in classes.items()}
    return (record | {column: of.get(record[column]) for column, of in names.items()} for record in records)


def _classes(schema: pyarrow.Schema) -> dict[str, list[str]]:
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    # Metadata outlives a column that was dropped, or turned into text.
    numbered = {field.name: features.get(field.name) for field in schema if pyarrow.types.is_integer(field.type)}
    return {column: kind["names"] for column, kind in numbered.items() if kind and "names" in kind}


def _is_row_number(field: pyarrow.Field) -> bool:
    """pandas saves the index of a table that was filtered or shuffled."""
    return bool(_UNNAMED_INDEX.fullmatch(field.name)) and pyarrow.types.is_integer(field.type)


def _as_pandas_had_them(records: Records, schema: pyarrow.Schema) -> Records:
    """pandas saves a period as a count from 1970, and an evenly spaced index, such as years, as its ends."""
    saved = schema.pandas_metadata or {}
    kinds = {column.get("field_name"): str(column["numpy_type"]) for column in saved.get("columns", [])}
    periods = {column: kind[7:-1] for column in schema.names if (kind := kinds.get(column, "")).startswith("period[")}
    ranges = [index for index in saved.get("index_columns", []) if isinstance(index, dict) and index["name"]]
    if periods:
        import pandas  # takes a while
    for number, record in enumerate(records):
        for column, frequency in periods.items():
            if isinstance(record[column], int):
                record[column] = pandas.Period(ordinal=record[column], freq=frequency).start_time.to_pydatetime()
        yield {str(index["name"]): index["start"] + number * index["step"] for index in ranges} | record


def read_parquet(path: Path, name_labels: bool) -> Iterator[Row]:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            batches = file.iter_batches(1000, columns=[field.name for field in schema if not _is_row_number(field)])
            records = _as_pandas_had_them((record for batch in batches for record in batch.to_pylist()), schema)
            yield from numbered_rows(_with_named_labels(records, _classes(schema) if name_labels else {}), str(path))
    except (pyarrow.ArrowException, OSError, ValueError, KeyError) as error:  # the last two from damaged metadata
        raise unreadable(path, error) from error


def _dataset_records(rows: Any, name_labels: bool) -> Records:
    schema = rows.features.arrow_schema
    rows = rows.remove_columns([field.name for field in schema if _is_row_number(field)])
    return _with_named_labels(rows, _classes(schema) if name_labels else {})


def open_dataset(path: Path, name_labels: bool) -> dict[str, Any]:
    """The splits of a saved folder, or else of a hub dataset. A lone split has the name ""."""
    import datasets  # takes seconds

    try:
        found = datasets.load_from_disk(str(path)) if path.is_dir() else datasets.load_dataset(path.as_posix())
    except Exception as error:  # the hub's client and each file format have their own
        kind = "a saved dataset" if path.is_dir() else "a file, nor a dataset that the hub gives us"
        raise InputError(f"{path}: not {kind} ({error})") from error
    splits = dict(found) if isinstance(found, dict) else {"": found}
    return {split: _dataset_records(rows, name_labels) for split, rows in splits.items()}
