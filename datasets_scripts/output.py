"""Results to files that appear whole or not at all."""

import csv
import json
import os
import pickle
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from .files import InputError
from .rows import plain_name

Fields = dict[str, Any]

ASIDE = ".saving-"  # opens the name of a folder of unfinished files
_WRITE_BITS = 0o222
_FORMULA = re.compile(r"(?![-+]?[\d.]+$)\s*[-=+@]|[\t\r]")
_NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_EXCEL_ROWS, _EXCEL_CHARS, _EXCEL_INTEGER = 1_048_576, 32_767, 10**15


def check_writable(target: Path) -> None:
    """Renaming over a file ignores its permissions, and so does `os.access` for root."""
    if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITE_BITS):
        raise InputError(f"{target}: this file is read-only; make it writable, or write somewhere else")


def check_target(target: Path, sources: Iterable[str | Path]) -> None:
    """Refuse, before any work, a file that cannot be written or that is an input."""
    if not target.parent.is_dir() or (target.exists() and not target.is_file()):
        raise InputError(f"{target}: not a file in a folder that exists")
    for source in map(Path, sources) if target.exists() else ():
        if source.exists() and (target.samefile(source) or source.resolve() in target.resolve().parents):
            raise InputError(f"{target}: this is an input; write to another file")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"{target}: its folder is read-only; write somewhere else")
    check_writable(target)


def put_in_place(drafts: Sequence[Path], folder: Path) -> None:
    """Move them to `folder`, in order. All that is slow or can fail comes before the first is moved."""
    for draft in drafts:
        check_writable(target := folder / draft.name)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
    for draft in drafts:
        draft.replace(folder / draft.name)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes `target` if the block ends well."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=ASIDE) as aside:
        yield (draft := Path(aside, target.name))
        put_in_place([draft], target.parent)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _write_jsonl(path: Path, rows: Iterable[Fields]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(_as_json(row) + "\n" for row in rows)


def _grid(rows: Iterable[Fields], folder: Path) -> Iterator[Sequence[Any]]:
    """A header, then cells. Rows wait on disk, because the last of them may bring a new column."""
    columns: dict[str, None] = {}
    with tempfile.TemporaryFile(dir=folder) as waiting:
        for row in rows:
            columns |= dict.fromkeys(row)
            pickle.dump(row, waiting)
        end = waiting.tell()
        waiting.seek(0)
        yield list(columns)
        while waiting.tell() < end:
            cells = map(pickle.load(waiting).get, columns)
            yield [_as_json(cell) if isinstance(cell, list | dict) else cell for cell in cells]


def _write_csv(path: Path, rows: Iterable[Fields]) -> None:
    # Without a BOM, Excel reads the file in the system's code page.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells]
            for cells in _grid(rows, path.parent)
        )


def _write_xlsx(path: Path, rows: Iterable[Fields]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(value: Any, line: int) -> Any:
        is_time = isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
        if value is None or is_time or (isinstance(value, int | float) and abs(value) < _EXCEL_INTEGER):
            return value
        text = _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if len(text) > _EXCEL_CHARS:
            raise InputError(f"{path.name}:{line}: an Excel cell holds {_EXCEL_CHARS:,} characters; write .csv instead")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # never a formula
        return cell

    try:
        for line, cells in enumerate(_grid(rows, path.parent), 1):
            if line > _EXCEL_ROWS:
                raise InputError(f"{path.name}: an Excel sheet holds {_EXCEL_ROWS:,} rows; write .csv instead")
            sheet.append([typed(cell, line) for cell in cells])
    finally:
        book.save(path)  # the only way to make openpyxl remove its own temporary copy


def _our_name(name: str, row: Fields) -> str:
    """What `with_results` has called it."""
    return max((column for column in row if re.fullmatch(f"(?:generated_)*{name}", column)), key=len)


def _write_answers(path: Path, rows: Iterable[Fields]) -> None:
    """SemEval's answer file: each row's `id`, else its number, and its prediction."""
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for number, row in enumerate(rows, 1):
            cells = row.get("id", number), row[_our_name("prediction", row)]
            file.write("\t".join(" ".join(str(cell).split()) for cell in cells) + "\n" if cells[1] else "")


def with_results(fields: Fields, results: Fields) -> Fields:
    """A row's own columns, then ours under names that it does not have."""
    taken = set(map(plain_name, fields))
    while taken & results.keys():
        results = {f"generated_{name}": value for name, value in results.items()}
    return fields | results


WRITERS: dict[str, Callable[[Path, Iterable[Fields]], None]] = {
    ".jsonl": _write_jsonl,
    ".csv": _write_csv,
    ".xlsx": _write_xlsx,
    ".txt": _write_answers,
}


def write_rows(target: Path, rows: Iterable[Fields]) -> None:
    with replacing(target) as draft:
        WRITERS[target.suffix.lower()](draft, rows)
