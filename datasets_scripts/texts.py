"""A text file: one article, or one a line."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from modeling_bilstm_attn.core.text_furniture import DATELINE

from .files import InputError, joined, numbered_lines
from .rows import ReadOptions, Row

logger = logging.getLogger(__name__)

_OPENING = 60  # characters of a line, which hold any dateline
_MOST_PARAGRAPHS = 300
_LONGEST_PARAGRAPH = 400  # on average
_MARKUP = re.compile(r"\s*(?:<[!?a-zA-Z]|#+ |---\n)")
_BLANK_LINE = re.compile(r"\n\s*\n")
_TITLE = re.compile("[^。]{6,40}")
# Words that refer back, with which no article opens.
_GOES_ON = re.compile(
    r"\s*[“「]?(?:[此这该但而他她它其另]|[对因为在与至由]此|与?同时|不过|然而|随后|之后|最[后终]|上述|以上|那么|所以|当[时然]"
    r"|于是|下半场|易边|第\d+分钟|对于|至于|除了|事实上|实际上|值得|据[悉了介]|目前|下一步|接下来"
    r"|\w{2,8}(?:还|也|则|同时)(?:表示|指出|认为|说|称))"
)


def read_lines(blocks: Iterable[str], name: str) -> Iterator[Row]:
    return (Row(f"{name}:{number}", {"article": line}) for number, line in numbered_lines(blocks) if line.strip())


def _too_much_for_one(head: str, lines: Sequence[str]) -> bool:
    too_long = len(lines) > 2 and len(head) > _LONGEST_PARAGRAPH * len(lines)
    datelines = sum(bool(DATELINE.match("".join(line[:_OPENING].split()))) for line in lines)
    return len(lines) > _MOST_PARAGRAPHS or too_long or datelines > max(1, len(lines) / 3)


def _set_as_paragraphs(head: str, lines: Sequence[str]) -> bool:
    indented = 2 * sum(line.startswith(("\u3000", "  ", "\t")) for line in lines) > len(lines) - 1
    set_apart = 2 * len(_BLANK_LINE.findall(head.strip())) >= len(lines)
    return indented or set_apart or bool(_MARKUP.match(head))


def _read_as_an_article(lines: Sequence[str]) -> bool:
    """A title over sentences, or lines that carry on from those before."""
    sentences = sum("。" in line for line in lines)
    titled = bool(_TITLE.fullmatch(lines[0].strip())) and sentences == len(lines) - 1
    return titled or sum(bool(_GOES_ON.match(line)) for line in lines[1:]) >= len(lines) / 15


def _are_paragraphs(head: str, lines: Sequence[str], options: ReadOptions) -> bool:
    is_news = options.task == "headlines"  # a review may open with any word, and end with none
    return not _too_much_for_one(head, lines) and (
        _set_as_paragraphs(head, lines) or (is_news and _read_as_an_article(lines))
    )


def read_one(head: str, blocks: Iterable[str], name: str, options: ReadOptions, certain: bool) -> Iterator[Row]:
    """Unless the user has said that it is one text, several lines must show that they belong together."""
    lines = [] if certain else [line for line in head.split("\n", 10 * _MOST_PARAGRAPHS) if line.strip()]
    if len(lines) > 1:
        word = options.word_for("article")
        if not _are_paragraphs(head, lines, options):
            raise InputError(
                f"{name}: its lines may be separate {word}s; pass --format lines, or --format text for one"
            )
        logger.info("%s: %d lines read as one %s; for one a line, pass --format lines", name, len(lines), word)
    yield Row(name, {"article": joined(blocks, name)})
