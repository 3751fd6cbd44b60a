"""ROUGE for Chinese (Lin 2004): F1 in percent, averaged over articles."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import Tokenizer

from ..tokenization_bilstm_attn import cut

KINDS = ("rouge1", "rouge2", "rougeL")
UNITS: dict[str, Callable[[str], Sequence[str]]] = {"char": list, "word": cut}


class _Units(Tokenizer):
    def __init__(self, unit: str) -> None:
        if unit not in UNITS:
            raise ValueError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}")
        self._split = UNITS[unit]

    def tokenize(self, text: str) -> list[str]:
        return [token for token in self._split(text) if not token.isspace()]


def rouge_scores(predictions: Sequence[str], references: Sequence[str], unit: str = "char") -> NDArray[np.float64]:
    """Each article's scores: [articles, 3], in the order of KINDS."""
    scorer = RougeScorer(KINDS, tokenizer=_Units(unit))
    scores = map(scorer.score, references, predictions)
    return 100 * np.array([[score[kind].fmeasure for kind in KINDS] for score in scores], dtype=np.float64)
