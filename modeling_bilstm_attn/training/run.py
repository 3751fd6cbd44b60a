"""A whole run: corpus, model, stages, folder."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm.contrib.logging import logging_redirect_tqdm
from transformers import set_seed

from datasets_scripts.corpus import load_corpus
from datasets_scripts.rows import DEFAULT_OPTIONS, ReadOptions

from ..card import weights_digest
from ..extras import require
from ..headlines import HeadlineWriter
from ..memory import keep_freed_memory
from ..processes import on_first, rank
from ..views.plots import plot_curves
from . import signals
from .batches import Pair, tokenize
from .cache import digest, file_digest
from .checkpoint import Checkpoint, part, under
from .folder import check_free, claim, saving_to
from .loop import Run, StageTrainer, training_arguments
from .objectives import OBJECTIVES
from .recipe import Recipe
from .starting import new_model
from .validation import Validator, mean_rouge

logger = logging.getLogger(__name__)

_SECONDS_A_VALIDATED_ROW = 0.06  # of a time limit, so that validating takes about a seventh of it at most


def _public_name(path: str | Path) -> str:
    """Its last part only, because the config goes to the hub."""
    return Path(path).resolve().name


def _train_stages(
    run: Run, writer: HeadlineWriter, recipe: Recipe, pairs: list[Pair], max_minutes: float | None
) -> None:
    checkpoint, progress = run.checkpoint, run.checkpoint.progress
    for index, stage in list(enumerate(recipe.stages))[progress.stage :]:
        share = stage.time_share / sum(later.time_share for later in recipe.stages[index:])
        seconds = max(1e-3, (60 * (max_minutes or math.inf) - progress.stage_start) * share)
        affordable = max(1, int(min(stage.validations, seconds / (_SECONDS_A_VALIDATED_ROW * run.validation_rows))))
        stage = stage.model_copy(update={"validations": affordable})
        StageTrainer(OBJECTIVES[stage.objective](writer), run, stage, pairs, seconds).train()
        writer.model.load_state_dict(checkpoint.best_weights)
        progress.stage, progress.stage_start = index + 1, checkpoint.clock()
        progress.earlier_steps += progress.step
        progress.step = progress.share = progress.stale = 0
        checkpoint.save(under("model", writer.model.state_dict()))


def train(
    data: Sequence[str | Path],
    output_dir: str | Path,
    recipe: Recipe,
    *,
    start_from: str | Path | None = None,
    revision: str | None = None,
    vectors: Sequence[Path] = (),
    max_minutes: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    options: ReadOptions = DEFAULT_OPTIONS,
    tensorboard: bool = False,
) -> list[dict[str, float]]:
    """Train on `data`, or resume, and leave the best model in `output_dir`. Returns each validation's figures."""
    started, folder = time.monotonic(), Path(output_dir)
    check_free(folder, overwrite)
    if start_from and vectors:
        raise ValueError("--vectors is for a new model; one given with --from has its embeddings already")
    if start_from and Path(start_from).resolve() == folder.resolve():
        raise ValueError(f"{folder}: this is the model to start from; choose another --output-dir")
    if tensorboard:
        require("tensorboard", extra="tensorboard")
    keep_freed_memory()
    args = training_arguments(str(folder), seed, recipe.mixed_precision)
    set_seed(seed)
    earlier = HeadlineWriter.from_pretrained(start_from, revision) if start_from else None
    corpus = load_corpus(data, seed, options)
    writer = earlier or new_model(recipe, corpus["train"], vectors)
    model = writer.model.to(args.device)
    model.generation_config.update(**recipe.generation, allow_custom_entries=True)
    if recipe.freeze_vectors and earlier:
        model.get_input_embeddings().requires_grad_(False)
    pairs, truncated = tokenize(corpus["train"], writer)
    sizes = len(pairs), len(corpus["validation"]), len(writer.tokenizer), model.num_parameters() / 1e6
    logger.info("%d training and %d validation articles, %d tokens, %.1f million parameters", *sizes)
    limits = writer.tokenizer.model_max_length, truncated[1], model.config.max_target_length
    logger.info("truncated: %d articles to %d tokens, %d titles to %d", truncated[0], *limits)

    settings = {"recipe": recipe.model_dump(), "seed": seed, "max_minutes": max_minutes, "processes": args.world_size}
    identity = settings | {
        "data": [digest(rows) for rows in corpus.values()],
        "vectors": [file_digest(path) for path in vectors],
        "starting weights": earlier and weights_digest(model),
    }
    names = {"data": dict(Counter(map(_public_name, data))), "vectors": [*map(_public_name, vectors)]}
    record: dict[str, Any] = names | {"articles": len(pairs)} | settings
    with claim(folder, overwrite), signals.deferred() as received, logging_redirect_tqdm(), ExitStack() as stack:
        checkpoint = Checkpoint(folder, identity, started)
        validator = Validator(writer, corpus["validation"], folder, checkpoint, record)
        del corpus
        if tensorboard and rank() == 0:
            from torch.utils.tensorboard import SummaryWriter

            validator.board = stack.enter_context(SummaryWriter(folder / "runs", flush_secs=5))
        if checkpoint.resume(overwrite):
            model.load_state_dict(part("model", checkpoint.resumed))
            logger.info("resuming at step %d of stage %d", checkpoint.progress.step, checkpoint.progress.stage + 1)
        else:
            checkpoint.progress.stage_start = checkpoint.clock()
            checkpoint.save(under("model", model.state_dict()))  # before any model, which would look finished
        progress = checkpoint.progress
        if earlier and not progress.history:
            validator({"stage": 0, "step": 0, "total_steps": 0})  # so that fine-tuning never ends worse than it began
        _train_stages(Run(args, checkpoint, validator, validator.rows, received), writer, recipe, pairs, max_minutes)
        validator.save()
        with saving_to(folder):
            on_first(lambda: plot_curves(progress.history, folder / "curves.png"))
        checkpoint.remove()
    logger.info("the best model is in %s (mean validation ROUGE %.2f)", folder, mean_rouge(progress.best))
    return progress.history
