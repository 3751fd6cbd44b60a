"""Files to text, and the row that every format is read into."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

import charset_normalizer

_OPENERS: dict[str, Callable[..., IO[bytes] | gzip.GzipFile]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)


class InputError(ValueError):
    """A fault in what the user gave. The message is one line and names the place."""


class Row(NamedTuple):
    line: int
    title: str = ""
    article: str = ""
    skipped: str = ""  # why the format itself rules this row out


def open_binary(path: Path) -> IO[bytes] | gzip.GzipFile:
    """Open a file, compressed or not."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def format_suffix(path: Path) -> str:
    """`.jsonl` for `a.JSONL.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: {getattr(error, 'strerror', None) or error}")


def decode(data: bytes, name: str) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{name}: not text in UTF-8, GBK or UTF-16")
    return re.sub("\r\n?", "\n", str(match))


def read_text(path: Path) -> str:
    try:
        with open_binary(path) as file:
            return decode(file.read(), str(path))
    except READ_ERRORS as error:
        raise unreadable(path, error) from error
