"""Keeps a large corpus's vocabulary and token ids, under a hash of its text and of the code that made them."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from datasets import Dataset
from huggingface_hub import constants
from numpy.typing import NDArray
from pyarrow.compute import binary_length
from safetensors import SafetensorError
from safetensors.numpy import load, save

from datasets_scripts.output import replacing

from ..sharing import gather

Arrays = dict[str, NDArray[Any]]

_WORTH_KEEPING = 10_000_000  # bytes of text
_MOST_ENTRIES = 6
_CODE = ("*.py", "training/tasks/headline*.py")
_LIBRARIES = ("markdown-it-py", "opencc", "rjieba")
_digests: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()


def digest(rows: Dataset) -> str:
    if rows in _digests:
        return _digests[rows]
    result = hashlib.sha256()
    for chunk in rows.with_format("arrow").iter(1000):
        for column in chunk.columns:
            result.update(repr(binary_length(column).to_pylist()).encode())
            result.update(b"".join(column.cast("binary").to_pylist()))
    return _digests.setdefault(rows, result.hexdigest())


def remember(rows: Dataset, settings: str, compute: Callable[[], Arrays]) -> Arrays:
    """`compute()`, which depends on nothing but `rows` and `settings`."""
    if rows.data.nbytes < _WORTH_KEEPING:
        return compute()
    code = [path.read_bytes() for pattern in _CODE for path in sorted(Path(__file__).parent.parent.glob(pattern))]
    key = hashlib.sha256(repr((digest(rows), settings, code, [*map(version, _LIBRARIES)])).encode()).hexdigest()
    folder = Path(constants.HF_ASSETS_CACHE, "bilstm-attn")
    kept = None
    with suppress(OSError, SafetensorError):
        os.utime(folder / key)
        kept = load((folder / key).read_bytes())
    if all(gather(kept is not None)) and kept:  # the processes may compute it together
        return kept
    arrays = compute()
    with suppress(OSError):  # a full or read-only cache only costs time
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(folder / key) as draft:
            draft.write_bytes(save(arrays))
        for old in sorted(folder.glob("[!.]*"), key=os.path.getmtime)[:-_MOST_ENTRIES]:
            old.unlink()
    return arrays
