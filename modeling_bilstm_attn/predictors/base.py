"""Opens a model by folder or hub id, with this package's own code. Whatever goes wrong is a one-line `ValueError`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

from ..core.text_chunks import checked, in_chunks
from ..extras import require
from ..hub.pulling import MODEL_FILES, TOKENIZER_FILES, find_model, model_type
from ..locations import DEFAULT_MODEL
from ..tasks import TASKS, load, register


class Predictor:
    """A model with its tokenizer, if it has one."""

    task: ClassVar[str]
    files: ClassVar[list[str]] = MODEL_FILES
    model: Any

    @classmethod
    def from_pretrained(cls, name: str | Path = DEFAULT_MODEL, revision: str | None = None) -> Self:
        """Open a saved folder or a hub id. Anything but a whole model of this task is a `ValueError`."""
        return cls.load_with_torch(find_model(name, revision), name)

    @classmethod
    def load_with_torch(cls, folder: Path, name: str | Path) -> Self:
        kind, wanted = model_type(folder), TASKS[cls.task].model_type
        if kind not in (None, wanted):
            raise ValueError(f"{name}: its type is {kind}, not {wanted}")
        if missing := [file for file in cls.files if not (folder / file).is_file()]:
            raise ValueError(f"{name}: not a model folder; it lacks {', '.join(missing)}")
        require("torch")
        register()
        try:
            opened = cls(*(part.from_pretrained(folder) for part in cls._classes()))
        except Exception as error:  # a damaged file raises anything: `tokenizers` has no narrower type
            raise ValueError(f"{name}: cannot open this model: {' '.join(str(error).split())}") from error
        if not opened._belong_together():
            raise ValueError(f"{name}: the weights and the tokenizer do not belong together")
        return opened

    @classmethod
    def _classes(cls) -> list[Any]:
        return [load(TASKS[cls.task].model)]

    def _belong_together(self) -> bool:
        return True

    @property
    def runs_on_torch(self) -> bool:
        return True

    def save_pretrained(self, folder: str | Path) -> None:
        self.model.save_pretrained(folder)


class TextPredictor(Predictor, ABC):
    unit: ClassVar[str]  # what it calls a text
    files = MODEL_FILES + TOKENIZER_FILES
    tokenizer: Any

    @abstractmethod
    def objection(self, text: str) -> str:
        """Why the model cannot take `text`, or "" if it can."""

    @classmethod
    def _classes(cls) -> list[Any]:
        from transformers import TokenizersBackend

        own = TASKS[cls.task].tokenizer
        return [*super()._classes(), load(own) if own else TokenizersBackend]

    def _belong_together(self) -> bool:
        return bool(len(self.tokenizer) <= self.model.config.vocab_size)

    def save_pretrained(self, folder: str | Path) -> None:
        super().save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _chunks(self, texts: Iterable[str], check: bool) -> Iterator[list[str]]:
        return in_chunks(checked(texts, self.objection if check else None, self.unit))
