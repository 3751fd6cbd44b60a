"""Chinese ROUGE as an `evaluate` metric that needs no network."""

from typing import Any

import datasets

import evaluate

# Absolute, because evaluate.load copies this file.
from modeling_bilstm_attn.evaluation.rouge import intervals, mean_scores, rouge_scores


class ChineseRouge(evaluate.Metric):
    """ROUGE-1, -2 and -L: F1 in percent, averaged over articles."""

    def __init__(self, **kwargs: Any) -> None:
        # In memory, so that no headline is written to a cache.
        super().__init__(**{"keep_in_memory": kwargs.get("num_process", 1) == 1} | kwargs)

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="ROUGE over the characters or the jieba words of Chinese text.",
            citation="Chin-Yew Lin. 2004. ROUGE: A Package for Automatic Evaluation of Summaries.",
            inputs_description='unit: "char" or "word". interval: also give a 95% bootstrap interval.',
            features=datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string")),
        )

    def _compute(
        self, predictions: list[str], references: list[str], unit: str = "char", interval: bool = False
    ) -> dict[str, Any]:
        scores = rouge_scores(predictions, references, unit)
        return mean_scores(scores) | {"unit": unit} | ({"interval": intervals(scores)} if interval else {})
