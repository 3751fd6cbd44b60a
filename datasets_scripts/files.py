"""Files to text, a block at a time."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any

import chardet

logger = logging.getLogger(__name__)

STDIN = Path("-")
MAX_LINE_CHARS = 64_000_000
DATA_SUFFIXES = (".jsonl", ".ndjson", ".json", ".tsv", ".csv", ".txt", ".xlsx", ".parquet")
PAGE_SUFFIXES = (".html", ".htm", ".md", ".markdown")  # one article each, whatever is in it
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs"]
_ASCII_RUN = re.compile(rb"[\x01-\x7f]{10,}")
_LONE_BYTE = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])")  # é or ’; a Chinese character has two
_BLOCK = 2**19
_SAMPLE = 2**23  # bytes that tell the encoding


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


def is_hub_id(path: str | Path, meant: bool = False) -> bool:
    """`you/name`. Unless it is `meant` as one, not what looks like a mistyped path, which must not go to the hub."""
    path = Path(path)
    suffixes = (*DATA_SUFFIXES, *PAGE_SUFFIXES, ".src", ".source", ".vec", ".word")
    is_file = format_suffix(path) in suffixes or path.suffix.lower() in _OPENERS
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path.as_posix())) and (
        meant or not (is_file or path.parent.exists())
    )


def unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}")


def too_long(place: str) -> InputError:
    return InputError(f"{place}: over the limit of {MAX_LINE_CHARS:,} characters for a line, a row or a whole text")


def _encoding_of(start: bytes) -> str:
    # chardet takes mostly English text for Western, whatever else is in it, and weighs only the opening.
    sample = _ASCII_RUN.sub(lambda run: run[0][: 4 + len(run[0]) % 2] + run[0][-4:], start)  # even, for UTF-16
    possible = [*_ENCODINGS, "cp1252"] if _LONE_BYTE.search(sample) else _ENCODINGS
    found = chardet.detect(
        sample, max_bytes=_SAMPLE, include_encodings=possible, compat_names=False, no_match_encoding=None
    )
    encoding = found["encoding"]
    return "utf-8" if encoding in (None, "ascii") else str(encoding)  # decoding then names the line that is not


def read_blocks(path: Path, encoding: str | None = None, logged: set[str] | None = None) -> Iterator[str]:
    """The text in blocks of whole lines, with `\\n` for each line break. Encodings in `logged` are not logged again."""
    logged = set() if logged is None else logged
    line, rest = 1, ""
    try:
        with open_binary(path) as file:
            opening = io.BytesIO(file.read(_SAMPLE))
            if not encoding:
                encoding = _encoding_of(opening.getvalue())
                if encoding not in {"utf-8", "utf-8-sig", *logged}:
                    logger.info("%s: read as %s; if that is wrong, pass --encoding", name_of(path), encoding)
                    logged.add(encoding)
            decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
            data = opening.read(_BLOCK)
            while data:
                size = max(_BLOCK, len(rest) // 4)  # or a long line would be searched again and again
                following = opening.read(size) or file.read(size)
                rest += decoder.decode(data, final=not following)
                if "\0" in rest:
                    line += rest.count("\n", 0, rest.index("\0"))
                    raise InputError(
                        f"{name_of(path)}:{line}: not text, for it has a NUL; save it as text, CSV or .xlsx"
                    )
                end = rest.rfind("\n") + 1 if following else len(rest)
                if (rest.find("\n") + 1 or len(rest)) > MAX_LINE_CHARS:
                    raise too_long(f"{name_of(path)}:{line}")
                if end:
                    yield rest[:end].removeprefix("\ufeff")
                line, rest, data = line + rest.count("\n", 0, end), rest[end:], following
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        advice = "if it is in another encoding, name that with --encoding"
        raise InputError(f"{name_of(path)}:{line}: not text in {encoding}; {advice}") from error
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


def read_text(path: Path, encoding: str | None = None, logged: set[str] | None = None) -> str:
    return joined(read_blocks(path, encoding, logged), name_of(path))
