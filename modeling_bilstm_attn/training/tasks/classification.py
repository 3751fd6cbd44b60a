"""Training on labelled texts."""

import logging
from collections import Counter
from itertools import chain, zip_longest

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from datasets_scripts.corpus import digest, load_corpus
from datasets_scripts.rows import listed

from ...core.batching import SHAPE_STEP
from ...core.modeling_classifier import BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification
from ...core.search_engine import padded
from ...evaluation.labels import label_key, label_scores, respell
from ...predictors.labels import Classifier, new_tokenizer
from ...sharing import share
from ..recipe import Stage
from ..vectors import fit_to_width, known_words, load_table, start_embeddings
from .task import Baseline, Batch, Figures, OwnLoss, Request, Task, validation_sample

logger = logging.getLogger(__name__)

MAX_LABELS = 1000
_GRADIENT_SCALE = 1024  # keeps a float16 gradient above zero


def _new_classifier(request: Request, rows: Dataset) -> Classifier:
    spellings = {label_key(label): label for label, _ in reversed(Counter(rows["label"][:]).most_common())}
    if not 2 <= len(labels := sorted(spellings.values())) <= MAX_LABELS:
        found = f"{len(labels):,} ({listed(labels[:3])})"
        raise ValueError(f"{request.data[0]}: training needs 2 to {MAX_LABELS:,} different labels, and found {found}")
    config = BiLstmAttnClassifierConfig(
        **request.recipe.model, id2label=dict(enumerate(labels)), label2id={name: i for i, name in enumerate(labels)}
    )
    lists = [known_words(source, config.vocab_size) for source in request.vectors]
    tokenizer = new_tokenizer(rows["text"][:], filter(None, chain(*zip_longest(*lists))), config)
    config.vocab_size = len(tokenizer)
    model = BiLstmAttnForSequenceClassification(config)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    if tables := [load_table(source, tokens) for source in request.vectors]:
        start_embeddings(model, fit_to_width(tables, config.embedding_size))
    return Classifier(model, tokenizer)


class AdversarialLoss(OwnLoss):
    """On embeddings moved by `distance` in the direction that hurts most (Miyato et al. 2017)."""

    def __init__(self, model: BiLstmAttnForSequenceClassification, distance: float) -> None:
        super().__init__(model)
        self._config, self._distance = model.config, distance

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        shape = *batch["input_ids"][:, : self._config.max_source_length].shape, self._config.embedding_size
        probe = torch.zeros(shape, device=batch["labels"].device, requires_grad=True)
        (slope,) = torch.autograd.grad(super().forward(**batch, perturbation=probe)["loss"] * _GRADIENT_SCALE, probe)
        worst = self._distance * F.normalize(slope.nan_to_num(0, 0, 0).flatten(1)).view(shape)
        return super().forward(**batch, perturbation=worst)


class ClassificationTask(Task):
    name, unit, seconds_a_validated_row = "classification", "texts", 0.005
    predictor: Classifier

    def __init__(self, request: Request, earlier: Classifier | None) -> None:
        corpus = load_corpus(request.data, request.seed, request.options)
        self.predictor = classifier = earlier or _new_classifier(request, corpus["train"])
        self._index = {label: index for index, label in enumerate(classifier.labels)}
        labels, texts = respell(corpus["train"]["label"][:], classifier.labels), corpus["train"]["text"][:]
        if new := sorted({*labels} - self._index.keys()):
            raise ValueError(f"the model to start from lacks the labels {listed(new)}; train a new one instead")
        rows = validation_sample(corpus["validation"])
        for text in chain(texts, rows["text"][:]):
            if flaw := classifier.flaw(text):
                raise ValueError(f"{request.data[0]}: {text[:60]!r}: {flaw}")
        self._texts, self._labels = classifier.encode(texts), torch.tensor([self._index[label] for label in labels])
        self.sizes, self.digests = np.array([len(ids) for ids in self._texts]), [*map(digest, corpus.values())]
        window = classifier.model.config.max_source_length
        logger.info(
            "%d labels; %d texts fill the window of %d tokens", len(self._index), sum(self.sizes == window), window
        )

        self._held_out, self._truths = classifier.encode(rows["text"][:]), respell(rows["label"][:], classifier.labels)
        self.validation_rows = len(rows)
        if unseen := sorted({*self._truths} - self._index.keys()):
            logger.warning("labels that only validation has, and that count as errors: %s", listed(unseen))

    def collate(self, rows: NDArray[np.int64]) -> Batch:
        step = SHAPE_STEP if self.sizes[rows].max() > 4 * SHAPE_STEP else 4
        return {
            "input_ids": torch.from_numpy(padded([self._texts[row] for row in rows], 0, step)),
            "labels": self._labels[rows],
        }

    def objective(self, stage: Stage) -> nn.Module:
        model = self.predictor.model
        return AdversarialLoss(model, stage.adversarial) if stage.adversarial else OwnLoss(model)

    def validate(self) -> tuple[float, Figures, list[str]]:
        chances, labels = np.array(share(self.predictor.probabilities, self._held_out)), self.predictor.labels
        right = [
            row[self._index[truth]] if truth in self._index else 0
            for row, truth in zip(chances, self._truths, strict=True)
        ]
        loss = float(-np.log(np.clip(right, 1e-9, None)).mean())
        return loss, label_scores(self._truths, [labels[index] for index in chances.argmax(1)]), []

    def merit(self, scores: Figures) -> float:
        # A few hundred texts give a coarse and noisy accuracy, so the loss counts too.
        return scores.get("relation_f1", scores["macro_f1"]) + scores["accuracy"] - 20 * scores["validation_loss"]

    def baseline(self) -> Baseline:
        label, count = Counter(self._truths).most_common(1)[0]
        return Baseline(f"always answering {label!r}", "accuracy", 100 * count / len(self._truths))
