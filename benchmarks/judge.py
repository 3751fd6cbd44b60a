"""Blind judging of any headline models: `sheets` writes what a judge reads, and `score` counts the labels.

    python benchmarks/judge.py sheets OUT --group sports=DATA/sports --system ours=bundled,num=3 --system mine=my-model
    python benchmarks/judge.py score OUT

judging.md tells the judge, a person or a language model, what to do. The editors' titles are always among the
headlines. Judges draw the line differently, so compare systems only within one folder of sheets.
"""

import argparse
import json
import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from string import ascii_uppercase

from datasets_scripts.formats import read_rows

LABELS = {"u": "usable", "f": "false", "b": "broken", "w": "weak"}
SHOWN = 1200  # characters of an article
BINS = (0, 0.5, 0.7, 0.8, 0.9, 1.001)


def sample_group(spec: str, split: str, count: int, seed: int) -> list[dict]:
    """`NAME=SOURCE+SOURCE`, where a source may end in `,COLUMN=VALUE` to keep only such rows."""
    name, _, sources = spec.partition("=")
    rows = []
    for source in sources.split("+"):
        path, *conditions = source.split(",")
        wanted = dict(condition.split("=") for condition in conditions)
        found = read_rows(path, split, titled=True)
        rows += [row for row in found if row.answer and not row.skipped and wanted.items() <= row.fields.items()]
    chosen = random.Random(seed).sample(rows, min(count, len(rows)))
    return [{"group": name, "article": row.article, "systems": {"editors": [[row.answer, None]]}} for row in chosen]


def add_system(items: Sequence[dict], spec: str) -> None:
    """`NAME=MODEL`, and any of `,style=free`, `,max_chars=20` and `,num=3`, which asks for scored suggestions."""
    from modeling_bilstm_attn import HeadlineWriter

    name, _, rest = spec.partition("=")
    model, *pairs = rest.split(",")
    options = {key: int(value) if value.isdigit() else value for key, value in (pair.split("=") for pair in pairs)}
    writer, articles = HeadlineWriter.from_pretrained(model), [item["article"] for item in items]
    if "num" in options:
        results = writer.suggest(articles, check=False, **options)
    else:
        results = [[(headline, None)] for headline in writer.write(articles, check=False, **options)]
    for item, result in zip(items, results, strict=True):
        item["systems"][name] = result


def write_sheets(folder: Path, items: list[dict], each: int, seed: int = 0, shown: int = SHOWN) -> None:
    rng = random.Random(seed)
    rng.shuffle(items)
    for item in items:
        texts = sorted({text for result in item["systems"].values() for text, _ in result})
        if len(texts) > len(ascii_uppercase):
            raise SystemExit(f"an article has {len(texts)} headlines, and a sheet takes {len(ascii_uppercase)}")
        item["letters"] = dict(zip(ascii_uppercase, rng.sample(texts, len(texts)), strict=False))
    folder.mkdir(parents=True)
    for start in range(0, len(items), each):
        lines = []
        for number, item in enumerate(items[start : start + each], start + 1):
            lines.append(f"\n# {number}\n{' '.join(item['article'].split())[:shown]}")
            lines += [f"{letter}. {' '.join(text.split())}" for letter, text in item["letters"].items()]
        (folder / f"sheet-{start // each + 1:02}.txt").write_text("\n".join(lines) + "\n", "utf-8")
    (folder / "key.json").write_text(json.dumps(items, ensure_ascii=False), "utf-8")


def read_labels(folder: Path) -> list[dict]:
    """The articles that have been judged, each with `labels` by headline."""
    items = json.loads((folder / "key.json").read_text("utf-8"))
    for path in sorted(folder.glob("labels-*.txt")):
        for line_number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
            if not line.strip():
                continue
            number = int(found[0]) if (found := re.match(r"\s*\d+", line)) else 0
            labels = dict(re.findall(r"([A-Z])\s*[:：]\s*([ufbw])", line))
            if not 1 <= number <= len(items) or labels.keys() != items[number - 1]["letters"].keys():
                raise SystemExit(f"{path}:{line_number}: expected an article's number and a label for each letter")
            items[number - 1]["labels"] = {items[number - 1]["letters"][letter]: labels[letter] for letter in labels}
    if missing := sum("labels" not in item for item in items):
        print(f"{missing} of {len(items)} articles have no labels yet")
    return [item for item in items if "labels" in item]


def share(hits: int, total: int) -> str:
    """In percent, with Wilson's 95% interval."""
    p, z = hits / total, 1.96
    middle, spread = p + z * z / (2 * total), z * math.sqrt(p * (1 - p) / total + (z / (2 * total)) ** 2)
    low, high = ((middle + sign * spread) / (1 + z * z / total) for sign in (-1, 1))
    return f"{100 * p:.0f} ({abs(100 * low):.0f}-{100 * high:.0f})"


def report(items: Sequence[dict], name: str) -> None:
    results = [[(item["labels"][text], score) for text, score in item["systems"][name]] for item in items]
    firsts = [result[0] for result in results]
    counts = Counter(label for label, _ in firsts)
    print(f"\n{name}:", "; ".join(f"{word} {share(counts[label], len(items))}" for label, word in LABELS.items()))
    for group in sorted({item["group"] for item in items}):
        some = [label for (label, _), item in zip(firsts, items, strict=True) if item["group"] == group]
        print(f"  {group}: usable {share(some.count('u'), len(some))}; false {share(some.count('f'), len(some))}")
    if firsts[0][1] is None:
        return
    any_usable = sum(any(label == "u" for label, _ in result[:3]) for result in results)
    print(f"  one of the first three is usable: {share(any_usable, len(items))}")
    surer = [label for label, _ in sorted(firsts, key=lambda first: -first[1])[: (len(firsts) + 1) // 2]]
    print(
        f"  the surer half: usable {share(surer.count('u'), len(surer))}; false {share(surer.count('f'), len(surer))}"
    )
    for low, high in pairwise(BINS):
        if some := [(label, score) for label, score in firsts if low <= score < high]:
            mean, usable = sum(score for _, score in some) / len(some), sum(label == "u" for label, _ in some)
            print(f"  scored {low:.1f} to {high:.1f}: {len(some)}, mean {mean:.2f}, usable {share(usable, len(some))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser("sheets").add_argument
    add("folder", type=Path, help="a new folder")
    add("--group", action="append", required=True, help=sample_group.__doc__)
    add("--system", action="append", required=True, help=add_system.__doc__)
    add("--split", default="test")
    add("--count", type=int, default=75, help="articles of each group")
    add("--each", type=int, default=50, help="articles on a sheet")
    add("--seed", type=int, default=0)
    commands.add_parser("score").add_argument("folder", type=Path)
    args = parser.parse_args()
    if args.command == "sheets":
        if args.folder.exists():
            parser.error(f"{args.folder} exists")
        items = [item for group in args.group for item in sample_group(group, args.split, args.count, args.seed)]
        for system in args.system:
            add_system(items, system)
        write_sheets(args.folder, items, args.each, args.seed)
    elif items := read_labels(args.folder):
        print(f"{len(items)} articles; percent, with 95% intervals")
        for name in items[0]["systems"]:
            report(items, name)


if __name__ == "__main__":
    main()
