"""What each of the rules' faults means, for people who have not read the rules."""

from typing import NamedTuple


class Meaning(NamedTuple):
    chinese: str
    english: str


MEANINGS = {
    "figure": Meaning("有正文里没有的数字或外文。", "A number or Latin word that is not in the article."),
    "score": Meaning("有正文里没有的比分。", "A match score that is not in the article."),
    "repeat": Meaning("有重复的字词。", "Words that come twice."),
    "bracket": Meaning("括号或引号不成对。", "A bracket or quotation mark without its partner."),
    "character": Meaning("有乱码或多余的标点。", "A garbled character, or stray punctuation."),
    "dateline": Meaning("含有电头。", "A dateline, such as 本报讯."),
    "empty": Meaning("没有文字。", "No words at all."),
    "ending": Meaning("结尾似乎不完整。", "An ending that looks unfinished."),
    "name": Meaning("有正文里没有的人名或队名。", "A person or team that is not in the article."),
}
