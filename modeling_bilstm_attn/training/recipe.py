"""A recipe: everything about a run but its data. The files in `recipes/` explain the keys."""

from pathlib import Path
from typing import Any, Literal, Self

import yaml
from huggingface_hub.errors import StrictDataclassError
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)
from transformers import GenerationConfig

from datasets_scripts.files import InputError, read_text

from ..tasks import TASKS, load

_BUILT_IN = Path(__file__).parent / "recipes"
_SET_BY_TRAINING = {"format_version", "style", "given_cuts", "has_ranker"}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Stage(_Section):
    objective: Literal["likelihood"] = "likelihood"
    epochs: PositiveFloat
    min_steps: PositiveInt = 1
    time_share: PositiveFloat = 1
    batch_size: PositiveInt = 32
    cuda_batch_size: PositiveInt | None = None
    first_window: PositiveInt | None = None
    optimizer: Literal["adamw", "adam", "adadelta", "rmsprop"] = "adamw"
    learning_rate: PositiveFloat
    warmup_steps: PositiveInt = 1
    decay_share: float = Field(0, ge=0, le=1)
    weight_decay: float = Field(0, ge=0)
    max_grad_norm: float = Field(1, ge=0)
    adversarial: float = Field(0, ge=0)
    validations: PositiveInt = 10
    patience: PositiveInt = 4

    @field_validator("objective", mode="before")
    @classmethod
    def _is_not_rouge(cls, objective: Any) -> Any:
        if objective == "rouge":
            raise ValueError("the ROUGE stage is gone, because it made headlines false; delete this stage")
        return objective


class Recipe(_Section):
    task: Literal[*TASKS] = "headlines"  # type: ignore[valid-type]
    model: dict[str, Any] = {}
    style: Literal["cut", "free"] | None = None
    generation: dict[str, Any] = {}
    freeze_vectors: bool = False
    mixed_precision: bool = True
    stages: list[Stage] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        config = load(TASKS[self.task].config)
        if unknown := self.model.keys() - (config.__annotations__.keys() - _SET_BY_TRAINING):
            raise ValueError(f"model: unknown key {min(unknown)}")
        try:
            config(**self.model)
        except StrictDataclassError as error:
            raise ValueError(" ".join(f"model: {error}".split())) from error
        parts: list[BaseModel] = [self, *self.stages]
        used = {key for part in parts for key in part.model_dump(exclude_defaults=True)}
        if (
            foreign := used
            & {key for task in TASKS.values() for key in task.recipe_keys} - TASKS[self.task].recipe_keys
        ):
            raise ValueError(f"{min(foreign)} is not for {self.task}")
        return self

    @field_validator("generation")
    @classmethod
    def _is_a_generation_config(cls, values: dict[str, Any]) -> dict[str, Any]:
        if unknown := values.keys() - {*vars(GenerationConfig()), "guarantees"}:
            raise ValueError(f"unknown key {min(unknown)}")
        return values

    @classmethod
    def load(cls, name_or_file: str) -> Self:
        """A built-in recipe, or a YAML or JSON file. Its `extends` names a built-in one to start from."""
        values = _read(name_or_file)
        if "extends" in values:
            for key, base in cls.load(_built_in(str(values.pop("extends")))).model_dump().items():
                given = values.get(key, base)
                values[key] = base | given if isinstance(base, dict) and isinstance(given, dict) else given
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors()
            )
            raise InputError(f"{name_or_file}: {'; '.join(faults)}") from error


def _built_in(name: str) -> str:
    names = sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))
    if name not in names:
        raise InputError(f"{name}: no such recipe; the built-in ones are {', '.join(names)}")
    return str(_BUILT_IN / f"{name}.yaml")


def _read(name_or_file: str) -> dict[str, Any]:
    path = Path(name_or_file if Path(name_or_file).is_file() else _built_in(name_or_file))
    try:
        values = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        line = (
            f":{error.problem_mark.line + 1}" if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark else ""
        )
        raise InputError(f"{path}{line}: not valid YAML ({getattr(error, 'problem', 'bad character')})") from error
    if not isinstance(values, dict):
        raise InputError(f"{path}: a recipe is a mapping of keys to values")
    return values
