"""A text that remembers where each of its characters came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Piece = tuple[int, str]  # a text, and the index at which it stands in the one that it is taken from


class Traced(NamedTuple):
    text: str
    places: Sequence[int] | None = None  # None where nobody asks, which is much quicker

    def rebuilt(self, pieces: Iterable[Piece]) -> "Traced":
        if self.places is None:
            return Traced("".join([text for _, text in pieces]))
        texts, places = [], list[int]()
        for start, text in pieces:
            known = self.places[start : start + len(text)]
            texts.append(text)
            places += [*known, *[self.places[-1] for _ in text[len(known) :]]]
        return Traced("".join(texts), places)

    def sub(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> "Traced":
        """As `pattern.sub`. What is put in takes the place of the start of its match."""
        if self.places is None:
            return Traced(pattern.sub(new, self.text))
        pieces, end = [], 0
        for match in pattern.finditer(self.text):
            pieces += [(end, self.text[end : match.start()]), (match.start(), new(match) if callable(new) else new)]
            end = match.end()
        return self.rebuilt([*pieces, (end, self.text[end:])]) if pieces else self
