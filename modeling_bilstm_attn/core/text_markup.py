"""HTML, Markdown and entities to plain text, with a blank line between blocks."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from html.entities import html5
from html.parser import HTMLParser
from typing import Any

from .text_traced import Piece, Traced

_BREAK = "\n\n"
_CODE = {"script", "style", "template"}
_AROUND = set("title h1 nav aside footer figcaption caption noscript button select textarea svg iframe rt rp".split())
_MAIN = {"article", "main"}
_CELLS = {"td", "th"}
_BLOCKS = {
    *"p br hr div section header figure blockquote pre center ul ol li dl dt dd table tr body paragraph".split(),
    *"title h1 h2 h3 h4 h5 h6 nav aside footer figcaption caption".split(),
    *_MAIN,
}
_INLINE = set("a b i u em strong span font img sub sup small mark code html head video".split())

# These patterns only decide what a parser is shown. Every repeat is bounded or possessive, to stay linear.
_ATTRIBUTES = r"""(?:\s*+(?:[\w:@.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+|["';,])){0,64}+\s*+/?>"""
_NAMES = "|".join(sorted(_CODE | _AROUND | _CELLS | _BLOCKS | _INLINE))
_HAS_HTML = re.compile(rf"<(?:/?(?:{_NAMES})(?: ?/?>|(?=\s[^<>=]{{1,99}}=){_ATTRIBUTES})|!--|!doctype)", re.I | re.A)
_NOT_A_TAG = re.compile(rf"<(?!/?[a-z][\w:-]*+(?=[\s/>]){_ATTRIBUTES}|!--|[!?][a-z][^<>]*+>)", re.I | re.A)
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]\w{1,30};|nbsp)")
# Not the stars that hide a name or a number: 张**、李**, 138****1234.
_BOLD = re.compile(r"\*\*(?<!\*\*\*)(?![\s*，、。,)）])[^*\n]{1,300}+\*\*(?!\*)")
_LINK = re.compile(r"\]\((?:https?:|[./#]|[\w/-]{1,200}\.[a-z])", re.A)
_MARKDOWN_LINE = re.compile(
    r"\n(?:#{1,6} [^#\n]++(?!#)|> |```|[-*+] [^\n]++\n++[-*+] |[-=]{3,}+\r?\n|\|? ?:?-{3,}+:? ?\|"
    r"|\*[^*\n]++\*\r?\n|!\[)"
)
_LINE_END = re.compile(r"\r\n?|\n")
_TARGET = re.compile(r"[^\]\n]{0,9}\](?:\([^)]{0,2000}\)|\[[^\]]{0,99}\])")


class _Page(HTMLParser):
    """Collects the pieces of a page's text, and those that may be its story."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source, self._open = source, Counter[str]()
        self.everything: list[Piece] = []
        self.body: list[Piece] = []
        self.main: list[Piece] = []
        # The parser reads a copy of the same length on one line, so that its column is an index. It must not see
        # entities, nor a `<` that opens nothing: it would swallow the prose after `a<b`, and in quadratic time.
        shown = _NOT_A_TAG.sub("?", source).replace("&", "?").replace("\n", " ")
        closed, end, rest = shown.rpartition("-->")
        self.feed(closed + end + rest.replace("<!--", "?!--"))
        self.close()

    def _add(self, text: str) -> None:
        piece, inside = (self.getpos()[1], text), self._open.keys()
        if inside.isdisjoint(_CODE):
            self.everything.append(piece)
            if text == _BREAK or inside.isdisjoint(_AROUND):
                self.body.append(piece)
                if text == _BREAK or not inside.isdisjoint(_MAIN):
                    self.main.append(piece)

    def _separate(self, tag: str) -> None:
        if tag in _BLOCKS or tag in _CELLS:
            self._add(_BREAK if tag in _BLOCKS else " ")

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._separate(tag)
        self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self._open[tag] -= 1
        if self._open[tag] <= 0:
            del self._open[tag]
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        start = self.getpos()[1]
        text = self._source[start : start + len(data)]
        # Outside <p> a line break may be meant: many a plain text has a few tags in it.
        self._add(text.replace("\n", " ").replace("\r", " ") if "p" in self._open else text)


def _letters(pieces: list[Piece]) -> int:
    return sum(sum(map(str.isalnum, text)) for _, text in pieces)


def _from_html(source: Traced) -> Traced:
    page = _Page(source.text)
    # A page may keep only its teasers or comments in <article>.
    if 4 * _letters(page.main) > (in_body := _letters(page.body)):
        return source.rebuilt(page.main)
    return source.rebuilt(page.body if in_body else page.everything)


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt  # plain text need not wait for it

    # An indent opens a paragraph in Chinese, not code. Tags and entities are read afterwards.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return parser.disable(["code", "entity", "text_join"])


def _markdown_pieces(text: str) -> Iterator[Piece]:
    """The parser gives only the lines of each block, so its words are looked up in them, in order."""
    lines = [0, *(match.end() for match in _LINE_END.finditer(text)), len(text)]
    at = end = 0
    for block in _markdown().parse(text):
        if block.map:
            at, end = max(at, lines[block.map[0]]), lines[block.map[1]]
        for token in block.children or []:
            found = text.find(token.content, at, min(end, at + len(token.content) + 2000))
            start, at = (at, at) if found < 0 else (found, found + len(token.content))
            if token.type in ("image", "link_close"):
                at = target.end() if (target := _TARGET.match(text, at, end)) else at
            else:
                yield start, "\n" if token.type in ("softbreak", "hardbreak") else token.content
        if block.nesting < 0:
            yield at, " " if block.tag in _CELLS else _BREAK


def _is_markdown(text: str) -> bool:
    return bool(("*" in text and _BOLD.search(text)) or _LINK.search(text) or _MARKDOWN_LINE.search(f"\n{text}"))


def _from_markdown(source: Traced) -> Traced:
    plain = source.rebuilt(_markdown_pieces(source.text))
    # CommonMark takes no bold that ends in punctuation before a letter, as Chinese often does: **注意：**今天.
    pieces, end = [], 0
    for bold in _BOLD.finditer(plain.text):
        pieces += [(end, plain.text[end : bold.start()]), (bold.start() + 2, bold[0][2:-2])]
        end = bold.end()
    return plain.rebuilt([*pieces, (end, plain.text[end:])])


def _character(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]}") if entity[1][0] == "#" else html5.get(entity[1], html.unescape(entity[0]))


def without_markup(source: Traced) -> Traced:
    if "<![CDATA[" in source.text:
        source = source.sub(_CDATA, "")
    if _is_markdown(source.text) and not _HAS_HTML.match(source.text.lstrip()):
        source = _from_markdown(source)
    for _ in range(2):  # feeds escape their HTML
        if "<" in source.text and _HAS_HTML.search(source.text):
            source = _from_html(source)
        if "&" not in source.text:
            break
        source = source.sub(_ENTITY, _character)
    return source
