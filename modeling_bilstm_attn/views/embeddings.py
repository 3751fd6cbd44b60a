"""Nearest words and analogies, by cosine, in a model's embeddings or a file of vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from datasets_scripts.vectors import read_vectors

from ..predictors.headlines import HeadlineWriter

MOST_WORDS = 200_000  # searched in a file, which lists its commonest first


class Embeddings:
    def __init__(self, vectors: dict[str, NDArray[np.float32]]) -> None:
        self._rows = {word: row for row, word in enumerate(vectors)}
        self._table = np.stack(list(vectors.values()))
        self._table /= np.linalg.norm(self._table, axis=1, keepdims=True).clip(1e-12)

    @classmethod
    def of_model(cls, writer: HeadlineWriter, words: Sequence[str]) -> Self:
        """Those of `words` that the model spells in characters get their mean."""
        table = writer.model.get_input_embeddings().weight.detach().float().cpu().numpy()
        vocabulary = writer.tokenizer.get_vocab()
        vectors = {token: table[row] for token, row in sorted(vocabulary.items()) if token.isalnum()}
        for word in words:
            if word and word not in vectors and set(word) <= vocabulary.keys():
                vectors[word] = table[[vocabulary[character] for character in word]].mean(0)
        return cls(vectors)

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
        cosines, words = self._table @ query / max(np.linalg.norm(query), 1e-12), list(self._rows)
        best = np.argsort(-cosines)[: count + len(plus) + len(minus)]
        return [(words[row], float(cosines[row])) for row in best if words[row] not in (*plus, *minus)][:count]
