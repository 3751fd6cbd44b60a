"""Training on titles and articles."""

import logging
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import nn

from datasets_scripts.corpus import digest, load_corpora
from datasets_scripts.files import InputError

from ...core.batching import SHAPE_STEP
from ...core.configuration_bilstm_attn import BiLstmAttnConfig
from ...core.modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from ...core.modeling_network import IGNORED
from ...core.text_cleaning import clean
from ...core.text_words import choose_vocabulary, choose_whole_words, vocabulary_of
from ...core.tokenization_bilstm_attn import BiLstmAttnTokenizer
from ...evaluation.report import LEAD_CHARACTERS
from ...evaluation.rouge import KINDS, mean_scores, rouge_scores
from ...predictors.headlines import HeadlineWriter
from ...sharing import share
from ..cache import Columns, mapped
from ..recipe import Recipe, Stage
from ..vectors import fit_to_width, load_table, start_embeddings
from .headline_examples import Example, collate, given_cuts, in_its_own_manner, tokenize
from .headline_objectives import Likelihood, size_of
from .task import Baseline, Batch, Figures, Request, Task, validation_sample

logger = logging.getLogger(__name__)

_VOCABULARY_ROWS = 60_000
_WINDOW_GROWS_FOR = 0.85  # of a stage
_SAMPLES = 2
_BATCH = 32
_USUAL_TITLES = 90  # percent


def new_tokenizer(rows: Dataset, config: BiLstmAttnConfig) -> BiLstmAttnTokenizer:
    def choose(sample: Columns) -> Columns:
        tokens_of = choose_whole_words if config.whole_words else choose_vocabulary
        return {"token": tokens_of(sample["article"], sample["title"], config.vocab_size)}

    # An even sample of a large corpus tells the commonest words just as well.
    sample = rows.select(range(0, len(rows), -(-len(rows) // _VOCABULARY_ROWS)), keep_in_memory=True)
    tokens = mapped(sample, (config.vocab_size, config.whole_words), choose, None)["token"][:]
    return BiLstmAttnTokenizer.from_tokens(tokens, config.max_source_length)


def new_config(recipe: Recipe) -> BiLstmAttnConfig:
    values: dict[str, Any] = {"has_cuts": recipe.model.get("decoder_type") != "classic"} | recipe.model
    config = BiLstmAttnConfig(**values)
    config.style = "cut" if config.has_cuts else "free"
    return config


def _new_writer(request: Request, rows: Dataset) -> HeadlineWriter:
    config = new_config(request.recipe)
    config.headline_chars = int(np.percentile([*map(len, rows["title"][:_VOCABULARY_ROWS])], _USUAL_TITLES))
    if request.spellings is None:
        tokenizer = new_tokenizer(rows, config)
    else:
        kept = vocabulary_of(request.spellings.numpy().tobytes()).spellings
        tokenizer = BiLstmAttnTokenizer.from_spellings(kept, config.max_source_length)
    config.vocab_size = len(tokenizer)
    spellings = tokenizer.spellings()
    tables = [load_table(source, [one.decode(errors="ignore") for one in spellings]) for source in request.vectors]
    if whole := request.recipe.freeze_vectors and bool(tables):
        config.embedding_size = sum(table.shape[1] for table in tables)
    model = BiLstmAttnForConditionalGeneration(config)
    model.set_spellings(spellings)
    if tokenizer.unk_token:  # often the likeliest token, but it spells nothing
        model.generation_config.suppress_tokens = [tokenizer.unk_token_id]
    if tables:
        start_embeddings(model, torch.cat(tables, 1) if whole else fit_to_width(tables, config.embedding_size))
    return HeadlineWriter(model, tokenizer)


def _set_style(model: BiLstmAttnForConditionalGeneration, request: Request) -> None:
    if not model.cut_decoder and (request.recipe.style == "cut" or request.cuts):
        if model.config.decoder_type == "classic":
            raise ValueError("the classic design has the free style only")
        model.add_cut_decoder()
    model.config.style = request.recipe.style or ("cut" if request.cuts else model.config.style)


class HeadlineTask(Task):
    name, unit, seconds_a_validated_row = "headlines", "articles", 0.06
    predictor: HeadlineWriter

    def __init__(self, request: Request, earlier: HeadlineWriter | None) -> None:
        corpus, *cuts = load_corpora([*filter(None, [request.data, request.cuts])], request.seed, request.options)
        self.predictor = writer = earlier or _new_writer(request, corpus["train"])
        config = writer.model.config
        _set_style(writer.model, request)
        writer.model.generation_config.update(**request.recipe.generation, allow_custom_entries=True)
        self.digests = [digest(rows) for some in (corpus, *cuts) for rows in some.values()]

        self._examples, long_articles, long_titles = tokenize(corpus["train"], writer)
        limits = writer.tokenizer.model_max_length, long_titles, config.max_target_length
        logger.info("truncated: %d articles to %d tokens, %d titles to %d", long_articles, *limits)
        rows = validation_sample(corpus["validation"])
        self._articles, self._titles, self.validation_rows = rows["article"][:], rows["title"][:], len(rows)
        held_out = tokenize(rows, writer).examples
        if cuts:
            if not (given := given_cuts(cuts[0]["train"], writer)):
                raise InputError(f"{request.cuts[0]}: no title is a cut: five stretches of its article at most")
            logger.info("%d of the %d titles given as cuts are cuts", len(given), len(cuts[0]["train"]))
            self._examples += given
            held_out += given_cuts(validation_sample(cuts[0]["validation"]), writer)
            config.given_cuts = True
        elif config.given_cuts:
            self._examples, held_out = (in_its_own_manner(some, writer) for some in (self._examples, held_out))

        self.sizes = np.array([((len(one.article) - 1) // SHAPE_STEP << 32) + len(one.title) for one in self._examples])
        held_out.sort(key=lambda one: len(one.article))
        self._batches = [held_out[start : start + _BATCH] for start in range(0, len(held_out), _BATCH)]

    def collate(self, rows: NDArray[np.int64]) -> Batch:
        return collate([self._examples[row] for row in rows])

    def prepare(self, batch: Batch, stage: Stage, share: float) -> Batch:
        """An article's opening teaches a new model nearly as much as all of it, at a fraction of the cost."""
        whole = self.predictor.model.config.max_source_length
        first = min(whole, stage.first_window or whole)
        window = first * (whole / first) ** min(1, share / _WINDOW_GROWS_FOR)
        return batch | {"input_ids": batch["input_ids"][:, : math.ceil(window / SHAPE_STEP) * SHAPE_STEP]}

    def objective(self, stage: Stage) -> nn.Module:
        return Likelihood(self.predictor.model)

    def validate(self) -> tuple[float, Figures, list[str]]:
        total, size = np.sum(share(self._losses, self._batches), 0).tolist()
        if not math.isfinite(loss := total / size):  # then a search would go astray
            return loss, {}, []
        style = self.predictor.model.config.style
        headlines, scores = self._score(style)
        if style == "cut":
            scores["free_rougeL"] = self._score("free")[1]["rougeL"]
        if self.predictor.model.config.decoder_type == "classic":  # the textbook's measure
            right, tokens = np.sum(share(self._hits, self._batches), 0).tolist()
            scores["token_accuracy"] = 100 * right / tokens
        return loss, scores, list(map("{}    (editor: {})".format, headlines[:_SAMPLES], self._titles))

    def _score(self, style: str) -> tuple[list[str], Figures]:
        headlines = share(partial(self.predictor.write, check=False, style=style), self._articles)
        return headlines, mean_scores(rouge_scores(headlines, self._titles))

    def merit(self, scores: Figures) -> float:
        return sum(scores[kind] for kind in KINDS) / len(KINDS) + scores.get("free_rougeL", 0)

    def baseline(self) -> Baseline:
        leads = [clean(article)[:LEAD_CHARACTERS] for article in self._articles]
        score = mean_scores(rouge_scores(leads, self._titles))["rougeL"]
        return Baseline(f"the first {LEAD_CHARACTERS} characters", "rougeL", score)

    @torch.no_grad()
    def _losses(self, batches: Sequence[Sequence[Example]]) -> list[tuple[float, int]]:
        objective, losses = Likelihood(self.predictor.model).eval(), []
        for batch in map(collate, batches):
            loss = objective(**{name: part.to(self.predictor.model.device) for name, part in batch.items()})["loss"]
            losses.append((float(loss) * (size := int(size_of(batch["labels"]))), size))
        return losses

    @torch.no_grad()
    def _hits(self, batches: Sequence[Sequence[Example]]) -> list[tuple[int, int]]:
        """How many of the titles' tokens are the likeliest at their place, and how many there are."""
        model, hits = self.predictor.model, []
        for batch in map(collate, batches):
            ids, labels = batch["input_ids"].to(model.device), batch["labels"].to(model.device)
            likeliest = model(ids, labels=labels).logits.argmax(-1)
            hits.append((int((likeliest == labels).sum()), int((labels != IGNORED).sum())))
        return hits
