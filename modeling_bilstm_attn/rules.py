"""What a headline may say, given its article. Text in, verdict out: nothing here knows of tensors."""

import re
from collections.abc import Iterator
from itertools import accumulate

from .cleaning import DATELINE
from .names import absent_names, is_foreign
from .tokenization_bilstm_attn import cut

_ALNUM = "0-9A-Za-zÀ-ÖØ-öø-ɏ０-９Ａ-Ｚａ-ｚ"
# A number or Latin word, whole: 3.5 is not 3, and 5000万 is not 5000亿.
_FIGURE = re.compile(rf"[{_ALNUM}]+(?:\.\d[{_ALNUM}]*|(?<=\d),\d{{3}}(?!\d))*(?:(?<=\d)[%万亿])?")
_UNFINISHED = re.compile(r"\.?|,\d{0,2}")
_LONGEST_TAIL = 3  # characters after a figure that may yet turn out to be part of it
_HAS_FIGURE = re.compile(f"[{_ALNUM}]")
_LINK = re.compile("[-:：比–—－]")
_SCORE = re.compile(rf"(?<!\d)\d+(?:\.\d+)?(?: ?{_LINK.pattern} ?\d+(?:\.\d+)?)+")
_HALF_A_SCORE = re.compile(r"(\d+)[-–－]$")
_NUMERAL = re.compile("[三四五六七八九]")
_DATELINE_END = re.compile("[讯电道息]")
_ORDINARY = re.compile(f"(?:(?!{_NUMERAL.pattern}|{_DATELINE_END.pattern})[\u4e00-\u9fff])+")
_DIGITS = dict(zip("三四五六七八九", "3456789", strict=True))

_CLOSERS = dict(zip("“‘《〈（(【[「『{\"'", "”’》〉）)】]」』}\"'", strict=True))
_BRACKET = re.compile(rf"(?![a-zA-Z]'[a-z])[{re.escape(''.join([*_CLOSERS, *_CLOSERS.values()]))}]")
PAUSES = " ，,、：:；;。.|｜"
_LOOSE = PAUSES + "-–—－+&/·=@"
_JOINING_WORDS = set("与 和 及 或 以及 被 把 在 向 从 为 于 但 而 因 因为 是 让 基于 对于 关于".split())
_FRAGMENT = re.compile(r"[ ，,！!][\u4e00-\u9fff]{1,3}$")
_STUTTER = re.compile(
    rf"^[{re.escape(_LOOSE)}！!？?]|[{re.escape(PAUSES)}][{re.escape(PAUSES.strip())}]|  |[“‘《（(【\[][ ”’》）)】\]]"
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd]|</?s>|<pad>")

FAULTS = ("figure", "score", "repeat", "bracket", "character", "dateline", "empty", "ending", "name")


def _score_key(score: str) -> str:
    return _LINK.sub("-", score.replace(" ", ""))


def _unclosed(text: str) -> list[str] | None:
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


class Rules:
    """The guarantees for one cleaned article."""

    def __init__(self, article: str) -> None:
        self.article = article
        self._figures = set(_FIGURE.findall(article))
        self._scores = {_score_key(score) for score in _SCORE.findall(article)}
        self._scores |= {"-".join(score.split("-")[::-1]) for score in self._scores if score.count("-") == 1}

    def faults(self, text: str, start: int = 0, finished: bool = True) -> Iterator[str]:
        """The kinds of fault in `text[start:]`. An unfinished text may end in a figure or quotation still open."""
        if self._repeats(text, start):
            yield "repeat"
        if any(absent_names(text, self.article, start)):
            yield "name"
        new = text[max(0, start - _LONGEST_TAIL - 1) :]
        if not finished and _ORDINARY.fullmatch(new):
            return  # most of a search's questions end here
        if _HAS_FIGURE.search(new) or finished:
            if not self._figures_hold(text, start, finished):
                yield "figure"
            if not self._scores_hold(text, start, finished):
                yield "score"
        for numeral in _NUMERAL.findall(text, start):
            if numeral not in self.article and _DIGITS[numeral] not in self._figures:
                yield "figure"
        if finished or _BRACKET.search(new):
            owed = _unclosed(text)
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
        for match in _FIGURE.finditer(text):
            if match.end() < start - _LONGEST_TAIL or match[0] in self._figures:
                continue
            may_grow = not finished and _UNFINISHED.fullmatch(text, match.end())
            return bool(may_grow) and any(figure.startswith(text[match.start() :]) for figure in self._figures)
        return True

    def _scores_hold(self, text: str, start: int, finished: bool) -> bool:
        for match in _SCORE.finditer(text):
            if match.end() < start - _LONGEST_TAIL or _score_key(match[0]) in self._scores:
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

    def _repeats(self, text: str, start: int) -> bool:
        """Two Chinese characters, or three of any kind that are not inside one figure, for the second time."""
        for end in range(max(start + 1, 2), len(text) + 1):
            pair, triple = text[end - 2 : end], text[max(0, end - 3) : end]
            if pair[0] == pair[1] and not pair.isascii() and pair not in self.article:
                return True
            if text.find(pair, 0, end - 2) < 0:
                continue
            if pair.isalpha() and min(pair) >= "\u3400":
                return True
            if not (triple.isascii() and triple.isalnum()) and text.find(triple, 0, end - 3) >= 0:
                return True
            if end >= 8 and text.find(text[end - 4 : end], 0, end - 4) >= 0:
                return True
        return False
