"""What white space means: a cut between words, a wrapped line, or the end of a paragraph."""

import re

from .text_traced import Traced

_INVISIBLE = "\u200b\u2060\ufeff"
_WHITE = re.compile(rf"[\s{_INVISIBLE}][\s{_INVISIBLE}]*")  # `+` would scan more slowly
_BREAK = re.compile("[\n\r\x85\u2028\u2029]|\u3000\u3000")
_LINK_TAG = re.compile(r"\[微博\]")
_HAN_WORD = re.compile(r"\S*[\u4e00-\u9fff]\S*")
_CUT = re.compile(r" (?:(?<![A-Za-z0-9] )|(?! ?[A-Za-z0-9]))")
_CUT_IN_CHINESE = re.compile(r"[^\x00-\x7f] (?=[^\x00-\x7f])")  # many publishers space only Latin words and figures
_CUT_IN_WORD = re.compile(r" (?<=(?<!\S)\S )(?=\S(?!\S))")
_IN_LATIN = re.compile(r"[A-Za-z,]\r?\n(?!\d+[年月日])[A-Za-z0-9]|[0-9]\r?\n[A-Za-z]")
_SAMPLE = 300
_WRAP_WIDTHS = range(10, 161)  # in characters
_LONG_LINE = 40


def uncut(source: Traced) -> Traced:
    """Join a text that a corpus has cut into words or characters."""
    sample = source.text[:_SAMPLE]
    if sample.count(" ") < max(3, len(sample) // 8):
        return source
    words = _HAN_WORD.findall(sample)
    size = sum(map(len, words))
    if size == len(words) > 1:
        source = source.sub(_CUT_IN_WORD, "")
    elif len(words) < 3 or size > 3 * len(words) or len(_CUT_IN_CHINESE.findall(sample)) < 2:
        return source
    return source.sub(_CUT, "")


def _columns(line: str) -> int:
    return len(line.rstrip().encode("gbk", "replace"))


def _wrapped_ends(text: str) -> set[int]:
    """Where the full lines end, if most lines stop at one column, some of them in mid-sentence."""
    lines = text.split("\n")
    if len(lines) < 3 or max(map(len, lines)) not in _WRAP_WIDTHS:
        return set()
    # Some tools count characters, others columns.
    for widths in ([2 * len(line.rstrip()) for line in lines], list(map(_columns, lines))):
        widest, ends, end, broken = max(widths), set(), 0, []
        for line, width in zip(lines[:-1], widths, strict=False):
            if width >= widest - 2 - widest // 20:
                ends.add(end + len(line := line.rstrip()))
                broken += [line] if line[-1:].isalnum() else []
            end = text.index("\n", end) + 1
        is_prose = len(broken) > 1 and any("，" in line or "。" in line for line in broken)
        if is_prose and 2 * len(ends) >= sum(map(bool, widths)):
            return ends
    return set()


def _is_within_sentence(text: str, start: int, end: int) -> bool:
    """Whether a bare line break stands for a space, as in a page's source, where lines wrap at Latin words."""
    before, after = text[start - 1 : start], text[end : end + 1]
    if after in "，。、；！？”）》" or _IN_LATIN.match(text, start - 1):
        return True
    if not (before.isalnum() and (before + after).encode("ascii", "ignore").isalpha()):
        return False
    return start >= _LONG_LINE and "\n" not in text[start - _LONG_LINE : start]


def in_lines(source: Traced) -> Traced:
    """With a line break for each stretch of white space that may end a paragraph, and a space for any other."""
    text = source.text
    wrapped = _wrapped_ends(text)

    def meaning(white: re.Match[str]) -> str:
        if (gap := white[0]) == " " or not gap.strip(_INVISIBLE):
            return gap.strip(_INVISIBLE)
        if gap in ("\n", "\r\n") and text[white.start() - 1] != "。":
            if white.start() in wrapped:
                return ""
            return " " if _is_within_sentence(text, *white.span()) else "\n"
        return "\n" if _BREAK.search(gap) else " "

    return source.sub(_WHITE, meaning).sub(_LINK_TAG, "")
