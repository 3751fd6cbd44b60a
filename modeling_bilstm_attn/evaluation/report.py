"""Headlines scored against the editors' titles, the lead baseline and the guarantees."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from datasets_scripts.pairs import Tally

from ..core.rules import FAULTS, Rules
from ..core.text_cleaning import clean
from ..predictors.headlines import HeadlineWriter
from ..views.faults import MEANINGS
from ..views.pages import write_page
from .rouge import KINDS, intervals, mean_scores, rouge_scores
from .tables import as_table

Scores = NDArray[np.float64]

LEAD_CHARACTERS = 40

_LENGTHS = (0, 250, 500, 1000, 2000)
_EXTREMES = 15


class Author(NamedTuple):
    """Where the headlines came from."""

    description: str
    keeps_rules: bool | None = None  # whether they are forced on it, if that is known
    unread: int = 0  # articles that it could not take

    @classmethod
    def of_model(cls, writer: HeadlineWriter, name: str, style: str | None, unread: int) -> Self:
        # A model with the rules turned off always runs on torch.
        keeps_rules = not writer.runs_on_torch or getattr(writer.model.generation_config, "guarantees", True)
        return cls(f"Written by {name}, in the {writer.traits.choose_style(style)} style", keeps_rules, unread)


def _count_faults(headlines: Sequence[str], articles: Sequence[Rules]) -> dict[str, int]:
    texts = (clean(headline, is_article=False) for headline in headlines)
    counts = Counter(fault for text, rules in zip(texts, articles, strict=True) for fault in set(rules.faults(text)))
    return {fault: counts[fault] for fault in FAULTS}


def _by_length(scores: Scores, articles: Sequence[Rules]) -> list[dict[str, Any]]:
    groups = np.searchsorted(_LENGTHS, [len(one.article) for one in articles], "right") - 1
    names = [*(f"{low}-{high - 1}" for low, high in pairwise(_LENGTHS)), f"{_LENGTHS[-1]}+"]
    return [
        {"characters": name, "articles": len(some)} | mean_scores(some)
        for index, name in enumerate(names)
        if len(some := scores[groups == index])
    ]


def write_report_page(
    path: Path,
    report: dict[str, Any],
    scores: Scores,
    headlines: Sequence[str],
    titles: Sequence[str],
    articles: Sequence[str],
    author: Author,
    sources: Sequence[Tally],
) -> None:
    ranked = sorted(zip(scores[:, -1], headlines, titles, articles, strict=True), key=lambda row: -row[0])
    count = min(_EXTREMES, (len(ranked) + 1) // 2)
    extremes = {"The best": ranked[:count], "The worst": ranked[::-1][:count]}
    terms = {"kinds": KINDS, "meanings": MEANINGS, "lead_characters": LEAD_CHARACTERS}
    write_page(path, "report.html", report=report, extremes=extremes, author=author, sources=sources, **terms)


def build_report(
    scores: Scores, headlines: Sequence[str], titles: Sequence[str], articles: Sequence[str], unit: str = "char"
) -> dict[str, Any]:
    """`scores` are the headlines' `rouge_scores`."""
    rules = [Rules(clean(article)) for article in articles]
    return mean_scores(scores) | {
        "unit": unit,
        "interval": intervals(scores),
        "articles": len(articles),
        "lead": mean_scores(rouge_scores([one.article[:LEAD_CHARACTERS] for one in rules], titles, unit)),
        "by_length": _by_length(scores, rules),
        "faults": _count_faults(headlines, rules),
        "editors_faults": _count_faults(titles, rules),
    }


def format_report(report: dict[str, Any]) -> str:
    total = report["articles"]
    scores = {
        "": ["ROUGE-1", "ROUGE-2", "ROUGE-L"],
        "headlines": [f"{report[kind]:.2f}" for kind in KINDS],
        "  95% interval": ["{:.1f}-{:.1f}".format(*report["interval"][kind]) for kind in KINDS],
        f"first {LEAD_CHARACTERS} characters": [f"{report['lead'][kind]:.2f}" for kind in KINDS],
    }
    faults = {"rule broken": ["headlines", "editors"]} | {
        fault: [f"{report[key][fault]} ({report[key][fault] / total:.1%})" for key in ("faults", "editors_faults")]
        for fault in report["faults"]
    }
    return f"{total} articles; ROUGE F1 in percent, unit: {report['unit']}\n\n{as_table(scores)}\n\n{as_table(faults)}"
