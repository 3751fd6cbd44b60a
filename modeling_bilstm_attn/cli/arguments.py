"""The command line's options."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

from ..headlines import DEFAULT_MODEL, MAX_SUGGESTIONS


def _between(kind: Callable[[str], float], low: float, high: float, meaning: str) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be {meaning}, not {text}")
        return value

    return number


def _add_generate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="one article as text, or many as JSON Lines, TSV or CSV")
    add("--model", default=DEFAULT_MODEL, metavar="DIR", help="a model folder (default: the bundled model)")
    suggestions = _between(int, 1, MAX_SUGGESTIONS, f"from 1 to {MAX_SUGGESTIONS}")
    add("--num", type=suggestions, metavar="N", help="N different suggestions for each article, with scores")
    add("--max-chars", type=_between(int, 1, 10_000, "from 1 to 10000"), metavar="N", help="at most N characters")
    add("--prefix", default="", metavar="TEXT", help="open each headline with TEXT")


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--data",
        required=True,
        action="append",
        type=Path,
        metavar="PATH",
        help="a file or a folder of splits; repeatable",
    )
    add("--output-dir", required=True, type=Path, metavar="DIR", help="where the best model is saved")
    add("--from", dest="start_from", metavar="MODEL", help="fine-tune this model folder, or `bundled`")
    add("--recipe", metavar="NAME_OR_FILE", help="default, classic, fine-tune (the default with --from) or a YAML file")
    minutes = _between(float, math.ulp(0), math.inf, "above 0")
    add("--max-minutes", type=minutes, metavar="N", help="fit the schedule into N minutes")
    add("--vectors", action="append", default=[], type=Path, metavar="FILE", help="word2vec or GloVe text; repeatable")
    add(
        "--freeze-vectors",
        action=argparse.BooleanOptionalAction,
        help="keep the vectors as they are (default: by recipe)",
    )
    add("--seed", type=_between(int, 0, 2**31, "from 0 to 2^31"), default=0, help="default: 0")
    add("--overwrite", action="store_true", help="replace a model that is already in DIR")


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, action="append", type=Path, metavar="PATH", help="a folder of splits, or a whole file")
    add("--split", default="test", help="which split of a folder (default: test)")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--model", default=DEFAULT_MODEL, metavar="DIR", help="a model folder (default: the bundled model)")
    source("--predictions", type=Path, metavar="FILE", help="score these headlines, one a line, instead of a model's")
    add("--unit", choices=["char", "word"], default="char", help="count characters (default) or jieba words")
    add("--json", action="store_true", help="print the report as JSON")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bilstm-attn", description="Headlines for Chinese news.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_options in (
        ("generate", "Print a headline for each article in the files, or on standard input.", _add_generate),
        ("train", "Train a model on titles and articles.", _add_train),
        ("evaluate", "Score headlines by ROUGE, and count broken guarantees.", _add_evaluate),
    ):
        add_options(commands.add_parser(name, help=summary, description=summary))
    return parser
