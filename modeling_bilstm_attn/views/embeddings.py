"""Nearest words and analogies, by cosine, in a model's embeddings or a file of vectors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datasets_scripts.vectors import read_vectors

from ..core.text_words import BYTES
from ..predictors.base import TextPredictor

MOST_WORDS = 200_000  # searched in a file, which lists its commonest first


class Embeddings:
    def __init__(self, vectors: dict[str, NDArray[np.float32]], read_as: Mapping[str, str] | None = None) -> None:
        """`read_as` leads from other spellings to the words of `vectors`."""
        self._words = list(vectors)
        self._rows = {word: row for row, word in enumerate(vectors)}
        self._rows |= {spelling: self._rows[word] for spelling, word in (read_as or {}).items()}
        self._table = np.stack(list(vectors.values()))
        self._table /= np.linalg.norm(self._table, axis=1, keepdims=True).clip(1e-12)

    @classmethod
    def of_model(cls, predictor: TextPredictor, words: Sequence[str]) -> Self:
        """`words` are read as the model reads them. One that it reads as several tokens gets their mean."""
        table = predictor.model.get_input_embeddings().weight.detach().float().cpu().numpy()
        tokenizer, read_as = predictor.tokenizer, {}
        meaningless = {*tokenizer.all_special_tokens, *BYTES}
        rows = {token: row for token, row in sorted(tokenizer.get_vocab().items()) if token not in meaningless}
        vectors = {token: table[row] for token, row in rows.items() if token.replace("'", "").isalnum()}
        for word in words:
            tokens = [word] if word in rows else tokenizer.tokenize(word)
            if tokens and rows.keys() >= {*tokens}:
                read_as[word] = tokens[0] if len(tokens) == 1 else word
                vectors[read_as[word]] = table[[rows[token] for token in tokens]].mean(0)
        if not vectors:
            raise ValueError("this model's vocabulary has no words")
        return cls(vectors, read_as)

    @classmethod
    def of_file(cls, path: Path, words: Sequence[str]) -> Self:
        return cls(read_vectors(path, words, first=MOST_WORDS))

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        if unknown := [word for word in words if word not in self._rows]:
            raise ValueError(f"not in the vocabulary: {', '.join(unknown)}")
        return self._table[[self._rows[word] for word in words]]

    def nearest(self, plus: Sequence[str], minus: Sequence[str] = (), count: int = 10) -> list[tuple[str, float]]:
        """The other words closest to the sum of `plus` less that of `minus`."""
        query = self.vectors(plus).sum(0) - self.vectors(minus).sum(0)
        cosines = self._table @ query / max(np.linalg.norm(query), 1e-12)
        asked = {self._rows[word] for word in (*plus, *minus)}
        best = np.argsort(-cosines)[: count + len(asked)]
        return [(self._words[row], float(cosines[row])) for row in best if row not in asked][:count]
