"""cnews: `label<TAB>title新浪体育讯article`, with 新浪娱乐讯 and the like in other categories."""

import re
from collections.abc import Iterable, Iterator, Sequence

from .rows import ReadOptions, Row
from .table import records

CATEGORIES = (
    "体育",
    "娱乐",
    "家居",
    "房产",
    "教育",
    "时尚",
    "时政",
    "游戏",
    "科技",
    "财经",
    "彩票",
    "星座",
    "社会",
    "股票",
)
_LONGEST_TITLE = 60
_MARKER = re.compile(f"新浪(?:{'|'.join(CATEGORIES)}|乐居|女性|数码|手机)讯")
_LABELLED = re.compile(f'^"?(?:{"|".join(CATEGORIES)})"? *([\t,;])', re.MULTILINE)


def is_cnews(head: str) -> bool:
    """Labels from the start, and not under a header that names columns. A spreadsheet may have changed the tabs."""
    if not (labelled := _LABELLED.search(head[:1000])):
        return False
    above = (line.strip(labelled[1]) for line in head[: labelled.start()].split("\n"))
    return not any(labelled[1] in line for line in above) and (labelled[1] == "\t" or bool(_MARKER.search(head)))


def other_category(label: str, wanted: Sequence[str]) -> str:
    """Why a corpus leaves this label out, if it does."""
    return "" if "all" in wanted or label in wanted else f"not {' or '.join(wanted)} (see --category)"


def read_cnews(head: str, blocks: Iterable[str], name: str, options: ReadOptions) -> Iterator[Row]:
    separator = labelled[1] if (labelled := _LABELLED.search(head)) else "\t"
    for number, (label, *body) in records(blocks, separator, name):
        place, label, article = f"{name}:{number}", label.strip(), separator.join(body).rstrip(separator)
        if options.task == "classification":  # the marker would give the label away
            fields = {"label": label, "text": _MARKER.sub(" ", article)}
            yield Row(place, fields, skipped=other_category(label, options.categories or ["all"]))
            continue
        title, skipped = "", "no marker such as 新浪体育讯"
        if marker := _MARKER.search(article):
            skipped = f"{marker[0]} too late to end a title"
            if marker.start() <= _LONGEST_TITLE:
                title, article, skipped = article[: marker.start()], article[marker.end() :], ""
        fields = {"label": label, "title": title, "article": article}
        yield Row(place, fields, skipped=other_category(label, options.categories or ["体育"]) or skipped)
