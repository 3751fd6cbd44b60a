"""Figures as a table for a terminal."""

from collections.abc import Mapping, Sequence
from unicodedata import east_asian_width


def as_table(rows: Mapping[str, Sequence[str]]) -> str:
    widths = {name: len(name) + sum(east_asian_width(character) in "WF" for character in name) for name in rows}
    widest = max(20, *widths.values())
    return "\n".join(
        name + " " * (widest - widths[name]) + "".join(f"{cell:>14}" for cell in cells) for name, cells in rows.items()
    )
