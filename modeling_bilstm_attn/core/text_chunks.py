"""How much text is taken at once."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

MAX_ARTICLE_CHARS = 2_000_000
MAX_SUGGESTIONS = 20
CHUNK = 1024  # texts tokenized and sorted together

_CHUNK_CHARS = 8_000_000


def in_chunks(items: Iterable[T], size: int = CHUNK, characters: Callable[[T], int] | None = None) -> Iterator[list[T]]:
    """Lists of `size` items; fewer where their `characters` would fill the memory."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += characters(item) if characters else 0
        if len(chunk) == size or total > _CHUNK_CHARS:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def checked(texts: Iterable[str], objection: Callable[[str], str] | None, unit: str) -> Iterator[str]:
    """The texts, up to one that has an objection, which is a `ValueError`."""
    if isinstance(texts, str):
        raise TypeError(f"pass a list of {unit}s, not one string")
    for index, text in enumerate(texts):
        if objection and (reason := objection(text)):
            raise ValueError(f"{unit} {index}: {reason}")
        yield text
