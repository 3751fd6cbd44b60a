"""A cut: a headline made of a few verbatim stretches of its article. Nothing here knows of tensors."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from .rules_figures import figure_spans
from .text_words import Vocabulary
from .text_words import cut as cut_words

JOINS = ("", "：", "，")
GLUE, COLON, COMMA = range(3)
MOST_STRETCHES = 5
LONGEST_STRETCH = 40  # tokens
SENTENCE_ENDS = "。！？；!?;"
CLAUSE_ENDS = SENTENCE_ENDS + "，：,"

_PAUSES = " ，,：:；;。！!？?|｜"
_MOST_PLACES = 12


class Stretch(NamedTuple):
    join: int  # what stands before it, as an index of JOINS
    start: int  # tokens
    end: int


Cut = tuple[Stretch, ...]


class Passage:
    """The text that an article's tokens spell, and the places where it may be cut."""

    def __init__(self, ids: Sequence[int], vocabulary: Vocabulary) -> None:
        self.ids, self.vocabulary, self.text = ids, vocabulary, vocabulary.spell(ids)
        self.offsets = [0, *accumulate(map(vocabulary.widths.__getitem__, ids))]  # characters before each token

    @cached_property
    def figures(self) -> list[tuple[int, int]]:
        return list(figure_spans(self.text))

    @cached_property
    def edges(self) -> dict[int, int]:
        """For each offset that is inside no word or figure, the token that starts there."""
        between = {0, *accumulate(map(len, cut_words(self.text)))}
        for start, end in self.figures:
            between.difference_update(range(start + 1, end))
        # The later bytes of a character have the next one's offset, so the last token with an offset starts there.
        spelt = len(self.ids) - (bool(self.ids) and not self.vocabulary.spellings[self.ids[-1]])  # not the end token
        return {offset: token for token, offset in enumerate(self.offsets[: spelt + 1]) if offset in between}

    @property
    def most_clauses(self) -> int:
        return 1 + sum(map(self.text.count, CLAUSE_ENDS))

    def span(self, stretch: Stretch) -> tuple[int, int]:
        return self.offsets[stretch.start], self.offsets[stretch.end]

    def spell(self, cut: Cut) -> str:
        return "".join(JOINS[join] + self.text[self.offsets[start] : self.offsets[end]] for join, start, end in cut)

    def ids_of(self, cut: Cut) -> list[int]:
        return [
            token for join, start, end in cut for token in (*self.vocabulary.ids_of(JOINS[join]), *self.ids[start:end])
        ]


def join_for(gap: str) -> int:
    if re.search("[:：]", gap):
        return COLON
    return COMMA if any(mark in _PAUSES for mark in gap) else GLUE


class _Match(NamedTuple):
    start: int  # in the title
    end: int
    places: list[int]  # in the passage


def _longest_match(title: str, start: int, passage: Passage) -> _Match | None:
    text, edges, end = passage.text, passage.edges, start
    while end < len(title) and title[start : end + 1] in text:
        end += 1
    for length in range(end - start, 0, -1):
        piece = title[start : start + length]
        if piece[-1] in "，,：:；;。 ":
            continue
        places, place = list[int](), text.find(piece)
        while place >= 0 and len(places) < _MOST_PLACES:
            if place in edges and edges[place] < edges.get(place + length, 0) <= edges[place] + LONGEST_STRETCH:
                places.append(place)
            place = text.find(piece, place + 1)
        if places:
            return _Match(start, start + length, places)
    return None


def _matches(title: str, passage: Passage) -> list[_Match]:
    matches, start = [], 0
    while start < len(title):
        match = None if title[start] in _PAUSES else _longest_match(title, start, passage)
        matches += [match] if match else []
        start = match.end if match else start + 1
    return matches


def _closest_places(matches: Sequence[_Match]) -> list[int]:
    """One place for each match: early in the article, in order and near each other, as far as they can be."""
    paths = [(place / 1000, [place]) for place in matches[0].places]
    for before, match in pairwise(matches):
        length = before.end - before.start
        paths = [
            min((cost + _jump(place - path[-1] - length), [*path, place]) for cost, path in paths)
            for place in match.places
        ]
    return min(paths)[1]


def _jump(distance: int) -> float:
    return float(distance**0.5 if distance >= 0 else 6 + (-distance) ** 0.5)


def nearest_cut(title: str, passage: Passage) -> tuple[Cut, float]:
    """The cut that comes closest to `title`, and the share of the title's characters that it has."""
    matches = _matches(title, passage)
    letters = sum(map(str.isalnum, title))

    def share(some: Sequence[_Match]) -> float:
        return sum(sum(map(str.isalnum, title[one.start : one.end])) for one in some) / max(1, letters)

    if len(matches) > MOST_STRETCHES or share(matches) < 1:  # then a lone character is most likely chance
        longest = sorted(matches, key=lambda one: one.start - one.end)[:MOST_STRETCHES]
        matches = sorted(one for one in longest if one.end - one.start > 1)
    if not matches:
        return (), 0.0
    stretches: list[Stretch] = []
    for index, (match, place) in enumerate(zip(matches, _closest_places(matches), strict=True)):
        join = join_for(title[matches[index - 1].end : match.start]) if index else GLUE
        stretches.append(Stretch(join, passage.edges[place], passage.edges[place + match.end - match.start]))
    return tuple(stretches), share(matches)
