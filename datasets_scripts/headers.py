"""Which row of a table names its columns, if any does."""

import re
from collections.abc import Sequence
from typing import Any

from .files import InputError
from .rows import ReadOptions, listed, plain_name

Record = tuple[int, Sequence[Any]]  # a line number and its cells

FIRST_ROWS = 20  # in which the header is looked for
_NAME = re.compile(r"(?=.{,30}$)(?!.*[一-鿿]{9})[\w#.:/()（）-]*[\w#)）](?: [\w#/()-]+){,2}|")
_NUMBER = re.compile(r"[-+]?[\d.]+")


def is_empty(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def has_name(cells: Sequence[Any], names: Sequence[str]) -> bool:
    return any(plain_name(cell) in names for cell in cells)


def _width(cells: Sequence[Any]) -> int:
    return sum(not is_empty(cell) for cell in cells)


def _could_be_names(cells: Sequence[Any]) -> bool:
    """Each is a few words at most, and no sentence."""
    return all(_NAME.fullmatch(plain_name(cell)) for cell in cells)


def _is_a_class(cells: Sequence[Any], rows: Sequence[Sequence[Any]], names: Sequence[str]) -> bool:
    """A label may be called `review` or `id` too. Then it recurs, or comes below other pairs and beside a text."""
    pairs = [tuple(map(plain_name, row)) for row in rows if _width(row) == 2]
    if (own := tuple(map(plain_name, cells))) not in pairs:
        return False
    recurs = any(a == b and a in names for pair in pairs if pair != own for a, b in zip(own, pair, strict=False))
    return recurs or (own != pairs[0] and not _could_be_names(cells))


def find_header(first: Sequence[Record], options: ReadOptions) -> int | None:
    """The index of the widest row that names the article, or else a title or an id among other names.

    The widest, because a title above the header may be such a word too.
    """
    if options.format == "headless":
        return None
    rows = [cells for _, cells in first[:FIRST_ROWS]]

    def naming(names: Sequence[str]) -> list[int]:
        found = [i for i, cells in enumerate(rows) if has_name(cells, names)]
        return found if options.article_column else [i for i in found if not _is_a_class(rows[i], rows, names)]

    found = naming(options.names("article"))
    if not found and options.task != "forecasting":
        others = naming(options.other_names())
        found = [i for i in others if _width(rows[i]) > 1 and _could_be_names(rows[i])]
    return max(found, key=lambda i: _width(rows[i]), default=None)


def _opens_with_data(keys: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether the first row is like the rest. `keys` is the shorter column: labels, ids or titles."""
    key, text = keys[0], texts[0]
    below = [other for other, beside in zip(keys, texts, strict=True) if (other, beside) != (key, text)]
    if _NUMBER.fullmatch(text):  # pandas calls unnamed columns 0 and 1
        return False
    if key in below or _NUMBER.fullmatch(key):
        return True
    labels_or_ids = 2 * len(set(below)) <= len(below) or all(map(_NUMBER.fullmatch, below))
    far_shorter = 4 * len(text) < min(80, *map(len, texts[1:] or [""]))
    return not below or not (labels_or_ids or far_shorter or _could_be_names([key, text]))


def implied_header(first: Sequence[Record], name: str, options: ReadOptions) -> list[str]:
    """Names for a table in which none was found. A first row that may be a header is never taken for data."""
    rows = [[str(cell).strip() for cell in cells] for _, cells in first]
    rows = [cells[:2] if not any(cells[2:]) else cells for cells in rows]
    place, widest = f"{name}:{first[0][0]}", max(rows[:3], key=len)
    word, stated = options.word_for("article"), options.format == "headless"
    if options.task == "forecasting" or (options.article_column and not stated):
        raise InputError(f"{place}: {options.no_column('article', widest)}")
    if stated and (len(widest) != 2 or options.article_column or options.answer_column):
        return [word] if len(widest) == 1 else [str(number) for number in range(1, len(widest) + 1)]
    unclear = InputError(
        f"{place}: no {word} column among {listed(widest)}; if that is a header, name one with --{word}-column, "
        "and if not, pass --format headless"
    )
    if len(rows[0]) != 2 and not stated:
        raise unclear
    left, right = zip(*(cells for cells in rows if len(cells) == 2), strict=True)
    text_first = sum(map(len, left)) > sum(map(len, right))
    if not stated and not (_opens_with_data(right, left) if text_first else _opens_with_data(left, right)):
        raise unclear
    if text_first and options.task != "classification":
        raise InputError(f"{name}: the first column is the longer; put the title first, or add a header row")
    return [word, options.word_for("answer")] if text_first else [options.word_for("answer"), word]
