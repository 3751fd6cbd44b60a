"""Labels scored against the true ones. All figures are in percent."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any
from unicodedata import normalize

from .tables import as_table

_RELATION = re.compile(r"(.+)\(e[12],e[12]\)", re.IGNORECASE)


def label_key(label: str) -> str:
    """The same for `Pos` and `pos`, and for a spreadsheet's 1 and 1.0."""
    return re.sub(r"(?<=\d)\.0+$", "", normalize("NFKC", label).strip().casefold())


def respell(labels: Iterable[str], known: Iterable[str]) -> list[str]:
    """`labels`, spelt as in `known` if they are among those."""
    spellings = {label_key(label): label for label in known}
    return [spellings.setdefault(label_key(label), label) for label in labels]


def _figures(right: int, predicted: int, true: int) -> dict[str, float]:
    return {
        "precision": 100 * right / (predicted or 1),
        "recall": 100 * right / (true or 1),
        "f1": 200 * right / (predicted + true or 1),
        "texts": true,
    }


def _by_class(
    truths: Sequence[str], predictions: Sequence[str], classes: dict[str, str]
) -> dict[str, dict[str, float]]:
    """`classes` maps each label to the class that it counts towards. Only the very label is right."""
    right = [truth for truth, prediction in zip(truths, predictions, strict=True) if truth == prediction]
    counts = [Counter(map(classes.get, labels)) for labels in (right, predictions, truths)]
    return {name: _figures(*(count[name] for count in counts)) for name in sorted({*classes.values()})}


def relation_f1(truths: Sequence[str], predictions: Sequence[str]) -> float:
    """SemEval-2010 Task 8's official score: macro-F1 over the true relations, direction counted, Other left out.

    An empty prediction is a skipped sentence.
    """
    relations = {label: match[1] for label in {*truths, *predictions} if (match := _RELATION.fullmatch(label))}
    return fmean([one["f1"] for one in _by_class(truths, predictions, relations).values() if one["texts"]] or [0])


def class_figures(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, dict[str, float]]:
    return _by_class(truths, predictions, {label: label for label in {*truths, *predictions} if label})


def label_scores(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, float]:
    scores = {
        "accuracy": 100 * fmean(map(str.__eq__, truths, predictions)),
        "macro_f1": fmean(one["f1"] for one in class_figures(truths, predictions).values()),
    }
    return scores | ({"relation_f1": relation_f1(truths, predictions)} if any(map(_RELATION.fullmatch, truths)) else {})


def build_report(truths: Sequence[str], predictions: Sequence[str]) -> dict[str, Any]:
    classes, pairs = class_figures(truths, predictions), Counter(zip(truths, predictions, strict=True))
    confusion = [[pairs[truth, prediction] for prediction in classes] for truth in classes]
    return {"texts": len(truths), **label_scores(truths, predictions), "classes": classes, "confusion": confusion}


def format_report(report: dict[str, Any]) -> str:
    names = {"accuracy": "accuracy", "macro_f1": "macro-F1", "relation_f1": "SemEval's F1"}
    classes = {
        label: [*(f"{one[kind]:.1f}" for kind in ("precision", "recall", "f1")), str(one["texts"])]
        for label, one in report["classes"].items()
    }
    scores = ", ".join(f"{name} {report[key]:.2f}" for key, name in names.items() if key in report)
    return f"{report['texts']} texts; {scores}\n\n" + as_table({"": ["precision", "recall", "F1", "texts"]} | classes)
