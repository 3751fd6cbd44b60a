"""A folder with a text in each file, as in THUCNews and aclImdb."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .cnews import CATEGORIES, other_category
from .files import PAGE_SUFFIXES, InputError, format_suffix, read_text
from .rows import ReadOptions, Row, listed

logger = logging.getLogger(__name__)

_UNLABELLED = "unsup"  # in aclImdb
_ABOUT_A_FOLDER = re.compile(r"(?:readme(?:[-_]\w\w)?|licen[cs]e|changelog)\.", re.IGNORECASE)
_LONGEST_TITLE = 100


def entries(folder: Path) -> list[Path]:
    """All but hidden files, and those that the system and Office leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$", "__MACOSX")))


def is_text_file(path: Path) -> bool:
    return format_suffix(path) in (".txt", *PAGE_SUFFIXES) and not _ABOUT_A_FOLDER.match(path.name) and path.is_file()


def contents(folder: Path) -> Iterator[Path]:
    """What is in it, with each subfolder replaced by what is in that."""
    for path in entries(folder):
        yield from entries(path) if path.is_dir() else [path]


def has_texts(folder: Path) -> bool:
    return any(map(is_text_file, contents(folder)))


def log_left_out(folder: Path, paths: Sequence[Path], why: str) -> None:
    if paths:
        names = listed((path.relative_to(folder) for path in paths), 80)
        logger.warning("%s: %d left out, as %s: %s", folder, len(paths), why, names)


def natural_order(path: Path) -> str:
    """2.txt before 10.txt."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def read_folder(folder: Path, options: ReadOptions, titled: bool) -> Iterator[Row]:
    """A file's label is its folder's name. In a corpus of headlines, and in THUCNews, its first line is its title."""
    labelled = options.task == "classification"
    is_text = {path: is_text_file(path) for path in contents(folder)}
    others = [path for path in is_text if not is_text[path]]
    log_left_out(folder, others, "no .txt, .html or .md text in it or one level down")
    encodings: set[str] = set()
    for path in sorted(filter(is_text.get, is_text), key=natural_order):
        label, fields, fault = path.parent.name, {"file": str(path.relative_to(folder))}, ""
        skipped = other_category(label, options.categories or ["all"])
        if labelled and (path.parent == folder or label == _UNLABELLED):
            skipped = "not in a label's folder"
        if titled and skipped:
            yield Row(str(path), fields | {options.word_for("answer"): "", "article": ""}, skipped=skipped)
            continue
        try:
            text = read_text(path, options.encoding, encodings)
        except InputError as error:
            text, fault = "", str(error).removeprefix(str(path)).lstrip(":0123456789 ")
        if labelled:
            fields |= {} if skipped else {"label": label}
        elif titled or label in CATEGORIES:
            title, _, article = text.strip().partition("\n")
            is_title = len(title) <= _LONGEST_TITLE and "。" not in title and not title.startswith(("<", "---"))
            fields["title"], text = (title, article) if is_title else ("", text)
        yield Row(str(path), fields | {options.word_for("article"): text}, fault)
