"""ROUGE for Chinese (Lin 2004): F1 in percent, averaged over articles."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from ..core.text_words import cut

_RESAMPLES = 1000
KINDS = ("rouge1", "rouge2", "rougeL")
UNITS: dict[str, Callable[[str], Sequence[str]]] = {
    "char": lambda text: "".join(text.split()),
    "word": lambda text: [word for word in cut(text) if not word.isspace()],
}


def _overlap(a: Iterable[object], b: Iterable[object]) -> int:
    first, second = Counter(a), Counter(b)
    return sum(min(first[gram], second[gram]) for gram in first.keys() & second.keys())


def _f1(a: Sequence[str], b: Sequence[str]) -> tuple[float, float, float]:
    if not (a and b):
        return 0, 0, 0
    mean = (len(a) + len(b)) / 2
    return _overlap(a, b) / mean, _overlap(pairwise(a), pairwise(b)) / (mean - 1 or 1), LCSseq.similarity(a, b) / mean


def rouge_scores(predictions: Sequence[str], references: Sequence[str], unit: str = "char") -> NDArray[np.float64]:
    """Each article's scores: [articles, 3], in the order of KINDS."""
    if unit not in UNITS:
        raise ValueError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}")
    split = UNITS[unit]
    return 100 * np.array([_f1(split(a), split(b)) for a, b in zip(predictions, references, strict=True)], np.float64)


def mean_scores(scores: NDArray[np.float64]) -> dict[str, float]:
    return dict(zip(KINDS, scores.mean(0).tolist(), strict=True))


def intervals(scores: NDArray[np.float64]) -> dict[str, list[float]]:
    """Of the means: 95%, by the bootstrap."""
    rng = np.random.default_rng(0)
    means = [scores[rng.integers(len(scores), size=len(scores))].mean(0) for _ in range(_RESAMPLES)]
    return dict(zip(KINDS, np.percentile(means, [2.5, 97.5], axis=0).T.tolist(), strict=True))
