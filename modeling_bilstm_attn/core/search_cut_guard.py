"""What one article's cut may be: where its stretches start and end, its limits, its prefix and the rules."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from .rules import Rules, unclosed
from .rules_cuts import CutRules
from .search_engine import Order
from .text_cuts import GLUE, JOINS, LONGEST_STRETCH, Cut, Passage, Stretch

_NO_START = frozenset(" ，,、：:；;。.！!？?…·%”’》〉）)】]」』的了")
_NO_END = frozenset(" ，,、：:；;。.…·-—“‘《〈（(【[「『")
_LONGEST_CLAUSE = 40  # characters


class CutGuard:
    """If the article has the prefix, a cut opens with it. Any other prefix is a label, put before a whole headline."""

    def __init__(self, passage: Passage, prefix_ids: Sequence[int], order: Order, truncated: bool) -> None:
        self.passage, self.cut_rules, self._prefix_ids = passage, CutRules(passage), list(prefix_ids)
        self._prefix = passage.vocabulary.spell(prefix_ids)
        self._max_chars, self._max_tokens = order.max_chars, order.max_tokens
        text, last = passage.text, len(passage.text)
        if truncated and last - (opening := self.cut_rules.clause(last)[0]) < min(_LONGEST_CLAUSE, opening):
            last = opening  # the rest of that clause, which was not read, may turn it around
        edges = passage.edges.items()
        self.starts = [token for offset, token in edges if offset < last and text[offset] not in _NO_START]
        self.ends = [token for offset, token in edges if 0 < offset <= last and text[offset - 1] not in _NO_END]
        self.first_starts, self.label = self.starts, self._prefix
        if quoted := self._starts_of(self._prefix.rstrip("".join(JOINS))):
            self.first_starts, self.label = quoted, ""

    def _starts_of(self, piece: str) -> list[int]:
        passage, places = self.passage, ((start, self.passage.offsets[start]) for start in self.starts if piece)
        return [
            start for start, at in places if passage.text.startswith(piece, at) and at + len(piece) in passage.edges
        ]

    @property
    def quotes_prefix(self) -> bool:
        return self.label != self._prefix

    def take_prefix_as_label(self) -> None:
        self.first_starts, self.label = self.starts, self._prefix

    @cached_property
    def _rules(self) -> Rules:
        return Rules(f"{self.passage.text}\n{self._prefix}")  # what the user gives counts as true

    def _closers(self) -> str:
        return "".join(reversed(unclosed(self.label) or [])) if self.label else ""

    def room(self) -> int | None:
        """Characters for the cut itself."""
        return self._max_chars and self._max_chars - len(self.label) - len(self._closers())

    def text(self, cut: Cut) -> str:
        return self.label + self.passage.spell(cut) + self._closers()

    def ids(self, cut: Cut) -> list[int]:
        """Of the whole headline, without the start and end tokens."""
        label = self._prefix_ids if self.label else []
        return [*label, *self.passage.ids_of(cut), *self.passage.vocabulary.ids_of(self._closers())]

    def may_add(self, cut: Cut) -> bool:
        if self.quotes_prefix and not self._prefix.startswith(self.text(cut)[: len(self._prefix)]):
            return False
        return len(self.ids(cut)) <= self._max_tokens and self.cut_rules.may_add(cut)

    def may_stop(self, cut: Cut) -> bool:
        text = self.text(cut)
        return len(text) > len(self._prefix) and unclosed(text) == [] and self.cut_rules.may_stop(cut)

    def is_sound(self, cut: Cut) -> bool:
        """The guarantees that both styles share. They cost the most, so only a chosen headline is put to them."""
        return not any(self._rules.faults(self.text(cut)))

    def _single_stretches(self) -> Iterator[Cut]:
        """From each start, the longest first."""
        offsets, ends, room = self.passage.offsets, set(self.ends), self.room()
        for start in self.starts:
            stop = self.cut_rules.sentence(offsets[start])[1]
            for end in range(start + LONGEST_STRETCH, start, -1):
                if end in ends and offsets[end] <= (stop if room is None else min(stop, offsets[start] + room)):
                    yield (Stretch(GLUE, start, end),)

    def last_resort(self) -> Cut:
        """The first stretch that keeps the rules, if there is one."""
        allowed = (cut for cut in self._single_stretches() if self.may_add(cut) and self.may_stop(cut))
        return next(filter(self.is_sound, allowed), ())
