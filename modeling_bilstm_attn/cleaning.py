"""What is removed from a text before it is cut into words."""

import re

_DATE = r"(?:\d{4}年)?(?:\d{1,2}月)?\d{1,2}日"
_NAME = r"(?:腾讯|(?![据讯])[\u4e00-\u9fffA-Za-z])"
_DESK = r"(?:体育|娱乐|科技|财经|新闻)"
_OUTLET = rf"{_NAME}{{0,10}}?(?:{_DESK}|网站|在线|客户端|[网社报吧刊台])"
# Written for text without spaces, so that spacing cannot change what it matches.
DATELINE = re.compile(
    rf"(?:来源[:：])?据?{_OUTLET}(?:{_NAME}{{0,8}}?{_DATE}(?:电|讯|消息(?=[:：(（]))|快?讯)"
    rf"|{_NAME}{{1,6}}?{_DESK}{_DATE}报道"
    rf"|{_NAME}{{1,6}}?(?:网|客户端)消息(?=[:：(（])"
    rf"|(?:北京时间)?{_DATE}(?:凌晨|上午|下午|晚间?)?讯|据?新华社电(?![影视话信力])"
)
_BYLINE = r"[(（][\u4e00-\u9fff][^()（）。]{1,30}[)）]"
_OPENING = re.compile(rf"(?:(?:{DATELINE.pattern}|{_BYLINE})[:：,，]?)*")

_INVISIBLE = r"\s\u200b\u2060\ufeff"
_WHITE = re.compile(rf"[{_INVISIBLE}]+")
_GAP = re.compile(rf"(?:[{_INVISIBLE}]|\[微博\])+")
_LONGEST_HEADLINE = 64
_LONGEST_OPENING = 200


def _spans(text: str, is_article: bool) -> list[tuple[int, int]]:
    """The stretches of `text` that are kept, between gaps and after any dateline."""
    edges = [0, *(edge for gap in _GAP.finditer(text) for edge in gap.span()), len(text)]
    spans = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
    if not is_article:
        return spans
    head = "".join(text[a : min(b, a + _LONGEST_OPENING)] for a, b in spans[:_LONGEST_OPENING])
    opening = _OPENING.match(head[:_LONGEST_OPENING])
    skip = opening.end() if opening else 0
    for i, (a, b) in enumerate(spans):
        if skip < b - a:
            return [(a + skip, b), *spans[i + 1 :]]
        skip -= b - a
    return []


def _pieces(text: str, is_article: bool) -> list[tuple[int, str]]:
    """The cleaned text in pieces, each with its place in `text`."""
    spans = _spans(text, is_article)
    is_prose = is_article and ("。" in text or sum(b - a for a, b in spans) > _LONGEST_HEADLINE)
    pieces: list[tuple[int, str]] = []
    end = 0
    for a, b in spans:
        # In a headline a space separates clauses; in prose it matters only between Latin words.
        if end and _WHITE.search(text, end, a) and (not is_prose or (text[end - 1] + text[a]).isascii()):
            pieces.append((end, " "))
        pieces.append((a, text[a:b]))
        end = b
    return pieces


def clean(text: str, is_article: bool = True) -> str:
    """`text` without stray white space and, if it is an article, without its dateline."""
    return "".join(piece for _, piece in _pieces(text, is_article))


def clean_positions(text: str, is_article: bool = True) -> list[int]:
    """For each character of `clean(text)`, its index in `text`."""
    return [start + i for start, piece in _pieces(text, is_article) for i in range(len(piece))]
