"""The text-classification pipeline, which would take a list's texts one by one, at `Classifier`'s speed."""

from functools import cached_property
from typing import Any

import torch
from transformers import TextClassificationPipeline

from ..core.modeling_classifier import BiLstmAttnForSequenceClassification
from .labels import Classifier


class LabelPipeline(TextClassificationPipeline):
    def __new__(cls, **parts: Any) -> Any:
        """Any other model gets transformers' own class."""
        if parts and not isinstance(parts.get("model"), BiLstmAttnForSequenceClassification):
            return TextClassificationPipeline(**parts)
        return super().__new__(cls)

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self.model, self.tokenizer)  # type: ignore[arg-type]

    def get_iterator(self, inputs: Any, *settings: Any) -> Any:
        *_, tokenizing, _, presenting = settings
        if not isinstance(inputs, list) or any(tokenizing.keys() - {"truncation"}) or {*map(type, inputs)} != {str}:
            return super().get_iterator(inputs, *settings)
        logits = torch.tensor(self._classifier.logits(self._classifier.encode(inputs)))
        return [self.postprocess({"logits": row}, **presenting) for row in logits[:, None]]
