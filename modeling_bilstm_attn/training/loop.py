"""One stage of training, on accelerate."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from accelerate import Accelerator
from numpy.random import SeedSequence
from torch import Tensor
from tqdm import tqdm

from .batches import batches
from .checkpoint import Checkpoint, Tensors, part, under
from .optimizers import new_optimizer
from .recipe import Stage
from .signals import Interrupted
from .tasks.task import Batch, Task

CHECKPOINT_SECONDS = 20.0


@dataclass
class Run:
    """What the stages of a run share."""

    task: Task
    accelerator: Accelerator
    seed: int
    checkpoint: Checkpoint
    validate: Callable[[dict[str, float]], bool]  # takes the training figures, and says whether the model improved
    signals: list[int]


class StageTrainer:
    """Trains for what is left of one stage, which is measured in steps or in time, whichever runs out first."""

    def __init__(self, run: Run, stage: Stage, seconds: float) -> None:
        self._run, self._stage, self._seconds = run, stage, seconds
        self.accelerator, self._progress = run.accelerator, run.checkpoint.progress
        on_cuda = self.accelerator.device.type == "cuda"
        # A stage that resumes on another kind of device keeps its batches.
        self._progress.batch_size = self._progress.batch_size or (on_cuda and stage.cuda_batch_size) or stage.batch_size
        each_step = self._progress.batch_size * self.accelerator.num_processes
        self.planned_steps = max(stage.min_steps, math.ceil(stage.epochs * len(run.task.sizes) / each_step))
        self._objective = run.task.objective(stage).to(self.accelerator.device)
        self._own_optimizer = new_optimizer(self._objective, stage)
        if self._progress.step:
            self._load_state(run.checkpoint.resumed)
        self._model, self._optimizer = self.accelerator.prepare(self._objective, self._own_optimizer)
        self._losses: list[Tensor] = []
        self._seen, self._since = 0, time.monotonic()  # since the last validation

    def train(self) -> None:
        run, progress, pauses, saved_at = self._run, self._progress, self._stage.validations, time.monotonic()
        place = self.accelerator.process_index, self.accelerator.num_processes
        with self._bar() as bar:
            for batch in batches(run.task, progress.batch_size, run.seed + progress.stage, progress.step, *place):
                self._step(batch)
                by_time = (run.checkpoint.clock() - progress.stage_start) / self._seconds
                by_time, unsaved, signal = self._largest(
                    by_time, time.monotonic() - saved_at, max(run.signals, default=0)
                )
                before, progress.share = progress.share, min(1, max(progress.step / self.planned_steps, by_time))
                bar.update(int(progress.share * 1000) - bar.n)
                if validates := int(progress.share * pauses) > int(before * pauses):
                    self._validate()
                if progress.share == 1 or progress.stale >= self._stage.patience:
                    break
                if validates or signal or unsaved > CHECKPOINT_SECONDS:
                    self._save_state()
                    saved_at = time.monotonic()
                if signal:
                    raise Interrupted(int(signal))
        self.accelerator.free_memory()

    def _bar(self) -> Any:
        return tqdm(
            total=1000,
            initial=int(self._progress.share * 1000),
            desc=f"stage {self._progress.stage + 1}",
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
            mininterval=2,
            disable=not self.accelerator.is_main_process,
        )

    def _step(self, batch: Batch) -> None:
        stage, progress, accelerator = self._stage, self._progress, self.accelerator
        decay = (1 - progress.share) / stage.decay_share if stage.decay_share else 1
        for group in self._own_optimizer.param_groups:
            group["lr"] = stage.learning_rate * min(1, (progress.step + 1) / stage.warmup_steps, decay)
        self._seed_step()
        batch = self._run.task.prepare(batch, stage, progress.share)
        if not self._losses:
            self._model.train()
        loss = self._model(**{name: one.to(accelerator.device, non_blocking=True) for name, one in batch.items()})[
            "loss"
        ]
        accelerator.backward(loss)
        if stage.max_grad_norm:
            accelerator.clip_grad_norm_(self._own_optimizer.param_groups[0]["params"], stage.max_grad_norm)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._losses.append(loss.detach())
        self._seen += len(batch["labels"]) * accelerator.num_processes
        progress.step += 1

    def _seed_step(self) -> None:
        """So that a resumed run draws what an unbroken one would."""
        keys = [self._run.seed, self._progress.stage, self._progress.step, self.accelerator.process_index]
        device = self.accelerator.device
        generator = (
            torch.cuda.default_generators[device.index or 0] if device.type == "cuda" else torch.default_generator
        )
        generator.manual_seed(int(SeedSequence(keys).generate_state(1)[0]))

    def _largest(self, *values: float) -> list[float]:
        """Over the processes. They must agree, or one would stop while the others wait for it."""
        if self.accelerator.num_processes == 1:
            return list(values)
        own = torch.tensor([values], dtype=torch.float64, device=self.accelerator.device)
        largest: list[float] = self.accelerator.gather(own).amax(0).tolist()
        return largest

    def _validate(self) -> None:
        progress = self._progress
        figures = {
            "stage": progress.stage + 1,
            "step": progress.step,
            "total_steps": progress.earlier_steps + progress.step,
            "loss": float(self.accelerator.reduce(torch.stack(self._losses).float().mean(), "mean")),
            f"{self._run.task.unit}_per_second": self._seen / (time.monotonic() - self._since),
        }
        progress.stale = 0 if self._run.validate(figures) else progress.stale + 1
        self._losses, self._seen, self._since = [], 0, time.monotonic()

    def _save_state(self) -> None:
        tensors = self._objective.state_dict()
        for index, moments in self._own_optimizer.state_dict()["state"].items():
            tensors |= under(f"optimizer.{index}", moments)
        if self.accelerator.scaler:
            self._progress.scaler = self.accelerator.scaler.state_dict()
        self._run.checkpoint.save(tensors)

    def _load_state(self, tensors: Tensors) -> None:
        self._objective.load_state_dict({name: tensors[name] for name in self._objective.state_dict()})
        groups = self._own_optimizer.state_dict()["param_groups"]
        moments = {index: found for index in groups[0]["params"] if (found := part(f"optimizer.{index}", tensors))}
        self._own_optimizer.load_state_dict({"state": moments, "param_groups": groups})
        if self.accelerator.scaler and self._progress.scaler:  # a run on the CPU had none
            self.accelerator.scaler.load_state_dict(self._progress.scaler)
