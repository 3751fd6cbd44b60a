"""The output folder: one run at a time, and never half a model."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from datasets_scripts.output import ASIDE, put_in_place

from ..loading import Predictor
from ..processes import on_first

CHECKPOINT = "checkpoint.safetensors"


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder}: not a folder")
    if overwrite or (folder / CHECKPOINT).exists():
        return
    code = sorted(path.name for path in Path(__file__).parent.parent.glob("[!_]*.py"))
    for name in ("model.safetensors", "config.json", "tokenizer.json", *code):
        if (folder / name).exists():
            held = "a model" if name == "model.safetensors" else f"{name}, which a model would replace"
            raise ValueError(f"{folder}: already holds {held}; choose another folder, or pass --overwrite")


@contextmanager
def claim(folder: Path, overwrite: bool) -> Iterator[None]:
    """Hold the folder for this run. The lock ends with the process, however that ends."""

    def take() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(folder / ".lock", timeout=0))
        except Timeout as error:
            raise ValueError(
                f"{folder}: another run is training here; wait for it, or choose another folder"
            ) from error
        check_free(folder, overwrite)
        for leftover in folder.glob(f"{ASIDE}*"):
            shutil.rmtree(leftover)

    with ExitStack() as stack:
        on_first(take)
        yield


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # safetensors and tokenizers have their own types for a full disk
        reason = getattr(error, "strerror", None) or error
        raise OSError(
            f"{folder}: cannot save ({reason}). What was saved before is whole; the same command resumes"
        ) from error


def save_model(predictor: Predictor, folder: Path) -> None:
    """Every file is written aside before any replaces an old one."""
    with saving_to(folder), tempfile.TemporaryDirectory(dir=folder, prefix=ASIDE) as aside:
        predictor.save_pretrained(aside)
        for file in sorted(Path(aside).iterdir(), key=lambda file: file.name == "config.json"):
            put_in_place(file, folder / file.name)
