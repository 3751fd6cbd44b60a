"""Training on titles and articles."""

import json
import logging
import math
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import nn

from datasets_scripts.corpus import load_corpus

from ...batching import SHAPE_STEP, Ids, padded
from ...configuration_bilstm_attn import BiLstmAttnConfig
from ...evaluation.rouge import KINDS, rouge_scores
from ...headlines import HeadlineWriter
from ...modeling_bilstm_attn import IGNORED, BiLstmAttnForConditionalGeneration
from ...processes import device, share
from ...tokenization_bilstm_attn import BiLstmAttnTokenizer, choose_vocabulary
from ..cache import Arrays, digest, remember
from ..recipe import Stage
from ..vectors import fit_to_width, load_table, start_embeddings
from .headline_objectives import OBJECTIVES, Likelihood
from .task import Batch, Figures, Request, Task, validation_sample

logger = logging.getLogger(__name__)

Pair = tuple[Ids, Ids]  # article, title

_VOCABULARY_ROWS = 60_000
_WINDOW_GROWS_FOR = 0.85  # of a stage
_SAMPLES = 2
_BATCH = 32


def new_tokenizer(rows: Dataset, config: BiLstmAttnConfig) -> BiLstmAttnTokenizer:
    def choose() -> Arrays:
        # An even sample of a large corpus tells the commonest words just as well.
        sample = rows[:: -(-len(rows) // _VOCABULARY_ROWS)]
        tokens = choose_vocabulary(sample["article"], sample["title"], config.vocab_size)
        return {"json": np.frombuffer(json.dumps(tokens).encode(), np.uint8)}

    tokens = json.loads(remember(rows, f"vocabulary of {config.vocab_size}", choose)["json"].tobytes())
    return BiLstmAttnTokenizer.from_tokens(tokens, config.max_source_length)


def _new_writer(request: Request, rows: Dataset) -> HeadlineWriter:
    config = BiLstmAttnConfig(**request.recipe.model)
    tokenizer = new_tokenizer(rows, config)
    config.vocab_size = len(tokenizer)
    spellings = tokenizer.spellings()
    tables = [load_table(source, [one.decode(errors="ignore") for one in spellings]) for source in request.vectors]
    if whole := request.recipe.freeze_vectors and bool(tables):
        config.embedding_size = sum(table.shape[1] for table in tables)
    model = BiLstmAttnForConditionalGeneration(config)
    model.set_spellings(spellings)
    if tables:
        start_embeddings(model, torch.cat(tables, 1) if whole else fit_to_width(tables, config.embedding_size))
    return HeadlineWriter(model, tokenizer)


def _encode(rows: Dataset, tokenizer: BiLstmAttnTokenizer, column: str, limit: int) -> Arrays:
    """All the ids end to end, and each text's length."""
    chunks, truncated = [], 0
    lengths: list[int] = []
    for chunk in rows.select_columns(column).iter(1000):
        texts = {"text_target" if column == "title" else "text": chunk[column]}
        encoded = tokenizer(**texts, truncation=True, max_length=limit + 1)["input_ids"]
        for ids in encoded:
            if len(ids) > limit:
                del ids[-2]  # the last is the end token
                truncated += 1
        lengths += map(len, encoded)
        chunks.append(np.fromiter(chain.from_iterable(encoded), np.int32))
    return {
        column: np.concatenate(chunks),
        f"{column} lengths": np.array(lengths),
        f"{column} cut": np.array([truncated]),
    }


def tokenize(rows: Dataset, writer: HeadlineWriter) -> tuple[list[Pair], list[int]]:
    """The pairs, and how many articles and titles were truncated."""
    tokenizer = writer.tokenizer
    limits = {"article": tokenizer.model_max_length, "title": writer.model.config.max_target_length}
    arrays = remember(
        rows,
        repr((tokenizer.spellings(), tokenizer.truncation_side, limits)),
        lambda: {
            name: part for column in limits for name, part in _encode(rows, tokenizer, column, limits[column]).items()
        },
    )
    articles, titles = (np.split(arrays[column], arrays[f"{column} lengths"].cumsum()[:-1]) for column in limits)
    return list(zip(articles, titles, strict=True)), [int(arrays[f"{column} cut"][0]) for column in limits]


def collate(pairs: Sequence[Pair]) -> Batch:
    articles, titles = zip(*pairs, strict=True)
    return {"input_ids": padded(articles, 0, SHAPE_STEP), "labels": padded(titles, IGNORED, 2)}


class HeadlineTask(Task):
    unit, seconds_a_validated_row = "articles", 0.06
    predictor: HeadlineWriter

    def __init__(self, request: Request, earlier: HeadlineWriter | None) -> None:
        corpus = load_corpus(request.data, request.seed, request.options)
        self.predictor = writer = earlier or _new_writer(request, corpus["train"])
        writer.model.generation_config.update(**request.recipe.generation, allow_custom_entries=True)
        self._pairs, truncated = tokenize(corpus["train"], writer)
        limits = writer.tokenizer.model_max_length, truncated[1], writer.model.config.max_target_length
        logger.info("truncated: %d articles to %d tokens, %d titles to %d", truncated[0], *limits)
        self.sizes = np.array([((len(one) - 1) // SHAPE_STEP << 32) + len(title) for one, title in self._pairs])
        self.digests = [digest(rows) for rows in corpus.values()]

        rows = validation_sample(corpus["validation"])
        self._articles, self._titles, self.validation_rows = rows["article"][:], rows["title"][:], len(rows)
        pairs = sorted(tokenize(rows, writer)[0], key=lambda pair: len(pair[0]))
        self._batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]

    def collate(self, rows: NDArray[np.int64]) -> Batch:
        return collate([self._pairs[row] for row in rows])

    def prepare(self, batch: Batch, stage: Stage, share: float) -> Batch:
        """An article's opening teaches a new model nearly as much as all of it, at a fraction of the cost."""
        whole = self.predictor.model.config.max_source_length
        first = min(whole, stage.first_window or whole)
        window = first * (whole / first) ** min(1, share / _WINDOW_GROWS_FOR)
        return batch | {"input_ids": batch["input_ids"][:, : math.ceil(window / SHAPE_STEP) * SHAPE_STEP]}

    def objective(self, stage: Stage) -> nn.Module:
        return OBJECTIVES[stage.objective](self.predictor)

    def validate(self) -> tuple[float, Figures, list[str]]:
        loss = sum(share(self._losses, self._batches)) / sum(len(title) for some in self._batches for _, title in some)
        if not math.isfinite(loss):  # then a search would go astray
            return loss, {}, []
        headlines = share(partial(self.predictor.write, check=False), self._articles)
        scores = dict(zip(KINDS, rouge_scores(headlines, self._titles).mean(0).tolist(), strict=True))
        return loss, scores, list(map("{}    (editor: {})".format, headlines[:_SAMPLES], self._titles))

    def merit(self, scores: Figures) -> float:
        return sum(scores[kind] for kind in KINDS)

    @torch.no_grad()
    def _losses(self, batches: Sequence[Sequence[Pair]]) -> list[float]:
        objective = Likelihood(self.predictor).eval()
        return [
            float(objective(**{name: ids.to(device()) for name, ids in collate(pairs).items()})["loss"])
            * sum(len(title) for _, title in pairs)
            for pairs in batches
        ]
