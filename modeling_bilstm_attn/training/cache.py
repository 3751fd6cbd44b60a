"""What is worked out from a large corpus is kept by `datasets`, under a hash of its text and of the code."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets
from huggingface_hub import constants

from datasets_scripts.corpus import digest

from ..locations import PACKAGE
from ..sharing import count, gather, rank

Columns = dict[str, Any]

_WORTH_KEEPING = 10_000_000  # bytes of text
_MOST_ENTRIES = 6
_CODE = ("core/text_*.py", "core/rules_figures.py", "core/tokenization_*.py", "training/tasks/headline*.py")
_LIBRARIES = ("jieba", "markdown-it-py", "opencc", "rjieba")


def _key(rows: Dataset, settings: object) -> str:
    code = [path.read_bytes() for pattern in _CODE for path in sorted(PACKAGE.glob(pattern))]
    return hashlib.sha256(repr((digest(rows), settings, code, [*map(version, _LIBRARIES)])).encode()).hexdigest()[:32]


def _entry(key: str) -> Path:
    """A folder that only its owner can read, because ids spell out the text. The oldest others are removed."""
    cache = Path(constants.HF_ASSETS_CACHE, "bilstm-attn")
    cache.mkdir(0o700, parents=True, exist_ok=True)
    (folder := cache / key).mkdir(exist_ok=True)
    os.utime(folder)
    for old in sorted(cache.iterdir(), key=os.path.getmtime)[:-_MOST_ENTRIES]:
        shutil.rmtree(old) if old.is_dir() else old.unlink()
    return folder


def mapped(rows: Dataset, settings: object, work: Callable[[Columns], Columns], chunk: int | None) -> Dataset:
    """`work` on each `chunk` of rows, or on all at once. It must depend on nothing but them and `settings`."""
    key, shards = _key(rows, settings), count() if chunk and len(rows) >= count() else 1
    options = {"batched": True, "batch_size": chunk, "remove_columns": rows.column_names, "new_fingerprint": key}

    def shard(index: int) -> Dataset:
        some = rows.shard(shards, index, keep_in_memory=True)
        if rows.data.nbytes >= _WORTH_KEEPING:
            with suppress(OSError):  # a full or read-only cache only costs time and memory
                return some.map(work, cache_file_name=str(_entry(key) / f"{index}-of-{shards}.arrow"), **options)
        return some.map(work, keep_in_memory=True, load_from_cache_file=False, **options)

    own = shard(rank() % shards)
    gather(None)  # then the others' shards are in the cache, if they are on this machine
    return concatenate_datasets([own if index == rank() % shards else shard(index) for index in range(shards)])
