"""A whole run: data, model, stages, folder."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm.contrib.logging import logging_redirect_tqdm

from datasets_scripts.rows import DEFAULT_OPTIONS, ReadOptions

from ..core.card import weights_digest
from ..extras import require
from ..predictors.base import Predictor
from ..predictors.opening import open_any
from ..sharing import count, on_first, rank
from . import signals
from .checkpoint import Checkpoint, EarlierRun, earlier_run, part, under
from .folder import check_free, check_room_for, claim, discard_unfinished, holds_model
from .hardware import accelerated
from .loop import Run, StageTrainer
from .recipe import Recipe
from .tasks import TRAINERS
from .tasks.task import Request, Task
from .validation import Validator, announce
from .vectors import source_digest

logger = logging.getLogger(__name__)


def _public_name(path: str | Path) -> str:
    """Its last part only, because the config goes to the hub."""
    return Path(path).resolve().name


def _starting_point(
    name: str | Path | None, revision: str | None, begun: EarlierRun | None
) -> tuple[Predictor | None, str | None]:
    """The model to fine-tune and, if it only stands in for the one that the run began with, that one's digest."""
    if name == "bundled" and begun and begun.starting_weights and holds_model(begun.model_folder):
        # The earlier release's bundled model is gone, but this has its shape and vocabulary.
        own = open_any(begun.model_folder)
        own.model.config.training_runs = (own.model.config.training_runs or [])[:-1]
        return own, begun.starting_weights
    return open_any(name, revision) if name else None, None


def _train_stages(run: Run, recipe: Recipe, max_minutes: float | None) -> None:
    checkpoint, progress, task = run.checkpoint, run.checkpoint.progress, run.task
    for index, stage in list(enumerate(recipe.stages))[progress.stage :]:
        share = stage.time_share / sum(later.time_share for later in recipe.stages[index:])
        seconds = max(1e-3, (60 * (max_minutes or math.inf) - progress.stage_start) * share)
        affordable = min(stage.validations, seconds / (task.seconds_a_validated_row * task.validation_rows))
        trainer = StageTrainer(run, stage.model_copy(update={"validations": max(1, int(affordable))}), seconds)
        trainer.train()
        if progress.share == 1:  # else it stopped early, with time to spare
            progress.skipped_steps += trainer.planned_steps - progress.step
        task.predictor.model.load_state_dict(checkpoint.best_weights)
        progress.stage, progress.stage_start = index + 1, checkpoint.clock()
        progress.earlier_steps += progress.step
        progress.step = progress.batch_size = progress.share = progress.stale = 0
        checkpoint.save(under("model", task.predictor.model.state_dict()))


def _check_request(request: Request, start_from: str | Path | None, folder: Path) -> None:
    task = request.recipe.task
    if request.vectors and (start_from or task == "forecasting"):
        raise ValueError("--vectors is for a new model of text; one given with --from has its embeddings already")
    if request.cuts and task != "headlines":
        raise ValueError(f"--cuts is for headlines, and the recipe for {task}")
    if start_from and Path(start_from).resolve() == folder.resolve():
        raise ValueError(f"{folder}: this is the model to start from; choose another --output-dir")


def _as_it_began(request: Request, begun: EarlierRun) -> Request:
    logger.info("the checkpoint is from an earlier release, so the run goes on with the recipe that it holds")
    if begun.had_rouge_stage:
        logger.warning("its ROUGE stage is left out, because that made headlines false; it has the free style only")
    options = replace(request.options, task=begun.recipe.task)
    return request._replace(recipe=begun.recipe, options=options, spellings=begun.spellings)


def _make_task(request: Request, earlier: Predictor | None) -> Task:
    task = TRAINERS[request.recipe.task](request, earlier)
    model = task.predictor.model
    if request.recipe.freeze_vectors and (earlier or request.vectors):
        model.get_input_embeddings().requires_grad_(False)
    elif request.recipe.freeze_vectors:
        logger.info("no --vectors to freeze, so the embeddings are learnt")
    sizes = len(task.sizes), task.validation_rows, task.unit, model.num_parameters() / 1e6
    logger.info("%d training and %d validation %s, %.2g million parameters", *sizes)
    return task


def _sources(request: Request) -> dict[str, Any]:
    """For the model's card."""
    names = {"data": dict(Counter(map(_public_name, request.data))), "vectors": [*map(_public_name, request.vectors)]}
    return names | ({"cuts": dict(Counter(map(_public_name, request.cuts)))} if request.cuts else {})


def _begin_or_resume(checkpoint: Checkpoint, task: Task, folder: Path, overwrite: bool) -> None:
    model = task.predictor.model
    if checkpoint.resume(overwrite):
        model.load_state_dict(part("model", checkpoint.resumed))
        logger.info("resuming at step %d of stage %d", checkpoint.progress.step, checkpoint.progress.stage + 1)
    else:
        on_first(lambda: discard_unfinished(folder))
        checkpoint.progress.replaces_model = on_first(lambda: holds_model(folder))
        checkpoint.progress.stage_start = checkpoint.clock()
        checkpoint.save(under("model", model.state_dict()))  # before any model, which would look finished
    if checkpoint.progress.replaces_model:
        best = folder / checkpoint.progress.subfolder
        logger.info("the old model stays until this run ends; the best so far is in %s", best)


def train(
    data: Sequence[str | Path],
    output_dir: str | Path,
    recipe: Recipe,
    *,
    cuts: Sequence[str | Path] = (),
    start_from: str | Path | None = None,
    revision: str | None = None,
    vectors: Sequence[str | Path] = (),
    max_minutes: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    options: ReadOptions = DEFAULT_OPTIONS,
    tensorboard: bool = False,
) -> list[dict[str, float]]:
    """Train on `data`, or resume, and leave the best model in `output_dir`. Returns each validation's figures."""
    started, folder = time.monotonic(), Path(output_dir)
    request = Request(data, replace(options, task=recipe.task), recipe, vectors, seed, cuts)
    check_free(folder, overwrite)
    _check_request(request, start_from, folder)
    if tensorboard:
        require("tensorboard", extra="tensorboard")
    if begun := None if overwrite else earlier_run(folder):
        request, recipe = _as_it_began(request, begun), begun.recipe

    with ExitStack() as stack:
        accelerator = stack.enter_context(accelerated(recipe.mixed_precision, seed))
        earlier, starting_weights = _starting_point(start_from, revision, begun)
        if earlier and earlier.task != recipe.task:
            raise ValueError(f"{start_from}: this model is for {earlier.task}, and the recipe for {recipe.task}")
        task = _make_task(request, earlier)
        model = task.predictor.model.to(accelerator.device)
        settings = {"recipe": recipe.model_dump(), "seed": seed, "max_minutes": max_minutes, "processes": count()}
        inputs = {"data": task.digests, "vectors": [*map(source_digest, vectors)]}
        start = {"starting weights": starting_weights or (earlier and weights_digest(model))}

        stack.enter_context(claim(folder, overwrite))
        received = stack.enter_context(signals.deferred())
        stack.enter_context(logging_redirect_tqdm())
        on_first(lambda: check_room_for(task.predictor, folder))
        checkpoint = Checkpoint(folder, settings | inputs | start, started)
        validator = Validator(task, folder, checkpoint, _sources(request) | {task.unit: len(task.sizes)} | settings)
        if tensorboard and rank() == 0:
            from torch.utils.tensorboard import SummaryWriter

            validator.board = stack.enter_context(SummaryWriter(folder / "runs", flush_secs=5))
        _begin_or_resume(checkpoint, task, folder, overwrite)
        if earlier and not checkpoint.progress.history:
            validator({"stage": 0, "step": 0, "total_steps": 0})  # so that fine-tuning never ends worse than it began
        _train_stages(Run(task, accelerator, seed, checkpoint, validator, received), recipe, max_minutes)
        validator.finish()
        checkpoint.remove()
    announce(task, checkpoint.progress, folder)
    return checkpoint.progress.history
