"""The rules, applied token by token to a headline being written."""

import codecs
from collections.abc import Sequence
from typing import NamedTuple

from .rules import PAUSES, Rules
from .rules_figures import LONGEST_TAIL, figure_spans
from .search_briefs import own_headline
from .search_engine import Job, Order, Traits

DEAD_END = -1e4  # the score for stopping where no token is allowed


class Draft(NamedTuple):
    text: str = ""
    pending: bytes = b""  # the start of a character that is spelt in bytes


def _without_last_figure(article: str) -> str:
    """Truncation may have made 20 out of 2022, or 20万 out of 20万亿."""
    doubtful = (start for start, end in figure_spans(article) if end > len(article) - LONGEST_TAIL)
    return article[: next(doubtful, len(article))]


class Guard:
    """Decides which tokens may come next in one article's headline."""

    def __init__(
        self,
        spellings: Sequence[bytes],
        article_ids: Sequence[int],
        prefix_ids: Sequence[int],
        eos: int,
        max_chars: int | None,
        truncated: bool,
        own: Sequence[int] = (),
    ) -> None:
        self.own = [*own, eos] if own else []  # all that may follow the prefix, if the article is a brief
        self.spellings, self._article_ids, self.eos, self._max_chars = spellings, article_ids, eos, max_chars
        self.prefix_ids = list(prefix_ids)
        self.opening = self.spell(prefix_ids)
        article = self.spell(article_ids).text
        if truncated:
            article = _without_last_figure(article)
        self._rules = Rules(f"{article}\n{self.opening.text}")  # what the user gives counts as true

    def spell(self, ids: Sequence[int]) -> Draft:
        data = b"".join([self.spellings[token] for token in ids])
        text, used = codecs.utf_8_decode(data, "replace", False)
        return Draft(text, data[used:])

    def extend(self, draft: Draft, token: int) -> Draft | None:
        """The draft with one more token, or None if that breaks a rule."""
        if token == self.eos:
            return None if draft.pending or any(self._rules.faults(draft.text, len(draft.text))) else draft
        data = draft.pending + self.spellings[token]
        piece, used = codecs.utf_8_decode(data, "replace", False)
        text, pending = draft.text + piece, data[used:]
        if not self.spellings[token] or (self._max_chars and len(text) + bool(pending) > self._max_chars):
            return None
        if pending:
            return Draft(text, pending) if not piece and pending in self._rules.article.encode() else None
        if (draft.pending and piece not in self._rules.article) or any(
            self._rules.faults(text, len(draft.text), False)
        ):
            return None
        return Draft(text)

    def settle(self, ids: list[int], at_least: int = 0) -> list[int]:
        """`ids`, written after the prefix, made to end properly if a limit or a dead end stopped them.

        The result is never longer. It has `at_least` tokens, or is `ids` itself.
        """
        if self.eos in ids and self.can_end(body := ids[: ids.index(self.eos)]):
            return [*body, self.eos]
        ends = [end for end in range(len(ids) - 1, max(at_least, 1) - 1, -1) if self.can_end(ids[:end])]
        if ends:
            pauses = [end for end in ends if 2 * end >= len(ids) and self.spell(ids[end : end + 1]).text in PAUSES]
            return [*ids[: (pauses or ends)[0]], self.eos]
        if at_least or self.can_end(ids):
            return ids
        return self._extract(max(1, len(ids) - 1)) or ids

    def can_end(self, ids: Sequence[int]) -> bool:
        return self.extend(self.spell([*self.prefix_ids, *ids]), self.eos) is not None

    def _extract(self, at_most: int) -> list[int]:
        """The last resort: the first stretch of the article that keeps the rules."""
        for start in range(len(self._article_ids)):
            draft, stretch, best = self.opening, [], []
            for token in self._article_ids[start : start + at_most]:
                if token == self.eos or (longer := self.extend(draft, token)) is None:
                    break
                draft = longer
                stretch.append(token)
                if self.extend(draft, self.eos):
                    best = [*stretch, self.eos]
            if best:
                return best[: at_most + 1]
        return []


def candidates_for(beams: int) -> int:
    """How many of a step's likeliest tokens are put to the guard."""
    return max(16, 2 * beams)


def make_guards(jobs: Sequence[Job], order: Order, traits: Traits) -> list[Guard]:
    def make(job: Job) -> Guard:
        opening, truncated = [traits.start, *job.prefix], len(job.article) >= traits.window
        own = own_headline(job, order, traits)
        return Guard(traits.vocabulary.spellings, job.article, opening, traits.eos, order.max_chars, truncated, own)

    return list(map(make, jobs))
