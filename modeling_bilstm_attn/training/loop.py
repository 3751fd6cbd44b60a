"""One stage of training, on transformers' Trainer."""

import math
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from .batches import Batches
from .recipe import Stage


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


def _optimizer(model: nn.Module, stage: Stage) -> torch.optim.Optimizer:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    lr, weight_decay = stage.learning_rate, stage.weight_decay
    if stage.optimizer == "rmsprop":
        return torch.optim.RMSprop(parameters, lr, alpha=0.9, eps=1e-7, weight_decay=weight_decay)
    return torch.optim.AdamW(parameters, lr, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)


class _Pace(TrainerCallback):
    """Measures a stage in steps or in time, whichever runs out first, and sets the rate and the pauses by that."""

    def __init__(self, stage: Stage, seconds: float, slowest: Callable[[float], float], hidden: bool) -> None:
        self._stage, self._seconds, self._slowest = stage, seconds, slowest
        self._start, self._progress = time.monotonic(), 0.0
        bar_format = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        self._bar = tqdm(total=1000, desc=stage.objective, bar_format=bar_format, mininterval=2, disable=hidden)

    def rate(self, step: int) -> float:
        decay = (1 - self._progress) / self._stage.decay_share if self._stage.decay_share else 1
        return min(1, (step + 1) / self._stage.warmup_steps, decay)

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        by_time = self._slowest((time.monotonic() - self._start) / self._seconds)
        before, self._progress = self._progress, min(1, max(state.global_step / state.max_steps, by_time))
        pauses = self._stage.validations
        control.should_log = control.should_evaluate = int(self._progress * pauses) > int(before * pauses)
        control.should_training_stop = self._progress == 1
        self._bar.update(int(self._progress * 1000) - self._bar.n)

    def on_train_end(self, args: Any, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        self._bar.close()


class StageTrainer(Trainer):
    """Trains `objective` for one stage. `validate` takes the training figures and says whether the model improved."""

    def __init__(
        self,
        objective: nn.Module,
        args: TrainingArguments,
        stage: Stage,
        batches: Batches,
        seconds: float,
        validate: Callable[[dict[str, float]], bool],
    ) -> None:
        rows_a_step = stage.batch_size * args.world_size
        args.max_steps = max(stage.min_steps, math.ceil(stage.epochs * len(batches.pairs) / rows_a_step))
        args.max_grad_norm = stage.max_grad_norm
        pace = _Pace(stage, seconds, self._slowest, hidden=args.process_index > 0)
        optimizer = _optimizer(objective.to(args.device), stage)
        super().__init__(objective, args, callbacks=[pace], optimizers=(optimizer, LambdaLR(optimizer, pace.rate)))
        self.remove_callback(PrinterCallback)
        self._batches, self._validate, self._patience = batches, validate, stage.patience
        self._stale = self._seen = 0
        self._since = time.monotonic()

    def _slowest(self, value: float) -> float:
        """The processes must agree on the time, or one would stop while the others wait for it."""
        if self.args.world_size == 1:
            return value
        return float(self.accelerator.gather(torch.tensor([value], device=self.args.device)).max())

    def get_train_dataloader(self) -> DataLoader[Any]:
        return DataLoader(self._batches, batch_size=None)

    def training_step(self, model: nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        self._seen += len(inputs["input_ids"]) * self.args.world_size
        return super().training_step(model, inputs, *args, **kwargs)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        figures = {
            "step": self.state.global_step,
            "loss": self.state.log_history[-1]["loss"],
            "articles_per_second": self._seen / (time.monotonic() - self._since),
        }
        self._stale = 0 if self._slowest(self._validate(figures)) else self._stale + 1
        self.control.should_training_stop |= self._stale >= self._patience
        self.control.should_evaluate = False
        self._seen, self._since = 0, time.monotonic()
        return figures
