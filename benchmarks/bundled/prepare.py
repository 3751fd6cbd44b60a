"""Writes the sources that the bundled model needs beyond the data's own folders: `prepare.py DATA FOLDER`."""

import json
import random
import sys
from pathlib import Path

from offsets import decode, rows_of

BRIEFS = 50_000  # more would crowd out the full articles, whose news is harder to find


def write(path: Path, records: list[dict[str, str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")


def pairs(rows: list) -> list[dict[str, str]]:
    return [{"title": row.answer, "article": row.article} for row in rows]


def cuts(name: str, data: Path) -> list[dict[str, str]]:
    lines = decode(Path(__file__).with_name(name), data, "train")
    return [{"title": title, "article": article} for article, (title,) in lines]


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    write(folder / "briefs/train.jsonl", pairs(random.Random(0).sample(rows_of(data, "briefs", "train"), BRIEFS)))
    write(folder / "briefs/validation.jsonl", pairs(rows_of(data, "briefs", "validation")))
    write(folder / "cuts/validation.jsonl", held_out := pairs(rows_of(data, "cuts", "validation")))
    write(folder / "cuts/train.jsonl", pairs(rows_of(data, "cuts", "train")) + cuts("cuts-1.txt", data))
    write(folder / "more-cuts/validation.jsonl", held_out)
    write(folder / "more-cuts/train.jsonl", cuts("cuts-2.txt", data))
