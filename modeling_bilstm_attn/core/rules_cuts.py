"""Whether a cut turns its source around: it drops a word that governs what it keeps, or moves a figure.

Places are offsets in the passage's text. The rules go by words and punctuation, so they err on the side of refusing.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import rjieba

from .text_cuts import GLUE, Cut, Passage
from .text_words import cut as cut_words

Span = tuple[int, int]


def _any_of(words: str) -> str:
    return "|".join(words.split())


_NEGATES_NOTHING = _any_of("""
不断.* 不少 不仅.* 不但 不只.* 不止 不光 不过 不久.* 不同.* 不错 不管.* 不论.* 不得不 不得已 不禁 不锈钢 不动产 不良.*
不幸 不慎 不懈.* 不俗 不惜 不时 不已 不乏 不菲 不凡 不小 不明 不当 不正之风 不可思议 不可或缺 不约而同 不折不扣 不知不觉
不法.* 不负.* 不愧.* 不妨 不然 不停 不列颠.* 不来梅 不莱梅 未来.* 未成年.* 没想到 没错 没收 要不 莫不 无不
""")
_NEGATIONS = _any_of("""
[不未没].* .[不未没] .没有 [并毫暂绝尚][无非] 无 非 别 勿 切勿 无[法缘需须意望力权心] 难以 很难 拒绝 禁止 严禁 避免
放弃 反对
""")
_HEDGES = _any_of(
    "可能 很?有?可能 或 或将 或许 也许 恐 恐怕 有望 疑 疑似 似乎 涉嫌 拟 计划 打算 考虑 险些 差点 是否 能否"
)
_CONDITIONS = _any_of("如果.* 若 若是 假如 假设 假若 倘若 如若 一旦 要是 除非 万一 只要")
_RUMOURS = _any_of("网传 据传 传闻 传言 谣传 谣言 盛传 相传 谎称 假称")
_DENIALS = _any_of("否认 辟谣 驳斥")
_FORWARD = re.compile(
    f"(?!(?:{_NEGATES_NOTHING})$)(?:(?P<negation>{_NEGATIONS})|(?P<hedge>{_HEDGES})"
    f"|(?P<condition>{_CONDITIONS})|(?P<rumour>{_RUMOURS})|(?P<denial>{_DENIALS}))"
)
_SPLIT_RUMOUR = re.compile("网传|据传")  # jieba has them as two words
_REFUTES = re.compile(
    "不属?实(?![施现行际用])|[系是为属]谣言|假(?:消息|新闻)|子虚乌有|(?:否认|辟谣)(?=了?(?:[这此该上]|\\W|$))"
)
_POINTS_BACK = re.compile("对此|[该此]消息|这一|上述|随后|[但却]|然而|不过")
_UNDOES = re.compile(
    "的?可能性|的(?:传闻|传言|谣言|话(?![题语剧]))|未果|未遂|失败|告吹|无效|[被遭]到?(?:拒|否|驳回|取消)|吗|[？?]"
)
_ASKS = re.compile("[吗呢何啥谁哪否怎]|什么")  # then the question mark adds nothing
_ABOUT_A_RUMOUR = re.compile("针对|对于|关于|[^，]*的(?:消息|说法|传闻|传言)")

_SENTENCE_END = re.compile("[。！？!?]+")
_CLAUSE_END = re.compile(r"[，；：。！？;!?]|,(?!\d{3})")
_NO_AMOUNT = re.compile(r"[A-Za-z]|.*(?:[年月日号时届]|(?<![分基])点)$|\d{4}(?:[-–]\d+)?$|\D$|一\D$")
_NO_SUBJECT = re.compile(
    "[全本单主客半首末][场节]|全[国省市球美]|比赛|大?比分|总比分|数据|分球|命中|冠军|同比|环比|平均|累计"
)
_LONGEST_NAME = 6
_SHARED = 4  # characters that two stretches must not have in common


class Scope(NamedTuple):
    """Whoever keeps text from `start` to `end` must keep the governing `word` too."""

    word: Span
    start: int
    end: int


@lru_cache(2**15)
def _kind(word: str) -> str | None:
    match = _FORWARD.fullmatch(word)
    return match and match.lastgroup


@lru_cache(2**12)
def _tagged(text: str) -> list[tuple[str, str]]:
    return [(word, tag) for word, tag in rjieba.tag(text, True) if word.isalnum()]


def _nouns(text: str, names_only: bool = False) -> list[str]:
    kinds = ("nr", "ns", "nt", "nz", "eng") if names_only else ("n", "j", "eng")
    return [
        word for word, tag in _tagged(text) if tag.startswith(kinds) and not (word.isdigit() or _NO_SUBJECT.match(word))
    ]


def _holds(spans: Sequence[Span], word: Span) -> bool:
    return any(start <= word[0] and word[1] <= end for start, end in spans)


class CutRules:
    """For one article. A sentence is analysed when a cut first touches it."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._text = passage, passage.text
        self._sentences, self._clauses = (
            sorted({0, *(mark.end() for mark in marks.finditer(self._text)), len(self._text)})
            for marks in (_SENTENCE_END, _CLAUSE_END)
        )
        self._forward: dict[Span, list[Scope]] = {}
        self._backward: dict[Span, list[Scope]] = {}

    def sentence(self, place: int) -> Span:
        return self._around(self._sentences, place)

    def clause(self, place: int) -> Span:
        return self._around(self._clauses, place)

    @staticmethod
    def _around(bounds: Sequence[int], place: int) -> Span:
        index = min(bisect_right(bounds, place), len(bounds) - 1)
        return bounds[index - 1], bounds[index]

    def may_add(self, cut: Cut) -> bool:
        """Whether the last stretch may follow the others."""
        spans = list(map(self._passage.span, cut))
        if self._drops_a_governor(spans):
            return False
        return len(cut) == 1 or not (
            self._repeats(spans) or self._lends_a_governor(spans) or self._moves_a_figure(spans, cut[-1].join == GLUE)
        )

    def may_stop(self, cut: Cut) -> bool:
        """Whether the headline keeps what undoes its stretches afterwards, as in …的消息不实."""
        spans = list(map(self._passage.span, cut))
        for index, (start, end) in enumerate(spans):
            if end - start <= _LONGEST_NAME and index + 1 < len(spans):
                continue  # a subject claims nothing
            scopes = self._scopes_behind(self.sentence(start))
            if any(start < scope.end and scope.start < end and not _holds(spans, scope.word) for scope in scopes):
                return False
        return True

    def allows(self, cut: Cut) -> bool:
        return all(self.may_add(cut[:length]) for length in range(1, len(cut) + 1)) and self.may_stop(cut)

    def _scopes_ahead(self, sentence: Span) -> list[Scope]:
        if sentence not in self._forward:
            words = cut_words(self._text[slice(*sentence)])
            spans = pairwise(accumulate(map(len, words), initial=sentence[0]))
            found = [(span, kind) for span, kind in zip(spans, map(_kind, words), strict=True) if kind]
            found += [(match.span(), "rumour") for match in _SPLIT_RUMOUR.finditer(self._text, *sentence)]
            self._forward[sentence] = [Scope(word, word[1], self._reach(word, kind, sentence)) for word, kind in found]
        return self._forward[sentence]

    def _reach(self, word: Span, kind: str, sentence: Span) -> int:
        clause = self.clause(word[0])
        if self._text.startswith("的", word[1]):  # 不佳的球队: it only describes
            return word[1] if kind == "negation" else clause[1]
        if kind == "condition":
            semicolon = self._text.find("；", word[1], sentence[1])
            return sentence[1] if semicolon < 0 else semicolon
        if kind == "rumour" and not _ABOUT_A_RUMOUR.match(self._text, *clause):
            return sentence[1]
        if kind == "denial" and self._text[word[1] : clause[1] - 1] in ("", "了", "称", "说"):
            return self.clause(clause[1])[1] if self._text[clause[1] - 1] == "：" else clause[1]
        return clause[1]

    def _scopes_behind(self, sentence: Span) -> list[Scope]:
        if sentence not in self._backward:
            text, (start, end) = self._text, sentence
            scopes = [Scope(m.span(), self.clause(m.start())[0], m.start()) for m in _UNDOES.finditer(text, start, end)]
            scopes = [one for one in scopes if text[one.end] not in "？?" or not _ASKS.search(text, one.start, one.end)]
            scopes += [Scope(m.span(), start, m.start()) for m in _REFUTES.finditer(text, start, end)]
            later = _REFUTES.search(text, end, self.sentence(end)[1])
            if later and _POINTS_BACK.search(text, end, later.end() + 3):
                scopes.append(Scope(later.span(), start, end))
            self._backward[sentence] = scopes
        return self._backward[sentence]

    def _drops_a_governor(self, spans: Sequence[Span]) -> bool:
        *earlier, (start, _) = spans
        before = self._text[slice(*earlier[-1])] if earlier else ""
        return any(
            not (_holds(earlier, scope.word) or before.endswith(self._text[slice(*scope.word)]))
            for scope in self._scopes_ahead(self.sentence(start))
            if scope.word[0] < start < scope.end
        )

    def _negations(self, place: int) -> dict[Span, str]:
        """Those that govern `place`."""
        scopes = (one for one in self._scopes_ahead(self.sentence(place)) if one.start <= place < one.end)
        return {one.word: word for one in scopes if _kind(word := self._text[slice(*one.word)]) == "negation"}

    def _lends_a_governor(self, spans: Sequence[Span]) -> bool:
        """A 不 at the end of one stretch would govern the next, which the article's may not."""
        (_, end), (start, _) = spans[-2:]
        lent = {word for span, word in self._negations(end).items() if span[1] == end and self._text[end].isalnum()}
        return bool(lent - {*self._negations(start).values()})

    def _repeats(self, spans: Sequence[Span]) -> bool:
        *earlier, last = (self._text[start:end] for start, end in spans)
        runs = [last[start : start + _SHARED] for start in range(max(1, len(last) - _SHARED + 1))]
        doubled = any(last.startswith(earlier[-1][-length:]) for length in (2, 3))
        return doubled or (len(last) > 1 and any(run in text for text in earlier for run in runs))

    def _amounts(self, start: int, end: int) -> Iterator[Span]:
        """The figures that measure something, unlike a date, a round or a Latin word."""
        for a, b in self._passage.figures:
            if start <= a and b <= end and not _NO_AMOUNT.match(self._text[a:b]) and self._text[a - 1 : a] != "第":
                yield a, b

    def _moves_a_figure(self, spans: Sequence[Span], glued: bool) -> bool:
        text, (_, previous_end), (start, end) = self._text, *spans[-2:]
        clause, before = self.clause(start), self.clause(previous_end - 1)
        leaves_its_clause = text[previous_end : previous_end + 1].isalnum() and not clause[0] <= previous_end <= start
        if glued and leaves_its_clause and any(a < previous_end <= b for a, b in self._amounts(*before)):
            return True  # 3人|死亡, from 3人受伤，1人死亡
        if not (figure := next(self._amounts(start, min(end, clause[1])), None)):
            return False
        said = " ".join(text[a:b] for a, b in spans)
        # Where what went before has a figure of its own, half a subject is not enough: 苹果价格 is not 猪肉价格.
        enough = all if any(self._amounts(*before)) else any

        def is_named(nouns: Sequence[str]) -> bool:
            return enough(noun in said or (enough is any and (noun[:2] in said or noun[-2:] in said)) for noun in nouns)

        if clause[0] < previous_end <= start:  # only an aside is left out, unless that has a figure and a name
            skips_a_figure = any(self._amounts(previous_end, start))
            return skips_a_figure and any(name not in said for name in _nouns(text[previous_end:start], True))
        has_own_subject = bool(_nouns(text[start : figure[0]]))
        if dropped := _nouns(text[clause[0] : start], names_only=has_own_subject):
            return not is_named(dropped)
        return not has_own_subject and self._follows_another_subject(clause[0], is_named)

    def _follows_another_subject(self, place: int, is_named: Callable[[Sequence[str]], bool]) -> bool:
        """Whether the clause at `place` goes on from one with a figure, whose subject the headline does not have."""
        opening = self.sentence(place)[0]
        while place > opening:
            place, end = self.clause(place - 1)
            figure = next(self._amounts(place, end), None)
            if nouns := _nouns(self._text[place : figure[0] if figure else end]):
                if is_named(nouns):
                    return False
                if figure:
                    return True
        return False
