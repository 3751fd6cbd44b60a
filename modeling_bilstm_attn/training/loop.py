"""One stage of training, on transformers' Trainer."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from numpy.random import SeedSequence
from torch import nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from ..sharing import largest, rank
from .batches import Batches
from .checkpoint import Checkpoint, Tensors, part, under
from .optimizers import new_optimizer
from .recipe import Stage
from .signals import Interrupted
from .tasks.task import Task

CHECKPOINT_SECONDS = 20.0


def training_arguments(folder: str, seed: int, mixed_precision: bool) -> TrainingArguments:
    cuda = torch.cuda.is_available()
    native_bfloat16 = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return TrainingArguments(
        folder,
        seed=seed,
        use_cpu=not cuda,
        fp16=mixed_precision and cuda,
        bf16=mixed_precision and not cuda and native_bfloat16,
        save_strategy="no",
        logging_strategy="no",
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
        ddp_find_unused_parameters=False,
    )


@dataclass
class Run:
    """What the stages of a run share."""

    task: Task
    args: TrainingArguments
    checkpoint: Checkpoint
    validate: Callable[[dict[str, float]], bool]  # takes the training figures, and says whether the model improved
    signals: list[int]


class _Pace(TrainerCallback):
    """Measures a stage in steps or in time, whichever runs out first, and sets the rate and the pauses by that."""

    def __init__(self, run: Run, stage: Stage, steps: int, seconds: float, save: Callable[[], None]) -> None:
        self._run, self._stage, self._steps, self._seconds, self._save = run, stage, steps, seconds, save
        self._progress, self._saved_at = run.checkpoint.progress, time.monotonic()
        self._save_due, self._signal = False, 0
        self._bar = tqdm(
            total=1000,
            initial=int(self._progress.share * 1000),
            desc=f"stage {self._progress.stage + 1}",
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}",
            mininterval=2,
            disable=rank() > 0,
        )

    def on_step_begin(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        stage, progress = self._stage, self._progress
        # Here, the last step's validation is over, so a checkpoint has all of it.
        if self._save_due or self._signal:
            self._save()
            self._saved_at = time.monotonic()
        if self._signal:
            self._bar.close()
            raise Interrupted(self._signal)
        decay = (1 - progress.share) / stage.decay_share if stage.decay_share else 1
        for group in kwargs["optimizer"].param_groups:
            group["lr"] = stage.learning_rate * min(1, (progress.step + 1) / stage.warmup_steps, decay)
        seed = int(SeedSequence([args.seed, progress.stage, progress.step, rank()]).generate_state(1)[0])
        on_cuda = args.device.type == "cuda"
        (torch.cuda.default_generators[args.device.index or 0] if on_cuda else torch.default_generator).manual_seed(
            seed
        )

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        progress, pauses = self._progress, self._stage.validations
        progress.step += 1
        # The processes must agree, or one would stop while the others wait for it.
        by_time, unsaved, signal = largest(
            (self._run.checkpoint.clock() - progress.stage_start) / self._seconds,
            time.monotonic() - self._saved_at,
            max(self._run.signals, default=0),
        )
        before, progress.share = progress.share, min(1, max(progress.step / self._steps, by_time))
        control.should_log = control.should_evaluate = int(progress.share * pauses) > int(before * pauses)
        control.should_training_stop = progress.share == 1
        self._save_due, self._signal = control.should_evaluate or unsaved > CHECKPOINT_SECONDS, int(signal)
        self._bar.update(int(progress.share * 1000) - self._bar.n)

    def on_train_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._bar.close()


class StageTrainer(Trainer):
    """Trains for what is left of one stage."""

    def __init__(self, run: Run, stage: Stage, seconds: float) -> None:
        args, progress, objective = run.args, run.checkpoint.progress, run.task.objective(stage)
        size = (args.device.type == "cuda" and stage.cuda_batch_size) or stage.batch_size
        steps = max(stage.min_steps, math.ceil(stage.epochs * len(run.task.sizes) / (size * args.world_size)))
        args.max_steps, args.max_grad_norm = steps - progress.step, stage.max_grad_norm
        optimizer = new_optimizer(objective.to(args.device), stage)
        pace = _Pace(run, stage, steps, seconds, self._save_state)
        super().__init__(objective, args, callbacks=[pace], optimizers=(optimizer, LambdaLR(optimizer, lambda _: 1)))
        self.remove_callback(PrinterCallback)
        seed = args.seed + progress.stage
        self._batches = Batches(run.task, size, seed, progress.step, args.process_index, args.world_size)
        self._run, self._stage, self._objective, self._own_optimizer = run, stage, objective, optimizer
        self._seen, self._since, self.planned_steps = 0, time.monotonic(), steps
        if progress.step:
            self._load_state(run.checkpoint.resumed)

    def _save_state(self) -> None:
        tensors = self._objective.state_dict()
        for index, moments in self._own_optimizer.state_dict()["state"].items():
            tensors |= under(f"optimizer.{index}", moments)
        if self.accelerator.scaler:
            self._run.checkpoint.progress.scaler = self.accelerator.scaler.state_dict()
        self._run.checkpoint.save(tensors)

    def _load_state(self, tensors: Tensors) -> None:
        self._objective.load_state_dict({name: tensors[name] for name in self._objective.state_dict()})
        groups = self._own_optimizer.state_dict()["param_groups"]
        moments = {index: found for index in groups[0]["params"] if (found := part(f"optimizer.{index}", tensors))}
        self._own_optimizer.load_state_dict({"state": moments, "param_groups": groups})
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(self._run.checkpoint.progress.scaler)

    def get_train_dataloader(self) -> DataLoader[Any]:
        return DataLoader(self._batches, batch_size=None, pin_memory=self.args.device.type == "cuda")

    def training_step(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        self._seen += len(inputs["labels"]) * self.args.world_size
        inputs = self._run.task.prepare(inputs, self._stage, self._run.checkpoint.progress.share)
        inputs = {name: ids.to(self.args.device, non_blocking=True) for name, ids in inputs.items()}
        return super().training_step(model, inputs, *args, **kwargs)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        progress = self._run.checkpoint.progress
        figures = {
            "stage": progress.stage + 1,
            "step": progress.step,
            "total_steps": progress.earlier_steps + progress.step,
            "loss": self.state.log_history[-1]["loss"],
            f"{self._run.task.unit}_per_second": self._seen / (time.monotonic() - self._since),
        }
        progress.stale = 0 if self._run.validate(figures) else progress.stale + 1
        self.control.should_training_stop |= progress.stale >= self._stage.patience
        self.control.should_evaluate = False
        self._seen, self._since = 0, time.monotonic()
        return figures
