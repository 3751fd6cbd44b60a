"""From a command's arguments to its model and its rows."""

import gc
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from datasets_scripts.files import STDIN, InputError, name_of
from datasets_scripts.formats import read_rows
from datasets_scripts.rows import ReadOptions, Row
from modeling_bilstm_attn import sharing

from .memory import keep_freed_memory


def load_torch() -> None:
    """With transformers. This takes seconds."""
    gc.disable()  # it would look through the libraries' million objects again and again, and once more at exit
    import torch  # noqa: F401  # first, so that it is what an install without it names
    import transformers

    gc.freeze()
    gc.enable()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    keep_freed_memory()


def open_model(args: Namespace) -> Any:
    """Opened once, however often it is asked for."""
    if "opened" not in args:
        from modeling_bilstm_attn.predictors.opening import open_any

        args.opened = open_any(args.model, getattr(args, "revision", None), before_torch=load_torch)
        if args.opened.runs_on_torch or (sharing.is_launched() and sharing.device().type == "cuda"):
            args.opened.model.to(sharing.device())
    return args.opened


def task_of(args: Namespace) -> str:
    """The bundled model's is known, so that bad input for it need not wait for the model."""
    return "headlines" if args.model == "bundled" else str(open_model(args).task)


def check_task(args: Namespace, tasks: Sequence[str], *options: str) -> None:
    """Refuse the command, or else any of `options` that was given, unless the model is for one of `tasks`."""
    given = [f"--{name.replace('_', '-')}" for name in options if getattr(args, name)] if options else [args.command]
    if given and (task := task_of(args)) not in tasks:
        raise InputError(f"{args.model}: {given[0]} is for {' and '.join(tasks)}, and this model is for {task}")


def read_options(args: Namespace, task: str = "headlines") -> ReadOptions:
    categories = tuple(args.category) if getattr(args, "category", None) else None
    shared = ("format", "encoding", "answer_column", "article_column", "time_column", "date_order", "decimal")
    given = {name: getattr(args, name) for name in shared}
    return ReadOptions(**given, categories=categories, task=task, missing_values=tuple(args.missing_value))


def open_rows(args: Namespace, paths: Sequence[Path]) -> Iterator[Row]:
    """The first source, and any that is not on disk, is opened at once, so that a wrong name wastes no work."""
    options = read_options(args, task_of(args))

    def opened(path: Path) -> Iterator[Row]:
        rows = read_rows(path, args.split, options)
        if (first := next(rows, None)) is None:
            raise InputError(f"{name_of(path)}: no {options.word_for('article')}s")
        return chain([first], rows)

    if STDIN in paths and sharing.is_launched():
        raise InputError("several processes cannot share standard input; name a file")
    for path in paths[1:]:
        if not os.path.exists(path) and path != STDIN:
            opened(path)
    return chain(opened(paths[0]), chain.from_iterable(map(opened, paths[1:])))
