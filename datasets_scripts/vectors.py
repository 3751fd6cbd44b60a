"""Word vectors as word2vec text (with a header) or GloVe text (without)."""

import codecs
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .files import READ_ERRORS, InputError, open_binary, unreadable

Vectors = dict[str, NDArray[np.float32]]


def _parse(lines: Iterable[bytes], wanted: dict[bytes, str], path: Path) -> Vectors:
    vectors: Vectors = {}
    width = 0
    for number, raw in enumerate(lines, 1):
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


def read_vectors(path: Path, words: Iterable[str]) -> Vectors:
    """The vectors of those `words` that the file has. It is streamed, so it may be of any size."""
    try:
        with open_binary(path) as file:
            vectors = _parse(file, {word.encode(): word for word in words}, path)
    except READ_ERRORS as error:
        raise unreadable(path, error) from error
    if not vectors:
        raise InputError(f"{path}: no vector for any word of the corpus; is it word2vec or GloVe text in UTF-8?")
    return vectors
