"""The three commands. Training and scoring are imported when used, because `datasets` takes seconds to load."""

import json
from argparse import Namespace

import torch

from datasets_scripts.files import InputError
from datasets_scripts.formats import STDIN, read_articles, read_predictions

from ..cleaning import is_blank
from ..headlines import DEFAULT_MODEL, HeadlineWriter


def _writer(folder: str) -> HeadlineWriter:
    writer = HeadlineWriter.from_pretrained(folder)
    if torch.cuda.is_available():
        writer.model.cuda()
    return writer


def generate(args: Namespace) -> None:
    articles = []
    for path in args.files or [STDIN]:
        for place, article in read_articles(path):
            if is_blank(article):
                raise InputError(f"{place}: the article is empty or missing")
            articles.append(article)
    writer = _writer(args.model)
    if args.num is None:
        print(*writer.write(articles, args.max_chars, args.prefix), sep="\n")
    else:
        groups = writer.suggest(articles, args.num, args.max_chars, args.prefix)
        print(*("\n".join(f"{score:.3f}\t{headline}" for headline, score in group) for group in groups), sep="\n\n")


def train(args: Namespace) -> None:
    from ..training import run
    from ..training.recipe import Recipe

    recipe = Recipe.load(args.recipe or ("fine-tune" if args.start_from else "default"))
    if args.freeze_vectors is not None:
        recipe.freeze_vectors = args.freeze_vectors
    run.train(
        args.data,
        args.output_dir,
        recipe,
        start_from=DEFAULT_MODEL if args.start_from == "bundled" else args.start_from,
        vectors=args.vectors,
        max_minutes=args.max_minutes,
        seed=args.seed,
        overwrite=args.overwrite,
    )


def evaluate(args: Namespace) -> None:
    from datasets import concatenate_datasets

    from datasets_scripts.corpus import load_split

    from ..evaluation.report import build_report, format_report

    writer = None if args.predictions else _writer(args.model)
    rows = concatenate_datasets([load_split(path, args.split) for path in args.data])[:]
    headlines = writer.write(rows["article"]) if writer else read_predictions(args.predictions, len(rows["title"]))
    report = build_report(headlines, rows["title"], rows["article"], args.unit)
    print(json.dumps(report, indent=2) if args.json else format_report(report))
