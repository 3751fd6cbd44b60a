"""The command line's options."""

import argparse
import math
from collections.abc import Callable, Collection
from pathlib import Path

from datasets_scripts.rows import FORMATS
from modeling_bilstm_attn.core.text_chunks import MAX_SUGGESTIONS

_TABLES = (".jsonl", ".csv", ".xlsx")
_RECIPES = """a YAML file; for headlines default, classic or fine-tune (the default with --from); for labels classify,
sentiment, relations, att-blstm, imdb-embeddings or imdb-attention; for a series forecast or forecast-textbook"""
_SOURCE = "a file, a folder or a dataset's id on the hub"


def _between(kind: Callable[[str], float], low: float, high: float, meaning: str = "") -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be {meaning or f'from {low} to {high}'}, not {text}")
        return value

    return number


def _file_ending(suffixes: Collection[str]) -> Callable[[str], Path]:
    def file(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"must end in {' or '.join(suffixes)}, not {text}")
        return Path(text)

    return file


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(f"no text encoding is called {name}") from error
    return name


def _add_model(parser: argparse.ArgumentParser, *instead: tuple[str, str]) -> None:
    either = parser.add_mutually_exclusive_group().add_argument
    either("--model", default="bundled", help="a model folder or hub id (default: the bundled model)")
    for option, meaning in instead:
        either(option, type=Path, metavar="FILE", help=meaning)
    parser.add_argument("--revision", help="the hub model's branch, tag or commit")


def _add_reading(parser: argparse.ArgumentParser, titled: bool) -> None:
    add = parser.add_argument_group("reading files").add_argument
    meaning = "text is one article a file, lines one a line, headless a table with no header"
    add("--format", choices=FORMATS, help=f"{meaning} (default: by name and content)")
    add("--encoding", type=_encoding, help="default: UTF-8, UTF-16, GBK, Big5 or Windows-1252, whichever fits")
    add("--article-column", "--text-column", metavar="NAME", help="default: article, text, content, 正文 or the like")
    parser.set_defaults(answer_column=None)
    if titled:
        add("--title-column", dest="answer_column", metavar="NAME", help="default: title, headline, summary or 标题")
        add("--label-column", dest="answer_column", metavar="NAME", help="default: label, category, 标签 or the like")
        add(
            "--category",
            action="append",
            metavar="NAME",
            help="of cnews (default for headlines: 体育) or THUCNews, or all; repeatable",
        )


def _add_series(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a series").add_argument
    meaning = "or none, to take the rows in order (default: date, time, year and month, or the like)"
    add("--time-column", metavar="NAME", help=meaning)
    add("--date-order", choices=["ymd", "dmy", "mdy"], help="of dates such as 01/02/03 (default: the one that fits)")
    add("--decimal", choices=["point", "comma"], help="the decimal mark (default: the one that fits)")
    meaning = "a code for a blank, besides -99, 9999 and the like; none takes those as numbers; repeatable"
    add("--missing-value", action="append", default=[], metavar="CODE", help=meaning)


def _add_style(parser: argparse.ArgumentParser) -> None:
    meaning = "cut headlines from the article's own words, or write them freely (default: the model's own, else cut)"
    parser.add_argument("--style", choices=["cut", "free"], help=meaning)


def _add_writing(parser: argparse.ArgumentParser) -> None:
    _add_style(parser)
    add = parser.add_argument
    add("--max-chars", type=_between(int, 1, 10_000), metavar="N", help="at most N characters")
    add("--prefix", default="", metavar="TEXT", help="open each headline with TEXT")
    add("--split", help="which split, of a folder or dataset that has several")
    _add_model(parser)
    _add_reading(parser, titled=False)
    parser.set_defaults(time_column=None, date_order=None, decimal=None, missing_value=[])  # these read no series


def _add_generate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help=f"{_SOURCE} (default: standard input)")
    add(
        "--output",
        type=_file_ending(_TABLES),
        metavar="FILE",
        help="write the rows and headlines as .jsonl, .csv or .xlsx",
    )
    add(
        "--num",
        type=_between(int, 1, MAX_SUGGESTIONS),
        metavar="N",
        help="N different suggestions for each article, with scores",
    )
    _add_writing(parser)


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help=f"{_SOURCE} (default: standard input)")
    add("--model", required=True, help="a classifier or a forecaster: a folder or hub id")
    add("--revision", help="the hub model's branch, tag or commit")
    meaning = "write the results as .jsonl, .csv or .xlsx, or labels as SemEval's answer file, .txt"
    add("--output", type=_file_ending([*_TABLES, ".txt"]), metavar="FILE", help=meaning)
    add("--split", help="which split, of a folder or dataset that has several")
    _add_reading(parser, titled=False)
    _add_series(parser)


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, action="append", type=Path, metavar="PATH", help=f"{_SOURCE}; repeatable")
    meaning = "a source whose titles are stretches of their articles, to teach the cut style; repeatable"
    add("--cuts", action="append", default=[], type=Path, metavar="PATH", help=meaning)
    _add_style(parser)
    add("--output-dir", required=True, type=Path, metavar="DIR", help="where the best model is saved")
    add("--from", dest="start_from", metavar="MODEL", help="fine-tune this model folder or hub id, or `bundled`")
    add("--revision", help="the hub model's branch, tag or commit")
    add("--recipe", metavar="NAME_OR_FILE", help=_RECIPES)
    add("--target-column", dest="article_column", metavar="NAME", help="the column of a series to forecast")
    add("--horizon", type=_between(int, 1, 2000), metavar="N", help="forecast N steps ahead (default: 1)")
    minutes = _between(float, math.ulp(0), 1e9, "above 0")
    add("--max-minutes", type=minutes, metavar="N", help="fit the schedule into N minutes")
    add(
        "--vectors",
        action="append",
        default=[],
        metavar="SOURCE",
        help="word2vec or GloVe text, or a BERT model; repeatable",
    )
    add("--freeze-vectors", action=argparse.BooleanOptionalAction, help="keep them as they are (default: by recipe)")
    add("--seed", type=_between(int, 0, 2**31), default=0, help="default: 0")
    add("--overwrite", action="store_true", help="replace a finished model in DIR, or another run's checkpoint")
    add("--report-to", choices=["tensorboard"], help="also log to DIR/runs")
    add("--push-to-hub", metavar="REPO", help="upload the finished model")
    add("--public", action="store_true", help="make a new repository public (default: private)")
    _add_reading(parser, titled=True)
    _add_series(parser)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, action="append", type=Path, metavar="PATH", help=f"{_SOURCE}; repeatable")
    add("--split", default="test", help="which split, where there are splits (default: test)")
    _add_model(parser, ("--predictions", "score these headlines, one a line, instead of a model's"))
    _add_style(parser)
    add("--unit", choices=["char", "word"], default="char", help="count characters (default) or jieba words")
    add("--json", action="store_true", help="print the report as JSON")
    add(
        "--report", type=_file_ending([".html"]), metavar="FILE.html", help="also write a page, with the best and worst"
    )
    add("--plot", type=_file_ending([".png"]), metavar="FILE.png", help="draw the confusion matrix, or the forecasts")
    _add_reading(parser, titled=True)
    _add_series(parser)


def _add_explain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="one article, or up to 100; - is standard input")
    add(
        "--output",
        type=_file_ending([".html", ".png"]),
        metavar="FILE",
        help="a page, or a heatmap (default: a new explanation.html)",
    )
    add("--headline", metavar="TEXT", help="explain this headline instead of the model's own")
    _add_writing(parser)


def _add_demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1; the demo has no login")
    parser.add_argument("--port", type=_between(int, 1, 65535), help="default: the first free one from 7860")
    _add_model(parser)


def _add_serve(parser: argparse.ArgumentParser) -> None:
    meaning = "default: 127.0.0.1; off loopback, BILSTM_ATTN_TOKEN must hold a bearer token"
    parser.add_argument("--host", default="127.0.0.1", help=meaning)
    parser.add_argument("--port", type=_between(int, 0, 65535), default=8000, help="default: 8000; 0 takes a free one")
    _add_model(parser)


def _add_embeddings(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="+", metavar="WORD")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--analogy", action="store_true", help="of three words A B C, those nearest to A - B + C")
    either("--plot", type=_file_ending([".png"]), metavar="FILE.png", help="draw the words in two dimensions")
    add("--top", type=_between(int, 1, 1000), default=10, metavar="N", help="default: 10")
    _add_model(parser, ("--vectors", "word2vec or GloVe text, instead of a model"))


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--int8", action="store_true", help="round the weights to 8 bits, which is faster")
    _add_model(parser)


def _add_push(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="DIR", help="a model folder, or `bundled`")
    add("repo", metavar="REPO", help="such as you/headlines")
    add("--public", action="store_true", help="make a new repository public (default: private)")
    add("--space", action="store_true", help="make a Space that runs the demo with this model")


class _Version(argparse.Action):
    """Looked up only when it is asked for, as that would slow every command."""

    def __call__(self, parser: argparse.ArgumentParser, *unused: object, **more: object) -> None:
        from importlib.metadata import distributions

        found = (one.version for name in ("bilstm-attn", "bilstm-attn-runtime") for one in distributions(name=name))
        print(parser.prog, next(found, "(not installed)"))
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bilstm-attn", description="Headlines for Chinese news, labels and forecasts."
    )
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_options in (
        ("generate", "Print a headline for each article in the files, or on standard input.", _add_generate),
        ("predict", "Print a label for each text, or the next values of a series.", _add_predict),
        ("train", "Train a model, or resume.", _add_train),
        ("evaluate", "Score headlines, labels or forecasts.", _add_evaluate),
        ("explain", "Show where the model looked for each word of a headline, or for a label.", _add_explain),
        ("serve", "Serve headlines over HTTP.", _add_serve),
        ("demo", "Serve a page and an HTTP API on this computer.", _add_demo),
        ("embeddings", "Print the nearest words or an analogy, or plot words.", _add_embeddings),
        ("export", "Write a headline model with graphs for ONNX Runtime, so that it needs no torch.", _add_export),
        ("push", "Upload a model to the Hugging Face hub.", _add_push),
    ):
        add_options(commands.add_parser(name, help=summary, description=summary))
    return parser
