"""Opens a model by folder or hub id, with this package's own code. Whatever goes wrong is a one-line `ValueError`."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

from huggingface_hub import errors, snapshot_download

from ..core.batching import CHUNK

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained")

_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
_LOG_IN = "run `hf auth login`, or set HF_TOKEN"
_HUB_FAULTS: dict[type[Exception], str] = {
    errors.RevisionNotFoundError: "the repository has no such revision",
    errors.RepositoryNotFoundError: f"no such folder, and no such repository on the hub; for a private one, {_LOG_IN}",
    errors.LocalTokenNotFoundError: f"the hub needs a token; {_LOG_IN}",
    errors.LocalEntryNotFoundError: "no such folder; the hub cannot be reached, and the cache does not have it",
}


@contextmanager
def hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the client lets through those of its HTTP library
        status = getattr(getattr(error, "response", None), "status_code", None)
        other = f"the hub refused the token; {_LOG_IN}" if status in (401, 403) else f"the hub request failed: {error}"
        reason = next((text for kind, text in _HUB_FAULTS.items() if isinstance(error, kind)), other)
        raise ValueError(f"{repo}: {reason}") from error


def find_model(name: str | Path, revision: str | None = None) -> Path:
    """The folder of a model: `bundled`, a path, or a hub id, which is downloaded unless the cache has it."""
    folder = Path(DEFAULT_MODEL if name == "bundled" else name)
    # A mistyped path must not be sent to the hub.
    if (
        re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(name))
        and not folder.is_dir()
        and (revision or not folder.parent.exists())
    ):
        with hub_errors(str(name)):
            wanted = [*_FILES, "generation_config.json"]
            return Path(str(snapshot_download(str(name), revision=revision, allow_patterns=wanted)))
    if not folder.is_dir():
        raise ValueError(f"{name}: no such model folder")
    if revision:
        raise ValueError(f"{name}: a revision is for a model on the hub, not a folder")
    return folder


def model_type(folder: Path) -> str | None:
    with suppress(OSError, ValueError, AttributeError):  # opening the model will say what is wrong
        kind: str | None = json.loads((folder / "config.json").read_bytes()).get("model_type")
        return kind
    return None


class Predictor:
    """A model with its tokenizer, if it has one."""

    task: ClassVar[str]
    model_class: ClassVar[Any]
    tokenizer_class: ClassVar[Any] = None
    model: Any

    @classmethod
    def from_pretrained(cls, name: str | Path = DEFAULT_MODEL, revision: str | None = None) -> Self:
        """Open a saved folder or a hub id. Anything but a whole model of this task is a `ValueError`."""
        return cls.from_folder(find_model(name, revision), name)

    @classmethod
    def from_folder(cls, folder: Path, name: str | Path) -> Self:
        kind, wanted = model_type(folder), cls.model_class.config_class.model_type
        if kind not in (None, wanted):
            raise ValueError(f"{name}: its type is {kind}, not {wanted}")
        if missing := [file for file in _FILES[: 4 if cls.tokenizer_class else 2] if not (folder / file).is_file()]:
            raise ValueError(f"{name}: not a model folder; it lacks {', '.join(missing)}")
        try:
            opened = cls(*(part.from_pretrained(folder) for part in (cls.model_class, cls.tokenizer_class) if part))
        except Exception as error:  # a damaged file raises anything: `tokenizers` has no narrower type
            raise ValueError(f"{name}: cannot open this model: {' '.join(str(error).split())}") from error
        if not opened._belong_together():
            raise ValueError(f"{name}: the weights and the tokenizer do not belong together")
        return opened

    def _belong_together(self) -> bool:
        return True

    def save_pretrained(self, folder: str | Path) -> None:
        self.model.save_pretrained(folder)


class TextPredictor(Predictor, ABC):
    tokenizer: Any
    unit: ClassVar[str]  # what it calls a text

    @abstractmethod
    def objection(self, text: str) -> str:
        """Why the model cannot take `text`, or "" if it can."""

    def _belong_together(self) -> bool:
        return bool(len(self.tokenizer) <= self.model.config.vocab_size)

    def save_pretrained(self, folder: str | Path) -> None:
        super().save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _chunks(self, texts: Iterable[str], check: bool) -> Iterator[list[str]]:
        if isinstance(texts, str):
            raise TypeError(f"pass a list of {self.unit}s, not one string")
        remaining = enumerate(texts)
        while chunk := dict(islice(remaining, CHUNK)):
            for index, text in chunk.items() if check else ():
                if objection := self.objection(text):
                    raise ValueError(f"{self.unit} {index}: {objection}")
            yield [*chunk.values()]
