"""Texts in, labels out; and the classifier's tokenizer, which is plain `tokenizers` and needs no code of ours."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import TokenizersBackend

from ..core.batching import SHAPE_STEP, in_batches
from ..core.modeling_classifier import (
    FIRST_TOKENS,
    NO_ENTITIES,
    BiLstmAttnClassifierConfig,
    BiLstmAttnForSequenceClassification,
)
from ..core.search_engine import padded
from ..core.text_chunks import in_chunks
from .base import TextPredictor

Ids = NDArray[np.int32]

_WORDS = r"</?e[12]>|\p{Han}|[^\W\p{Han}]+"
_GLANCE = 48  # characters


class Choice(NamedTuple):
    label: str
    score: float  # its probability


def _is_word(token: str) -> bool:
    """An emoji counts; punctuation does not."""
    return any(character.isalnum() or unicodedata.category(character) == "So" for character in token)


def new_tokenizer(
    texts: Iterable[str], more_words: Iterable[str], config: BiLstmAttnClassifierConfig
) -> TokenizersBackend:
    """Lower-case words and Chinese characters: those that `texts` have twice, then `more_words` while there is room."""
    backend, (pad, unknown) = Tokenizer(models.WordLevel()), FIRST_TOKENS[:2]
    backend.normalizer = normalizers.Lowercase()
    token = rf"{_WORDS}|\S" if config.punctuation else rf"{_WORDS}(?:'\w+)?"
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex("<br ?/?>"), "removed"), pre_tokenizers.Split(Regex(token), "removed", invert=True)]
    )
    backend.train_from_iterator(
        texts, trainers.WordLevelTrainer(vocab_size=config.vocab_size, min_frequency=2, show_progress=False)
    )
    seen = backend.get_vocab()
    whole = (word for word in map(str.lower, more_words) if len(backend.pre_tokenizer.pre_tokenize_str(word)) == 1)
    words = dict.fromkeys([*FIRST_TOKENS, *sorted(seen, key=seen.__getitem__), *whole])
    size = max(config.vocab_size, len(FIRST_TOKENS))
    backend.model = models.WordLevel({word: i for i, word in enumerate(islice(words, size))}, unknown)
    return TokenizersBackend(
        tokenizer_object=backend,
        pad_token=pad,
        unk_token=unknown,
        split_special_tokens=True,
        model_max_length=config.max_source_length,
        truncation_side=config.truncation_side,
        model_input_names=["input_ids", "attention_mask"],
    )


@dataclass(repr=False)
class Classifier(TextPredictor):
    model: BiLstmAttnForSequenceClassification
    tokenizer: TokenizersBackend

    task, unit = "classification", "text"

    @property
    def labels(self) -> list[str]:
        return [label for _, label in sorted((self.model.config.id2label or {}).items())]

    def objection(self, text: str) -> str:
        return self.flaw(text) or ("" if self._knows_a_word(text) else "the model knows no word of this text")

    def flaw(self, text: str) -> str:
        """What would make `text` unusable whatever the vocabulary, and so for training too."""
        if not text.strip():
            return "the text is empty or missing"
        if self.model.config.relations and not {*range(2, len(FIRST_TOKENS))} <= {*self.encode([text])[0].tolist()}:
            return NO_ENTITIES
        return ""

    def _knows_a_word(self, text: str) -> bool:
        spell = self._backend.id_to_token

        def any_word(ids: Ids) -> bool:
            return any(index >= len(FIRST_TOKENS) and _is_word(spell(index) or "") for index in ids.tolist())

        # A glance settles nearly every text, and saves encoding it twice. Its token at the cut may be half a word.
        if self.model.config.truncation_side == "left":
            glance = self.encode([text[-_GLANCE:]])[0][1:]
        else:
            glance = self.encode([text[:_GLANCE]])[0][:-1]
        return any_word(glance) or any_word(self.encode([text])[0])

    @cached_property
    def _backend(self) -> Tokenizer:
        """A copy, because each call of the tokenizer changes how its own pads and truncates."""
        backend = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        backend.encode_special_tokens = self.tokenizer.split_special_tokens
        backend.no_padding()
        backend.no_truncation()
        return backend

    def encode(self, texts: Sequence[str]) -> list[Ids]:
        """Each text's ids within the window, without the tokenizer's work on offsets."""
        size = self.model.config.max_source_length
        window = slice(-size, None) if self.model.config.truncation_side == "left" else slice(size)
        return [
            np.array(encoding.ids[window], np.int32)
            for chunk in in_chunks(texts)
            for encoding in self._backend.encode_batch_fast(chunk)
        ]

    def logits(self, encoded: Sequence[Ids]) -> list[list[float]]:
        """Of each label, for each of `encode`'s results."""

        def work(batch: list[Ids]) -> list[list[float]]:
            ids = torch.from_numpy(padded(batch, 0, SHAPE_STEP)).to(self.model.device)
            rows: list[list[float]] = self.model(ids).logits.tolist()
            return rows

        return in_batches(encoded, [*map(len, encoded)], self.model.device, work)

    def probabilities(self, encoded: Sequence[Ids]) -> list[list[float]]:
        return torch.tensor(self.logits(encoded)).softmax(-1).tolist()

    def predict(self, texts: Iterable[str], check: bool = True) -> list[Choice]:
        """The likeliest label of each text. With `check`, a text that has an `objection` is a `ValueError`."""
        labels, choices = self.labels, []
        for chunk in self._chunks(texts, check):
            scores, best = torch.tensor(self.probabilities(self.encode(chunk))).max(1)
            choices += [
                Choice(labels[index], score) for index, score in zip(best.tolist(), scores.tolist(), strict=True)
            ]
        return choices
