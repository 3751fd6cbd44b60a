"""What is done to a text before it is cut into words."""

import re

from .text_furniture import DATELINE
from .text_markup import without_markup
from .text_script import is_traditional, respell, to_simplified
from .text_spacing import in_lines, uncut
from .text_story import story_of
from .text_traced import Traced

__all__ = ["DATELINE", "clean", "clean_positions", "restore"]

_OUTER_OR_DOUBLED = re.compile(r"^\s+|\s(?=\s|$)")
_LINE_BREAK = re.compile("\n")
_SPACE_IN_PROSE = re.compile(r" (?:(?<![\x00-\x7f] )|(?![!-~]))")
_LONGEST_HEADLINE = 64


def _tidy(simplified: Traced, is_article: bool) -> Traced:
    lines = in_lines(uncut(simplified))
    line = story_of(lines) if is_article else lines.sub(_LINE_BREAK, " ")
    # In a headline a space separates clauses; in prose it matters only between Latin words.
    is_prose = is_article and ("。" in line.text or len(line.text) - line.text.count(" ") > _LONGEST_HEADLINE)
    return line.sub(_SPACE_IN_PROSE if is_prose else _OUTER_OR_DOUBLED, "")


def _clean(source: Traced, is_article: bool) -> Traced:
    text, places = without_markup(source)
    return _tidy(Traced(to_simplified(text) if is_traditional(text) else text, places), is_article)


def clean(text: str, is_article: bool = True) -> str:
    """`text` as plain, simplified, uncut text on one line; of an article, only the story."""
    return _clean(Traced(text), is_article).text


def clean_positions(text: str, is_article: bool = True) -> list[int]:
    """For each character of `clean(text)`, its index in `text`."""
    return list(_clean(Traced(text, range(len(text))), is_article).places or [])


def restore(headline: str, article: str) -> str:
    """A headline that was made from `clean(article)`, in the article's own characters."""
    plain = without_markup(Traced(article)).text
    if not is_traditional(plain):
        return headline
    simplified = to_simplified(plain)
    story, places = _tidy(Traced(simplified, range(len(plain))), is_article=True)
    own = (plain[i] if simplified[i] == kept else kept for kept, i in zip(story, places or [], strict=True))
    return respell(headline, story, "".join(own))
