"""All that a run needs to go on after it is killed: one safetensors file, replaced whole."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from datasets_scripts.output import replacing

from ..sharing import on_first
from .folder import CHECKPOINT, UNFINISHED, saving_to
from .migration import migrate_state, migrate_tensors, note_batch_size
from .recipe import Recipe

NOT_A_NUMBER = "the loss is no longer a number; lower the recipe's learning_rate. The best model so far is kept"
FORMAT_VERSION = 3  # also raised when a built-in recipe changes, so that the same command still resumes

_WITH_CUTS = 3
_DAMAGE = (SafetensorError, ValueError, KeyError, TypeError)

Tensors = dict[str, Tensor]


@dataclass
class Progress:
    """Where a run is. Batches and random numbers follow from the stage and the step."""

    begun_in: int = 1  # the format of the release that began the run
    replaces_model: bool = False  # the folder held one when the run began, which stays until it ends
    stage: int = 0
    step: int = 0
    batch_size: int = 0  # of this stage, once it has begun
    earlier_steps: int = 0  # in the stages before
    skipped_steps: int = 0  # of those stages, for want of time
    share: float = 0.0  # of the stage that is done
    stale: int = 0  # validations since the last improvement
    seconds: float = 0.0  # on the run's clock, at the last checkpoint
    stage_start: float = 0.0
    scaler: dict[str, Any] = field(default_factory=dict)  # float16's loss scale
    history: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, float] = field(default_factory=dict)  # one entry of the history

    @property
    def subfolder(self) -> str:
        """Of the output folder, where the best model so far is."""
        return UNFINISHED if self.replaces_model else ""


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def part(prefix: str, tensors: Tensors) -> Tensors:
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}


class EarlierRun(NamedTuple):
    """What a run that an earlier release began must go on with, whatever this release would choose."""

    recipe: Recipe
    had_rouge_stage: bool
    starting_weights: str | None
    spellings: Tensor | None
    model_folder: Path  # of its best model so far


def _state(file: Any) -> dict[str, Any]:
    state: dict[str, Any] = json.loads(file.metadata()["state"])
    if state["format_version"] > FORMAT_VERSION:
        raise ValueError("a later release wrote it")
    state["had_rouge_stage"] = state["format_version"] < _WITH_CUTS and migrate_state(state)
    state["identity"]["recipe"] = Recipe(**state["identity"]["recipe"]).model_dump()  # with any keys added since
    if state["format_version"] < _WITH_CUTS:
        note_batch_size(state)
    return state


def earlier_run(folder: Path) -> EarlierRun | None:
    with suppress(OSError, *_DAMAGE), safe_open(folder / CHECKPOINT, "pt") as file:
        if (state := _state(file))["progress"].get("begun_in", 1) < FORMAT_VERSION:
            recipe, start = Recipe(**state["identity"]["recipe"]), state["identity"].get("starting weights")
            spellings = file.get_tensor("model.spellings").clone() if recipe.task == "headlines" else None
            model_folder = folder / Progress(**state["progress"]).subfolder
            return EarlierRun(recipe, state["had_rouge_stage"], start, spellings, model_folder)
    return None


class Checkpoint:
    """`identity` names what must be the same for a run to resume: its data, recipe and so on."""

    def __init__(self, folder: Path, identity: dict[str, Any], started: float) -> None:
        self._path, self._identity, self._zero = folder / CHECKPOINT, json.loads(json.dumps(identity)), started
        self.progress = Progress(begun_in=FORMAT_VERSION)
        self.best_weights: Tensors = {}
        self.resumed: Tensors = {}  # "model.…", and within a stage "optimizer.…"

    def clock(self) -> float:
        """Seconds of the run, not counting those that an interruption lost."""
        return time.monotonic() - self._zero

    def _read(self, overwrite: bool) -> tuple[Progress, Tensors] | None:
        if not self._path.exists():
            return None
        try:
            with safe_open(self._path, "pt") as file:
                state = _state(file)
                if other := [key for key, value in self._identity.items() if state["identity"].get(key) != value]:
                    raise ValueError(f"it is from a run with other {' and '.join(other)}")
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
                return Progress(**state["progress"]), migrate_tensors(tensors)
        except _DAMAGE as error:
            if overwrite:
                return None
            advice = "repeat its command, choose another folder, or pass --overwrite to start again"
            raise ValueError(f"{self._path}: cannot resume ({error}); {advice}") from error

    def resume(self, overwrite: bool) -> bool:
        if found := on_first(lambda: self._read(overwrite)):
            self.progress, self.resumed = found
            self.best_weights = part("best", self.resumed)
            self._zero = time.monotonic() - self.progress.seconds
        return bool(found)

    def save(self, tensors: Tensors) -> None:
        if not all(torch.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError(NOT_A_NUMBER)
        self.progress.seconds = self.clock()
        state = {"format_version": FORMAT_VERSION, "identity": self._identity, "progress": asdict(self.progress)}
        everything = tensors | under("best", self.best_weights)

        def write() -> None:
            # Copies, because cuDNN keeps an LSTM's weights in one shared block.
            data = save(
                {name: value.to("cpu", copy=True) for name, value in everything.items()}, {"state": json.dumps(state)}
            )
            with saving_to(self._path.parent), replacing(self._path) as draft:
                draft.write_bytes(data)

        on_first(write)

    def remove(self) -> None:
        on_first(self._path.unlink)
