"""Which paragraphs, and which part of each, are the story."""

import re
from itertools import pairwise
from typing import NamedTuple

from .text_furniture import (
    BRACKETED_CREDIT,
    BRACKETS,
    CAPTION_SENTENCE,
    CREDIT,
    NOTICE,
    OPENING,
    OPENING_HINT,
    PHOTO_CREDIT,
    SPACED_HINT,
    SPACED_OPENING,
    TAG,
)
from .text_traced import Piece, Traced

_CLOSERS = "”’」』\"')）】》 "
_STOPS = tuple("。！？!?…．.")
_PAUSES = tuple("，：、；,:;—")
_SENTENCES = re.compile(r".*[。！？!?][”’」』\"]*")
_WORD = re.compile(r"[^\W_]")
_HAN = re.compile("[\u4e00-\u9fff]")
_LONGEST_OPENING = 200
_MOST_OPENINGS = 8
_HINT_WITHIN = 32
_LONGEST_CAPTION = 120
_LONGEST_TITLE = 50
_LONGEST_CRY = 30
_LONGEST_LABEL = 12  # a column's name, or a link in a menu
_MOST_TITLES = 3


class _Paragraph(NamedTuple):
    start: int
    text: str


def _is_closed(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_STOPS)


def _opening_length(text: str, takes_tags: bool) -> int:
    """Of one dateline, byline, caption or tag."""
    head = text[:_LONGEST_OPENING]
    if " " in head and SPACED_HINT.search(head, 0, _LONGEST_CAPTION) and (found := SPACED_OPENING.match(head)):
        return found.end()
    bare = head.replace(" ", "")
    found = OPENING.match(bare) if OPENING_HINT.search(bare, 0, _HINT_WITHIN) else None
    if not (found := found or (TAG.match(bare) if takes_tags else None)):
        return 0
    end = found.end()
    while (missing := found.end() - end + head.count(" ", 0, end)) > 0:
        end += missing
    return end


def _without_opening(start: int, text: str, is_first: bool) -> _Paragraph:
    for count in range(_MOST_OPENINGS):
        if not (length := _opening_length(text, is_first or count > 0)):
            break
        rest = text[length:].lstrip()
        start, text = start + len(text) - len(rest), rest
    return _Paragraph(start, text)


def _without_ending(text: str, keeps_captions: bool) -> str:
    """Without the credit after its last sentence; nothing, if it is all a credit, a caption or a notice."""
    if len(text) < _LONGEST_OPENING and NOTICE.match(text):
        return ""
    if text.endswith("。") and not text.startswith(("原标题", "本文原")):
        return text
    story = found[0] if (found := _SENTENCES.match(text)) and not text.startswith("原标题") else ""
    rest = text[len(story) :].replace(" ", "")
    if not rest or len(rest) > _LONGEST_CAPTION:
        return text
    if not keeps_captions and len(text) <= _LONGEST_CAPTION and PHOTO_CREDIT.search(rest):
        return ""
    return story if CREDIT.match(rest) or BRACKETS.match(rest) or NOTICE.match(rest) else text


def _is_title(text: str, story_size: int) -> bool:
    if len(text) > _LONGEST_TITLE or "。" in text or text.endswith(_PAUSES):
        return False
    if not _is_closed(text):
        return True
    is_cry = text[-1] in "！？!?" and len(text) <= _LONGEST_CRY and "，" not in text
    return is_cry and story_size > 4 * len(text)


def _without_titles(paragraphs: list[_Paragraph], size: int) -> list[_Paragraph]:
    titles = 0
    for index, (start, text) in enumerate(paragraphs):
        is_title = _is_title(text, size - start)
        titles += is_title and len(text) > _LONGEST_LABEL
        if titles > _MOST_TITLES:  # a list, or a story told in short lines
            return paragraphs[1:] if any("。" in text for _, text in paragraphs) else paragraphs
        if not is_title:
            rest = paragraphs[index:]
            is_story = any(len(text) > _LONGEST_TITLE or _SENTENCES.match(text) for _, text in rest)
            return rest if is_story else paragraphs
    return paragraphs


def _paragraphs(text: str) -> list[_Paragraph]:
    paragraphs, start = [], 0
    for line in text.split("\n"):
        if words := line.strip():
            paragraphs.append(_Paragraph(start + line.index(words[0]), words))
        start += len(line) + 1
    return paragraphs


def _story(paragraphs: list[_Paragraph], keeps_captions: bool) -> list[_Paragraph]:
    kept: list[_Paragraph] = []
    is_first = True
    for start, text in paragraphs:
        start, text = _without_opening(start, _without_ending(text, keeps_captions), is_first)
        if _WORD.search(text):
            kept.append(_Paragraph(start, text))
            is_first = is_first and _is_title(text, _LONGEST_OPENING)
    return kept


def _joined(paragraphs: list[_Paragraph]) -> list[Piece]:
    pieces: list[Piece] = []
    for (start, text), (_, following) in pairwise(paragraphs):
        pieces.append((start, text))
        if (text[-1] + following[0]).isascii():
            pieces.append((start + len(text), " "))
        elif not _is_closed(text) and not text.endswith(_PAUSES):
            pieces.append((start + len(text), "。"))
    return pieces + paragraphs[-1:]


def story_of(lines: Traced) -> Traced:
    """The story in a text with a paragraph to a line, on one line. A text that is all furniture is kept whole."""
    if _HAN.search(lines.text):
        source = lines.sub(BRACKETED_CREDIT, "").sub(CAPTION_SENTENCE, "")
        paragraphs = _paragraphs(source.text)
        # The story of a photograph is its caption.
        if story := _story(paragraphs, keeps_captions=False) or _story(paragraphs, keeps_captions=True):
            return source.rebuilt(_joined(_without_titles(story, len(source.text))))
    return lines.rebuilt(_joined(_paragraphs(lines.text)))
