"""Files to text, a block at a time."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

import charset_normalizer

STDIN = Path("-")
MAX_LINE_CHARS = 64_000_000
DATA_SUFFIXES = (".jsonl", ".ndjson", ".json", ".tsv", ".csv", ".txt", ".xlsx", ".parquet")
PAGE_SUFFIXES = (".html", ".htm", ".md", ".markdown")  # one article each, whatever is in it
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]  # UTF-16 fits only with a BOM
_BLOCK = 2**23
_LAST_BREAK = re.compile(rb'.*[\n ",]', re.DOTALL)  # in UTF-8 and GBK these bytes are never part of a character


class InputError(ValueError):
    """A fault in what the user gave. The message is one line and names the place."""


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def open_binary(path: Path) -> AbstractContextManager[IO[bytes]]:
    """Open a file, compressed or not, or standard input for `-`."""
    return nullcontext(sys.stdin.buffer) if path == STDIN else _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def format_suffix(path: Path) -> str:
    """`.jsonl` for `a.JSONL.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def is_hub_id(path: str | Path) -> bool:
    """`you/name`, unless it looks like a mistyped path, which must not be sent to the hub."""
    path = Path(path)
    is_file = (
        format_suffix(path) in (*DATA_SUFFIXES, *PAGE_SUFFIXES, ".vec", ".word") or path.suffix.lower() in _OPENERS
    )
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path.as_posix())) and not is_file and not path.parent.exists()


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}")


def too_long(place: str) -> InputError:
    return InputError(f"{place}: over the limit of {MAX_LINE_CHARS:,} characters for a line, a row or a whole text")


def _encoding_of(start: bytes) -> str:
    if len(start) == _BLOCK and (whole := _LAST_BREAK.match(start)):
        start = start[: whole.end() // 2 * 2]  # even, for UTF-16
    matches = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Much UTF-8 is also valid GBK, and may even look tidier as that; the reverse is all but unknown.
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")


def read_blocks(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The text in blocks of whole lines, with `\\n` for each line break."""
    line, rest = 1, ""
    try:
        with open_binary(path) as file:
            data = file.read(_BLOCK)
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding or _encoding_of(data))(), True)
            while data:
                following = file.read(_BLOCK)
                rest += decoder.decode(data, final=not following)
                if "\0" in rest:
                    raise InputError(f"{name_of(path)}: not text, or UTF-16 with no BOM (pass --encoding utf-16-le)")
                end = rest.rfind("\n") + 1 if following else len(rest)
                if (rest.find("\n") + 1 or len(rest)) > MAX_LINE_CHARS:
                    raise too_long(f"{name_of(path)}:{line}")
                if end:
                    yield rest[:end].removeprefix("\ufeff")
                line, rest, data = line + rest.count("\n", 0, end), rest[end:], following
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        wanted = encoding or "UTF-8, GBK or UTF-16; if it is in another encoding, name that with --encoding"
        raise InputError(f"{name_of(path)}:{line}: not text in {wanted}") from error
    except READ_ERRORS as error:
        raise unreadable(path, error) from error


def numbered_lines(blocks: Iterable[str]) -> Iterator[tuple[int, str]]:
    # Not splitlines, which also breaks at U+0085 and U+2028.
    return enumerate((line for block in blocks for line in block.removesuffix("\n").split("\n")), 1)


def joined(blocks: Iterable[str], name: str) -> str:
    text = ""
    for block in blocks:
        if len(text := text + block) > MAX_LINE_CHARS:
            raise too_long(name)
    return text


def read_text(path: Path, encoding: str | None = None) -> str:
    return joined(read_blocks(path, encoding), name_of(path))
