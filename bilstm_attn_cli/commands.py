"""The commands. Each imports what it needs once its input has been checked, because that takes seconds."""

import gc
import json
import logging
import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datasets_scripts.files import STDIN, InputError, name_of
from datasets_scripts.formats import read_rows
from datasets_scripts.output import check_target, write_rows
from datasets_scripts.rows import ReadOptions, Row

if TYPE_CHECKING:
    from modeling_bilstm_attn import HeadlineWriter

logger = logging.getLogger(__name__)

_MOST_EXPLAINED = 100


def _load_libraries() -> None:
    gc.disable()  # it would look through the libraries' million objects again and again, and once more at exit
    import transformers

    from modeling_bilstm_attn.memory import keep_freed_memory

    gc.freeze()
    gc.enable()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()


def _writer(args: Namespace) -> "HeadlineWriter":
    _load_libraries()
    from modeling_bilstm_attn import HeadlineWriter, processes

    writer = HeadlineWriter.from_pretrained(args.model, getattr(args, "revision", None))
    writer.model.to(processes.device())
    return writer


def _options(args: Namespace) -> ReadOptions:
    title, categories = getattr(args, "title_column", None), getattr(args, "category", None)
    return ReadOptions(args.format, args.encoding, title, args.article_column, categories and tuple(categories))


def _rows(args: Namespace, paths: Sequence[Path]) -> Iterator[Row]:
    """The first source, and any that is not on disk, is opened at once, so that a wrong name wastes no work."""

    def opened(path: Path) -> Iterator[Row]:
        rows = read_rows(path, args.split, _options(args))
        if (first := next(rows, None)) is None:
            raise InputError(f"{name_of(path)}: no articles")
        return chain([first], rows)

    if STDIN in paths and "LOCAL_RANK" in os.environ:
        raise InputError("several processes cannot share standard input; name a file")
    for path in paths[1:]:
        if not os.path.exists(path) and path != STDIN:
            opened(path)
    return chain(opened(paths[0]), chain.from_iterable(map(opened, paths[1:])))


def generate(args: Namespace) -> int:
    if args.output:
        check_target(args.output, args.files or ["/dev/stdin"])
    rows, writer = _rows(args, args.files or [STDIN]), _writer(args)
    from modeling_bilstm_attn.processes import rank
    from modeling_bilstm_attn.streaming import Stream, as_fields, as_text

    write: Callable[..., Any] = partial(writer.suggest, num=args.num) if args.num else writer.write
    stream = Stream(writer)
    results = stream.map(partial(write, max_chars=args.max_chars, prefix=args.prefix, check=False), rows)
    if rank():
        deque(results, 0)
        return 0  # or the launcher would kill the first process while it writes
    if args.output:
        write_rows(args.output, (as_fields(*pair) for pair in results))
    else:
        for _, result in results:
            print(as_text(result))
    if stream.failures and stream.rows > 1:
        logger.error("bilstm-attn: %d of %d rows have no headline", stream.failures, stream.rows)
    return int(stream.failures > 0)


def train(args: Namespace) -> None:
    _load_libraries()
    from modeling_bilstm_attn import HeadlineWriter, pushing
    from modeling_bilstm_attn.processes import rank
    from modeling_bilstm_attn.training import run
    from modeling_bilstm_attn.training.recipe import Recipe

    recipe = Recipe.load(args.recipe or ("fine-tune" if args.start_from else "default"))
    if args.freeze_vectors is not None:
        recipe.freeze_vectors = args.freeze_vectors
    if pushes := args.push_to_hub and rank() == 0:
        pushing.create_repository(args.push_to_hub, args.public)  # a missing token should not cost a whole run
    run.train(
        args.data,
        args.output_dir,
        recipe,
        start_from=args.start_from,
        revision=args.revision,
        vectors=args.vectors,
        max_minutes=args.max_minutes,
        seed=args.seed,
        overwrite=args.overwrite,
        options=_options(args),
        tensorboard=args.report_to == "tensorboard",
    )
    if pushes:
        print(pushing.push(HeadlineWriter.from_pretrained(args.output_dir), args.push_to_hub, args.public))


def evaluate(args: Namespace) -> None:
    if args.report:
        check_target(args.report, [*args.data, *filter(None, [args.predictions])])
    from datasets_scripts.corpus import load_pairs
    from datasets_scripts.predictions import read_predictions

    pairs = [pair for path in args.data for pair in load_pairs(path, args.split, _options(args))]
    titles, articles = map(list, zip(*pairs, strict=True))
    given = args.predictions and read_predictions(args.predictions, len(titles), args.encoding)
    _load_libraries()
    from modeling_bilstm_attn.evaluation.report import build_report, format_report, write_report_page
    from modeling_bilstm_attn.processes import rank
    from modeling_bilstm_attn.streaming import write_all

    headlines = given or write_all(_writer(args), articles)
    if rank() == 0:
        report = build_report(headlines, titles, articles, args.unit)
        print(json.dumps(report, indent=2) if args.json else format_report(report))
        if args.report:
            write_report_page(args.report, report, headlines, titles, articles)


def explain(args: Namespace) -> None:
    names = (Path(f"explanation{f'-{number}' if number > 1 else ''}.html") for number in count(1))
    output = args.output or next(name for name in names if not name.exists())
    check_target(output, [args.file])
    is_picture = output.suffix.lower() == ".png"
    most = 1 if is_picture or args.headline else _MOST_EXPLAINED
    if len(rows := list(islice(_rows(args, [args.file]), most + 1))) > most:
        raise InputError(f"{args.file}: too many articles; a page takes {_MOST_EXPLAINED}, a picture or --headline one")
    writer = _writer(args)
    from modeling_bilstm_attn.views.explanation import explain
    from modeling_bilstm_attn.views.pages import write_page

    for row in rows:
        if fault := row.fault or writer.objection(row.article):
            raise InputError(f"{row.place}: {fault}")
    articles = [row.article for row in rows]
    headlines = [args.headline] if args.headline else writer.write(articles, args.max_chars, args.prefix, check=False)
    explanations = [explain(writer, *pair, args.max_chars) for pair in zip(articles, headlines, strict=True)]
    if is_picture:
        from modeling_bilstm_attn.views.plots import plot_heatmap

        plot_heatmap(explanations[0], output)
    else:
        write_page(output, "explanations.html", explanations=explanations)
    print(output)


def demo(args: Namespace) -> None:
    writer = _writer(args)
    from modeling_bilstm_attn.extras import require

    require("gradio", extra="demo")
    from modeling_bilstm_attn.views.demo import launch

    launch(writer, args.host, args.port)


def embeddings(args: Namespace) -> None:
    if args.analogy and len(args.words) != 3:
        raise InputError("--analogy takes three words: king man woman for king - man + woman")
    if args.plot:
        check_target(args.plot, [])
    _load_libraries()
    from modeling_bilstm_attn.views.embeddings import Embeddings

    table = (
        Embeddings.of_file(args.vectors, args.words) if args.vectors else Embeddings.of_model(_writer(args), args.words)
    )
    if args.plot:
        from modeling_bilstm_attn.views.plots import plot_words

        plot_words(args.words, table.vectors(args.words), args.plot)
        return
    queries = [(args.words[::2], args.words[1:2])] if args.analogy else [([word], []) for word in args.words]
    groups = [table.nearest(plus, minus, args.top) for plus, minus in queries]
    print(*("\n".join(f"{cosine:.3f}\t{word}" for word, cosine in group) for group in groups), sep="\n\n")


def push(args: Namespace) -> None:
    writer = _writer(args)
    from modeling_bilstm_attn import pushing

    print(pushing.push(writer, args.repo, args.public, args.space))
