"""The commands. Each imports what it needs once its input has been checked, because that takes seconds."""

import logging
import os
import signal
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from datasets_scripts.files import STDIN, InputError
from datasets_scripts.output import Fields, check_target, with_results, write_rows
from datasets_scripts.rows import Row
from modeling_bilstm_attn.tasks import TASKS

from . import results
from .opening import check_task, load_torch, open_model, open_rows, read_options, task_of
from .scoring import evaluate

__all__ = ["demo", "embeddings", "evaluate", "explain", "export", "generate", "predict", "push", "serve", "train"]

logger = logging.getLogger(__name__)

_MOST_EXPLAINED = 100


def _writer(args: Namespace) -> Any:
    check_task(args, ["headlines"])
    return open_model(args)


def _stream(
    args: Namespace, rows: Iterator[Row], work: Any, as_text: Callable[[Any], str], as_columns: Callable[[Any], Fields]
) -> int:
    from modeling_bilstm_attn.predictors.streaming import Stream
    from modeling_bilstm_attn.sharing import rank

    stream = Stream(args.opened)
    found: Iterator[tuple[Row, Any]] = stream.map(partial(work, check=False), rows)
    if rank():
        deque(found, 0)
        return 0  # or the launcher would kill the first process while it writes
    lacking = "headline" if args.command == "generate" else "label"

    def to_save() -> Iterator[Fields]:
        yield from (with_results(row.fields, as_columns(result)) for row, result in found)
        if stream.failures == stream.rows:  # raised while the file is still a draft
            raise InputError(f"no row has a {lacking}, so {args.output} was not written")

    if args.output:
        write_rows(args.output, to_save())
    else:
        for _, result in found:
            print(as_text(result))
    if stream.failures and stream.rows > 1:
        logger.error("bilstm-attn: %d of %d rows have no %s", stream.failures, stream.rows, lacking)
    return int(stream.failures > 0)


def generate(args: Namespace) -> int:
    if args.output:
        check_target(args.output, args.files or ["/dev/stdin"])
    check_task(args, ["headlines"])
    rows, writer = open_rows(args, args.files or [STDIN]), _writer(args)
    write: Any = partial(writer.suggest, num=args.num) if args.num else writer.write
    work = partial(write, max_chars=args.max_chars, prefix=args.prefix, style=args.style)
    return _stream(args, rows, work, results.headline_text, results.headline_columns)


def predict(args: Namespace) -> int:
    if args.output:
        check_target(args.output, args.files or ["/dev/stdin"])
    check_task(args, ["classification", "forecasting"])
    predictor: Any = open_model(args)
    files = args.files or [STDIN]
    if predictor.task == "classification":
        return _stream(args, open_rows(args, files), predictor.predict, results.label_text, results.label_columns)
    if len(files) > 1 or (args.output and args.output.suffix.lower() == ".txt"):
        raise InputError("a forecaster reads one file, and writes .jsonl, .csv or .xlsx")
    forecasts = predictor.predict(files[0], read_options(args))
    if args.output:
        write_rows(args.output, (with_results({"time": time}, {predictor.target: value}) for time, value in forecasts))
    else:
        print(*(f"{time}\t{value}" for time, value in forecasts), sep="\n")
    return 0


def train(args: Namespace) -> None:
    load_torch()
    import datasets

    from modeling_bilstm_attn.hub import pushing
    from modeling_bilstm_attn.predictors.opening import open_any
    from modeling_bilstm_attn.sharing import rank
    from modeling_bilstm_attn.training import run
    from modeling_bilstm_attn.training.recipe import Recipe

    datasets.disable_progress_bars()
    if args.start_from and not args.recipe:
        args.recipe = TASKS[open_any(args.start_from, args.revision).task].fine_tuning
    recipe = Recipe.load(args.recipe or "default")
    if args.freeze_vectors is not None and recipe.task != "forecasting":
        recipe.freeze_vectors = args.freeze_vectors
    if args.style:
        if recipe.task != "headlines":
            raise InputError(f"--style is for headlines, and the recipe for {recipe.task}")
        recipe.style = args.style
    if args.horizon:
        if recipe.task != "forecasting" or args.start_from:
            raise InputError("--horizon is for a new forecaster, as with --recipe forecast")
        recipe.model["horizon"] = args.horizon
    if pushes := args.push_to_hub and rank() == 0:
        pushing.create_repository(args.push_to_hub, args.public)  # a missing token should not cost a whole run
    run.train(
        args.data,
        args.output_dir,
        recipe,
        cuts=args.cuts,
        start_from=args.start_from,
        revision=args.revision,
        vectors=args.vectors,
        max_minutes=args.max_minutes,
        seed=args.seed,
        overwrite=args.overwrite,
        options=read_options(args),
        tensorboard=args.report_to == "tensorboard",
    )
    if pushes:
        print(pushing.push(open_any(args.output_dir), args.push_to_hub, args.public))


def explain(args: Namespace) -> None:
    names = (Path(f"explanation{f'-{number}' if number > 1 else ''}.html") for number in count(1))
    output = args.output or next(name for name in names if not name.exists())
    check_target(output, [args.file])
    check_task(args, ["headlines", "classification"])
    check_task(args, ["headlines"], "headline", "max_chars", "prefix", "style")
    is_picture = output.suffix.lower() == ".png"
    most = 1 if is_picture or args.headline else _MOST_EXPLAINED
    if len(rows := list(islice(open_rows(args, [args.file]), most + 1))) > most:
        raise InputError(f"{args.file}: too many articles; a page takes {_MOST_EXPLAINED}, a picture or --headline one")
    load_torch()
    predictor = open_model(args)
    from modeling_bilstm_attn.views.explanation import explain, explain_label
    from modeling_bilstm_attn.views.pages import write_page

    for row in rows:
        if fault := row.fault or predictor.objection(row.article):
            raise InputError(f"{row.place}: {fault}")
    texts = [row.article for row in rows]
    if task_of(args) == "classification":
        explanations = [explain_label(predictor, text) for text in texts]
    else:
        options = {"max_chars": args.max_chars, "prefix": args.prefix, "style": args.style}
        headlines = [args.headline] if args.headline else predictor.write(texts, check=False, **options)
        explanations = [explain(predictor, *pair, **options) for pair in zip(texts, headlines, strict=True)]
    if is_picture:
        from modeling_bilstm_attn.views.plots import plot_heatmap

        plot_heatmap(explanations[0], output)
    else:
        write_page(output, "explanations.html", explanations=explanations)
    print(output)


def serve(args: Namespace) -> None:
    from modeling_bilstm_attn.server import api

    writer = _writer(args)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has stopped
    api.serve(writer, args.host, args.port, os.environ.get(api.TOKEN_VARIABLE))


def demo(args: Namespace) -> None:
    load_torch()
    writer = _writer(args)
    from modeling_bilstm_attn.extras import require

    require("gradio", extra="demo")
    from modeling_bilstm_attn.server.demo import launch

    launch(writer, args.host, args.port)


def embeddings(args: Namespace) -> None:
    if args.analogy and len(args.words) != 3:
        raise InputError("--analogy takes three words: king man woman for king - man + woman")
    if args.plot:
        check_target(args.plot, [])
    load_torch()
    from modeling_bilstm_attn.views.embeddings import Embeddings

    if args.vectors:
        table = Embeddings.of_file(args.vectors, args.words)
    else:
        check_task(args, ["headlines", "classification"])
        table = Embeddings.of_model(open_model(args), args.words)
    if args.plot:
        from modeling_bilstm_attn.views.plots import plot_words

        plot_words(args.words, table.vectors(args.words), args.plot)
        return
    queries = [(args.words[::2], args.words[1:2])] if args.analogy else [([word], []) for word in args.words]
    groups = [table.nearest(plus, minus, args.top) for plus, minus in queries]
    print(*("\n".join(f"{cosine:.3f}\t{word}" for word, cosine in group) for group in groups), sep="\n\n")


def export(args: Namespace) -> None:
    load_torch()
    writer = _writer(args)
    from modeling_bilstm_attn.runtime.export import export

    export(writer.model, writer.tokenizer, args.folder, args.int8)
    print(args.folder)


def push(args: Namespace) -> None:
    load_torch()
    predictor = open_model(args)
    from modeling_bilstm_attn.hub import pushing

    print(pushing.push(predictor, args.repo, args.public, args.space))
