"""A whole run: corpus, model, stages, folder."""

import logging
import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from datasets import Dataset
from tqdm.contrib.logging import logging_redirect_tqdm
from transformers import set_seed

from datasets_scripts.corpus import load_corpus

from ..configuration_bilstm_attn import BiLstmAttnConfig
from ..headlines import HeadlineWriter
from ..memory import keep_freed_memory
from ..modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from ..tokenization_bilstm_attn import BiLstmAttnTokenizer
from .batches import Batches, tokenize
from .loop import StageTrainer, training_arguments
from .objectives import OBJECTIVES
from .recipe import Recipe
from .validation import Validator
from .vectors import fit_to_width, load_table

logger = logging.getLogger(__name__)


def _new_model(recipe: Recipe, rows: Dataset, vectors: Sequence[Path]) -> HeadlineWriter:
    config = BiLstmAttnConfig(**recipe.model)
    tokenizer = BiLstmAttnTokenizer.train(rows["article"], rows["title"], config.vocab_size, config.max_source_length)
    config.vocab_size = len(tokenizer)
    spellings = tokenizer.spellings()
    tables = [load_table(path, [spelling.decode(errors="ignore") for spelling in spellings]) for path in vectors]
    frozen = recipe.freeze_vectors and bool(tables)
    if frozen:
        config.embedding_size = sum(table.shape[1] for table in tables)
    elif recipe.freeze_vectors:
        logger.info("no --vectors to freeze, so the embeddings are learnt")

    model = BiLstmAttnForConditionalGeneration(config)
    model.set_spellings(spellings)
    if tables:
        table = torch.cat(tables, 1) if frozen else fit_to_width(tables, config.embedding_size)
        known = table.any(1)
        model.get_input_embeddings().weight.data[known] = table[known]
        model.get_input_embeddings().requires_grad_(not frozen)
    return HeadlineWriter(model, tokenizer)


def _check_folder(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder}: not a folder")
    if not overwrite and any((folder / name).exists() for name in ("config.json", "model.safetensors")):
        raise ValueError(f"{folder}: already holds a model; choose another folder, or pass --overwrite")


def train(
    data: Sequence[str | Path],
    output_dir: str | Path,
    recipe: Recipe,
    *,
    start_from: str | Path | None = None,
    vectors: Sequence[Path] = (),
    max_minutes: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> list[dict[str, float]]:
    """Train on `data` and leave the best model in `output_dir`. Returns the figures of each validation."""
    deadline = time.monotonic() + (math.inf if max_minutes is None else 60 * max_minutes)
    folder = Path(output_dir)
    _check_folder(folder, overwrite)
    if start_from and vectors:
        raise ValueError("--vectors is for a new model; one given with --from has its embeddings already")
    keep_freed_memory()
    set_seed(seed)
    earlier = HeadlineWriter.from_pretrained(start_from) if start_from else None
    corpus = load_corpus(data, seed)
    writer = earlier or _new_model(recipe, corpus["train"], vectors)
    writer.model.generation_config._from_model_config = False  # or our own keys would not be loaded again
    writer.model.generation_config.update(**recipe.generation, allow_custom_entries=True)
    if recipe.freeze_vectors and earlier:
        writer.model.get_input_embeddings().requires_grad_(False)
    pairs = tokenize(corpus["train"], writer)
    sizes = len(pairs), len(corpus["validation"]), len(writer.tokenizer), writer.model.num_parameters() / 1e6
    logger.info("%d training and %d validation articles, %d tokens, %.1f million parameters", *sizes)

    args = training_arguments(str(folder), seed, recipe.mixed_precision)
    writer.model.to(args.device)
    folder.mkdir(parents=True, exist_ok=True)
    validator = Validator(writer, corpus["validation"], folder if args.process_index == 0 else None)
    if earlier:
        validator({"stage": 0, "step": 0})  # so that fine-tuning never ends worse than it began
    with logging_redirect_tqdm():
        for index, stage in enumerate(recipe.stages):
            share = stage.time_share / sum(later.time_share for later in recipe.stages[index:])
            seconds = max(1e-3, (deadline - time.monotonic()) * share)
            batches = Batches(pairs, stage.batch_size, seed + index, args.process_index, args.world_size)
            validate = partial(_validate_stage, validator, index + 1)
            StageTrainer(OBJECTIVES[stage.objective](writer), args, stage, batches, seconds, validate).train()
            validator.restore_best()
    logger.info("the best model is in %s (mean validation ROUGE %.2f)", folder, validator.best)
    return validator.history


def _validate_stage(validator: Validator, stage: int, figures: dict[str, float]) -> bool:
    return validator({"stage": stage} | figures)
