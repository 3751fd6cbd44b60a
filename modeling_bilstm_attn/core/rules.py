"""What a headline may say, given its article. Text in, verdict out: nothing here knows of tensors."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from .rules_figures import (
    FIGURE_CHARACTER,
    IMPLIED,
    LONGEST_TAIL,
    MONEY,
    OUTCOMES,
    Amount,
    Figure,
    ends_in_a_new_sum,
    figure_spans,
    half_width,
    outcomes_near,
    plain,
    read_span,
    unit_endings,
)
from .rules_names import absent_names, is_foreign
from .text_cleaning import DATELINE
from .text_words import cut

_MORE_THAN = ("超", "逾", "超过")
_PART_OF_THE_NUMBER = re.compile("[^\u4e00-\u9fff]+")  # units that cannot be dropped: 3.5%, 5G
_MAGNITUDE = re.compile("[百千万亿]+")
_SCALES = (("", 1), ("万", 10**4), ("亿", 10**8), ("万亿", 10**12))
_NUMERALS = "零一二两三四五六七八九十百千万亿"
# Numerals that are more often words than figures: 一度, 十分, 千万, 万一.
_IDIOM = re.compile("[零〇一二两]+|十|[百千万亿数几].*")
_LINK = re.compile("[-:：比–—－]")
_SCORE = re.compile(rf"(?<!\d)\d+(?:\.\d+)?(?: ?{_LINK.pattern} ?\d+(?:\.\d+)?)+")
_HALF_A_SCORE = re.compile(r"(\d+)[-–－]$")
_DATELINE_END = re.compile("[讯电道息]")
_ORDINARY = re.compile(f"(?:(?!{FIGURE_CHARACTER.pattern}|{_DATELINE_END.pattern})[\u4e00-\u9fff])+")

_CLOSERS = dict(zip("“‘《〈（(【[「『{\"'", "”’》〉）)】]」』}\"'", strict=True))
_BRACKET = re.compile(rf"(?![a-zA-Z]'[a-z])[{re.escape(''.join([*_CLOSERS, *_CLOSERS.values()]))}]")
PAUSES = " ，,、：:；;。.|｜"
_LOOSE = PAUSES + "-–—－+&/·=@"
_JOINING_WORDS = set("与 和 及 或 以及 被 把 在 向 从 为 于 但 而 因 因为 是 让 基于 对于 关于".split())
_FRAGMENT = re.compile(r"[ ，,！!][\u4e00-\u9fff]{1,3}$")
_STOPS = "！!？?"
_STUTTER = re.compile(
    rf"^(?![-–－](?:\d|$))[{re.escape(_LOOSE)}{_STOPS}]"  # a minus sign may come first
    rf"|[{re.escape(PAUSES)}{_STOPS}][{re.escape(PAUSES.strip())}]|[{re.escape(PAUSES.strip())}][{_STOPS}]|[！!]{{2}}|[？?]{{2}}"
    rf"|(?<![\d {_NUMERALS}])[%％‰℃]"  # a unit that has lost its number
    r"|  |[“‘《（(【\[][ ”’》）)】\]]"
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd]|</?s>|<pad>")

FAULTS = ("figure", "score", "repeat", "bracket", "character", "dateline", "empty", "ending", "name")


def _score_key(score: str) -> str:
    return _LINK.sub("-", half_width(score).replace(" ", ""))


def unclosed(text: str) -> list[str] | None:
    """The closing marks still owed, or None if one closes nothing."""
    owed: list[str] = []
    for match in _BRACKET.finditer(text):
        mark = match[0]
        if owed and mark == owed[-1]:
            owed.pop()
        elif mark in _CLOSERS:
            owed.append(_CLOSERS[mark])
        else:
            return None
    return owed


def _dangles(text: str) -> bool:
    return text[-1] in _LOOSE or cut(text[-6:])[-1] in _JOINING_WORDS or bool(_FRAGMENT.search(text))


def _is_negative(figure: Figure) -> bool:
    return str(figure.amount.value).startswith("-")


def _is_idiom(figure: Figure) -> bool:
    return bool(_IDIOM.fullmatch(figure.number)) and not (_is_negative(figure) or figure.amount.up_to)


def _other_spellings(figure: Figure) -> Iterator[str]:
    """How else a headline may begin to write the figure: 12亿 for 十二亿. The `…` stands for the rest of it."""
    value = figure.amount.value
    if isinstance(value, str) or (figure.number.isascii() and figure.amount.up_to is None):
        return
    for magnitude, size in _SCALES:
        if magnitude in figure.number or abs(value) >= size:
            number = f"{(value / size).normalize():f}{magnitude}"
            yield f"{number}{figure.unit}…" if figure.amount.up_to else f"{number}…"


class _Figures:
    """The figures that an article states, and whether a headline's are among them."""

    def __init__(self, article: str) -> None:
        self._units: dict[tuple[Amount, bool], set[str]] = {}  # by amount, and whether it has 多 or 余
        self._idioms: set[tuple[Amount, str]] = set()  # 一年 vouches for 1年, but for no other 1
        self._spellings: set[str] = set()
        for start, end in figure_spans(article):
            span = article[start:end]
            for figure in read_span(span):
                units = {figure.unit}
                if figure.unit == "人":
                    units.update(outcomes_near(article, start, end))
                elif figure.unit in OUTCOMES:
                    units.add("人")
                self._add(figure, units, span, article.endswith(_MORE_THAN, 0, start))

    def _add(self, figure: Figure, units: set[str], span: str, exceeded: bool) -> None:
        if not _is_idiom(figure) or figure.number in ("二", "两") or figure.more:
            for more in {figure.more, figure.more or exceeded}:
                self._units.setdefault((figure.amount, more), set()).update(units)
        elif figure.unit and span not in ("一度", "十分"):
            self._idioms.update((figure.amount, unit) for unit in units)
        else:
            return
        written = plain(span[figure.start : figure.end])
        self._spellings.add(written if _is_negative(figure) else written.lstrip("-"))
        self._spellings.update(_other_spellings(figure))

    def hold(self, span: str, exceeded: bool) -> bool:
        """`exceeded` says that 超 or 逾 comes first, which stands for 多."""
        return all(self._holds(figure, exceeded) for figure in read_span(span))

    def may_yet_hold(self, span: str, rest: str, exceeded: bool) -> bool:
        """Whether a span that does not hold, and the `rest` of the text after it, can grow into one that does."""
        figure = next(figure for figure in read_span(span) if not self._holds(figure, exceeded))
        begun = plain(span[figure.start :] + rest)
        openings = (begun, begun.lstrip("-"))  # the unit may yet show that a hyphen is no sign
        if any(spelling.startswith(openings) and spelling not in openings for spelling in self._spellings):
            return True
        if not rest and span[-1] in _NUMERALS:  # 三十 on the way to 三十五, where the article has 35
            first_digit = str(figure.amount.value).lstrip("-")[0]
            if any(spelling.lstrip("-").startswith(first_digit) for spelling in self._spellings):
                return True
        grown = (span + rest + ending for ending in unit_endings(span + rest))
        return any(self.hold(text[: next(figure_spans(text))[1]], exceeded) for text in grown)

    def _holds(self, figure: Figure, exceeded: bool) -> bool:
        may_be_implied = not figure.unit or figure.unit in IMPLIED
        if (may_be_implied and _is_idiom(figure)) or (figure.amount, figure.unit) in self._idioms:
            return True
        units = self._units.get((figure.amount, figure.more), set())
        if exceeded:
            units = units | self._units.get((figure.amount, True), set())
        if figure.unit in units or self._has_both_ends(figure):
            return True
        if not figure.unit:
            return not all(map(_PART_OF_THE_NUMBER.fullmatch, units))
        if may_be_implied:
            return "" in units
        return figure.unit in MONEY and bool(_MAGNITUDE.fullmatch(figure.number)) and self._has_order_of(figure)

    def _has_both_ends(self, figure: Figure) -> bool:
        """1亿至2亿元 is true of 不低于1亿元，不超过2亿元."""
        if figure.amount.up_to is None:
            return False
        ends = (self._units.get((Amount(end), False), set()) for end in (figure.amount.value, figure.amount.up_to))
        return all(figure.unit in units if figure.unit else units - {""} for units in ends)

    def _has_order_of(self, figure: Figure) -> bool:
        """千万欧元 is true of 1200万欧元."""
        order = figure.amount.value
        if isinstance(order, str):
            return False
        sums = (amount.value for (amount, _), units in self._units.items() if figure.unit in units)
        return any(isinstance(value, Decimal) and order <= value < 10 * order for value in sums)


class Rules:
    """The guarantees for one cleaned article."""

    def __init__(self, article: str) -> None:
        self.article = article
        self._scores = {_score_key(score) for score in _SCORE.findall(article)}
        self._scores |= {"-".join(score.split("-")[::-1]) for score in self._scores if score.count("-") == 1}

    @cached_property
    def _figures(self) -> _Figures:
        return _Figures(self.article)

    def faults(self, text: str, start: int = 0, finished: bool = True) -> Iterator[str]:
        """The kinds of fault in `text[start:]`. An unfinished text may end in a figure or quotation still open."""
        if self._repeats(text, start, finished):
            yield "repeat"
        if any(absent_names(text, self.article, start)):
            yield "name"
        new = text[max(0, start - LONGEST_TAIL - 1) :]
        if not finished and _ORDINARY.fullmatch(new):
            return  # most of a search's questions end here
        if FIGURE_CHARACTER.search(new) or finished:
            if not self._figures_hold(text, start, finished):
                yield "figure"
            if not self._scores_hold(text, start, finished):
                yield "score"
        if finished or _BRACKET.search(new):
            owed = unclosed(text)
            if owed is None or (finished and owed):
                yield "bracket"
        if _UNPRINTABLE.search(text, max(0, start - 4)) or _STUTTER.search(text, max(0, start - 1)):
            yield "character"
        if _DATELINE_END.search(new) and DATELINE.search(text.replace(" ", "")):
            yield "dateline"
        if finished and not any(map(str.isalnum, text)):
            yield "empty"
        elif finished and (_dangles(text) or self._ends_inside_a_word(text)):
            yield "ending"

    def _figures_hold(self, text: str, start: int, finished: bool) -> bool:
        for begin, end in figure_spans(text):
            if end < start - LONGEST_TAIL:
                continue
            span, exceeded = text[begin:end], text.endswith(_MORE_THAN, 0, begin)
            if not self._figures.hold(span, exceeded):
                is_open = not finished and len(text) - end <= LONGEST_TAIL
                return is_open and self._figures.may_yet_hold(span, text[end:], exceeded)
        return True

    def _scores_hold(self, text: str, start: int, finished: bool) -> bool:
        for match in _SCORE.finditer(text):
            if match.end() < start - LONGEST_TAIL or _score_key(match[0]) in self._scores:
                continue
            return not finished and any(score.startswith(_score_key(text[match.start() :])) for score in self._scores)
        half = _HALF_A_SCORE.search(text)
        return not half or half[0] in self.article or any(f"-{half[1]}-" in f"-{score}" for score in self._scores)

    def _ends_inside_a_word(self, text: str) -> bool:
        """Wherever the article has the headline's last two characters, or else its lone last one, the word goes on."""
        tail = text[-2:]
        if tail not in self.article and len(cut(text[-6:])[-1]) == 1:
            tail = text[-1]
        if tail.isascii():
            return False
        ends = list(accumulate(len(part) + len(tail) for part in self.article.split(tail)[:-1]))
        for end in ends:
            start = max(0, end - 8)
            boundaries = accumulate(map(len, cut(self.article[start : end + 8])), initial=start)
            if end in boundaries and not is_foreign(self.article[end - len(tail) :][:3]):
                return False
        return bool(ends)

    def _is_new(self, text: str, end: int) -> bool:
        """Whether the pair before `end` is among four characters of the article that the text has not had yet."""
        phrases = ((start, text[start : start + 4]) for start in range(max(0, end - 4), min(end - 1, len(text) - 3)))
        return any(text.find(phrase) == start and phrase in self.article for start, phrase in phrases)

    def _repeats(self, text: str, start: int, finished: bool) -> bool:
        """Two Chinese characters, or three of any kind that are not inside one figure, for the second time.

        A second sum may have the first one's unit: refused that, a search would write a wrong one.
        In a finished text, they may be part of another phrase of the article: 南方电网发布《数字电网白皮书》.
        """
        for end in range(max(start + 1, 2), len(text) + 1):
            pair, triple = text[end - 2 : end], text[max(0, end - 3) : end]
            if pair[0] == pair[1] and not pair.isascii() and pair not in self.article:
                return True
            if (
                text.find(pair, 0, end - 2) < 0
                or ends_in_a_new_sum(text[:end])
                or (finished and self._is_new(text, end))
            ):
                continue
            if pair.isalpha() and min(pair) >= "\u3400":
                return True
            if not (triple.isascii() and triple.isalnum()) and text.find(triple, 0, end - 3) >= 0:
                return True
            if end >= 8 and text.find(text[end - 4 : end], 0, end - 4) >= 0:
                return True
        return False
