"""Word vectors as word2vec text (with a header) or GloVe text (without)."""

import codecs
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .files import READ_ERRORS, InputError, open_binary, unreadable

Vectors = dict[str, NDArray[np.float32]]

_LONGEST_LINE = 1_000_000


def _parse(lines: Iterable[bytes], wanted: dict[bytes, str], first: int, path: Path) -> Vectors:
    vectors: Vectors = {}
    width = 0
    for number, raw in enumerate(lines, 1):
        if len(raw) == _LONGEST_LINE:
            raise InputError(f"{path}:{number}: over the limit of {_LONGEST_LINE:,} bytes for a line of vectors")
        # Bytes, because published files hold tokens cut in mid-character, and only ASCII white space separates.
        fields = raw.removeprefix(codecs.BOM_UTF8).split(None, 1)
        if len(fields) < 2:
            continue
        token, rest = fields
        if not width:
            is_header = token.isdigit() and rest.strip().isdigit()
            width = int(rest) if is_header else len(rest.split())
            if is_header:
                continue
        if len(vectors) < first and (word := token.decode(errors="ignore")).encode() == token:
            wanted[token] = word
        if token not in wanted or wanted[token] in vectors or raw.startswith(b" "):
            continue
        values = rest.split()
        try:
            vector = np.array(values[-width:], np.float32)
        except ValueError as error:
            raise InputError(f"{path}:{number}: expected a token and then {width} numbers") from error
        if len(values) > width and not _is_number(values[0]):
            continue  # a token with a space in it, as in GloVe 840B
        if len(values) != width or not np.isfinite(vector).all():
            raise InputError(f"{path}:{number}: expected {width} finite numbers, found {len(values)} values")
        vectors[wanted[token]] = vector
    return vectors


def _is_number(field: bytes) -> bool:
    return field.strip(b"+-.e")[:1].isdigit()


def read_vectors(path: Path, words: Iterable[str], first: int = 0) -> Vectors:
    """The vectors of those `words` that the file has, and its `first` ones. It is streamed, so any size will do."""
    try:
        with open_binary(path) as file:
            lines = iter(partial(file.readline, _LONGEST_LINE), b"")
            vectors = _parse(lines, {word.encode(): word for word in words}, first, path)
    except READ_ERRORS as error:
        raise unreadable(path, error) from error
    if not vectors:
        raise InputError(f"{path}: no vector for any of the words; is it word2vec or GloVe text in UTF-8?")
    return vectors
