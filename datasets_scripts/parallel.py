"""Articles in one file and titles in another, line for line, as OpenNMT and fairseq keep them."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from .files import InputError, format_suffix, numbered_lines, read_blocks
from .rows import ReadOptions, Row
from .texts import read_lines

_TARGETS = {"src": "tgt", "source": "target", "SRC": "TGT", "SOURCE": "TARGET"}
_SOURCE = re.compile(f"(?<![A-Za-z])(?:{'|'.join(_TARGETS)})(?![A-Za-z])")
_SUFFIXES = (".src", ".source")


def target_of(path: Path) -> Path | None:
    """train.tgt for train.src, and tgt-train.txt for src-train.txt, where there is such a file."""
    if format_suffix(path) not in (*_SUFFIXES, ".txt") or not (words := list(_SOURCE.finditer(path.name))):
        return None
    start, end = words[-1].span()
    target = path.with_name(path.name[:start] + _TARGETS[words[-1][0]] + path.name[end:])
    return target if target.is_file() else None


def is_source(path: Path) -> bool:
    return format_suffix(path) in _SUFFIXES or target_of(path) is not None


def read_parallel(source: Path, options: ReadOptions, titled: bool) -> Iterator[Row]:
    blocks = read_blocks(source, options.encoding)
    if (target := target_of(source)) is None:
        if titled and source.exists():
            raise InputError(f"{source}: no .tgt or .target file beside it, for the {options.word_for('answer')}s")
        yield from read_lines(blocks, str(source))
        return
    articles = (line for _, line in numbered_lines(blocks))
    titles = (line for _, line in numbered_lines(read_blocks(target, options.encoding)))
    for number, (title, article) in enumerate(zip_longest(titles, articles), 1):
        if not f"{title or ''}{article or ''}".strip():
            continue
        if title is None or article is None:
            shorter, longer = (target, source) if title is None else (source, target)
            raise InputError(
                f"{longer}:{number}: {shorter.name} ends before this line; the two must match line for line"
            )
        yield Row(f"{source}:{number}", {options.word_for("answer"): title, options.word_for("article"): article})
