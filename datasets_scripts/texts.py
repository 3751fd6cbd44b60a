"""Text, plain or marked up: one article a file, one a line, or a folder of files as in THUCNews."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .cnews import CATEGORIES, other_category
from .files import PAGE_SUFFIXES, InputError, format_suffix, joined, numbered_lines, read_text
from .rows import ReadOptions, Row

logger = logging.getLogger(__name__)

_UNLABELLED = "unsup"  # in aclImdb
_ABOUT_A_FOLDER = ("README", "LICENSE", "CHANGELOG")
_LONGEST_TITLE = 100
_MOST_PARAGRAPHS = 300
_LONGEST_PARAGRAPH = 400  # on average
_DATELINE = re.compile(r"\s*[^，。]{1,15}?(?:体育讯|娱乐讯|科技讯|财经讯|报讯|日[讯电])")


def read_lines(blocks: Iterable[str], name: str) -> Iterator[Row]:
    return (Row(f"{name}:{number}", {"article": line}) for number, line in numbered_lines(blocks) if line.strip())


def read_one(head: str, blocks: Iterable[str], name: str, certain: bool) -> Iterator[Row]:
    """Unless the user has said that it is one article, its lines may be articles instead."""
    lines = [] if certain else [line for line in head.split("\n", 10 * _MOST_PARAGRAPHS) if line.strip()]
    datelines = sum(bool(_DATELINE.match(line)) for line in lines)
    if (
        len(lines) > _MOST_PARAGRAPHS
        or datelines > max(1, len(lines) / 3)
        or (len(lines) > 2 and len(head) > _LONGEST_PARAGRAPH * len(lines))
    ):
        raise InputError(
            f"{name}: its lines look like separate articles; pass --format lines, or --format text for one"
        )
    if len(lines) > 1:
        logger.info("%s: %d lines read as one article; for one article a line, pass --format lines", name, len(lines))
    yield Row(name, {"article": joined(blocks, name)})


def _is_article(path: Path) -> bool:
    suffix = format_suffix(path)
    return suffix == ".txt" or (suffix in PAGE_SUFFIXES and not path.name.upper().startswith(_ABOUT_A_FOLDER))


def text_files(folder: Path) -> Iterator[Path]:
    """Those in it and one level down."""
    found = (path for pattern in ("[!.]*", "[!.]*/[!.]*") for path in folder.glob(pattern))
    return (path for path in found if _is_article(path) and path.is_file())


def _natural_order(path: Path) -> str:
    """2.txt before 10.txt."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def read_folder(folder: Path, options: ReadOptions, titled: bool) -> Iterator[Row]:
    """A file's label is its folder's name. In a corpus of headlines, and in THUCNews, its first line is its title."""
    labelled = options.task == "classification"
    for path in sorted(text_files(folder), key=_natural_order):
        label, fields, fault = path.parent.name, {"file": str(path.relative_to(folder))}, ""
        skipped = other_category(label, options.categories or ["all"])
        if labelled and (path.parent == folder or label == _UNLABELLED):
            skipped = "not in a label's folder"
        if titled and skipped:
            yield Row(str(path), fields | {options.word_for("title"): "", "article": ""}, skipped=skipped)
            continue
        try:
            text = read_text(path, options.encoding)
        except InputError as error:
            text, fault = "", str(error).removeprefix(str(path)).lstrip(":0123456789 ")
        if labelled:
            fields |= {} if skipped else {"label": label}
        elif titled or label in CATEGORIES:
            title, _, article = text.strip().partition("\n")
            is_title = len(title) <= _LONGEST_TITLE and "。" not in title and not title.startswith(("<", "---"))
            fields["title"], text = (title, article) if is_title else ("", text)
        yield Row(str(path), fields | {options.word_for("article"): text}, fault)
