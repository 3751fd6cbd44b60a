"""The output folder: one run at a time, never half a model, and no file replaced that is not a model's."""

import filecmp
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from transformers.dynamic_module_utils import get_relative_imports

from datasets_scripts.output import ASIDE, check_writable, put_in_place

from ..hub.pulling import model_type
from ..locations import PACKAGE
from ..predictors.base import Predictor
from ..sharing import on_first

CHECKPOINT = "checkpoint.safetensors"
LOG_FILE = "training_log.json"
CURVES = "curves.png"  # the last file that a run writes
UNFINISHED = ".unfinished-run"  # holds a run's best model so far, while the one that it will replace stays

_CONFIG = "config.json"
_ALWAYS_WRITTEN = [CHECKPOINT, _CONFIG, "model.safetensors", LOG_FILE, CURVES]


def holds_model(folder: Path) -> bool:
    return str(model_type(folder)).startswith("bilstm-attn")


def _holds_checkpoint(folder: Path) -> bool:
    """A damaged one counts; the weights of another program do not."""
    if not (folder / CHECKPOINT).is_file():
        return False
    with suppress(SafetensorError), safe_open(folder / CHECKPOINT, "pt") as file:
        return "state" in (file.metadata() or {})
    return True


def _code_in(folder: Path) -> set[str]:
    """The files of code that the folder's model loads, whichever release saved it."""
    modules: list[str] = []
    for name in (_CONFIG, "tokenizer_config.json"):
        with suppress(OSError, ValueError):
            config = json.loads((folder / name).read_bytes())
            modules += re.findall(r'"(\w+)\.\w+"', json.dumps([config.get("auto_map"), config.get("custom_pipelines")]))
    found: set[str] = set()
    while modules:
        if (file := folder / f"{modules.pop()}.py").name not in found and file.is_file():
            found.add(file.name)
            modules += get_relative_imports(file)
    return found


def _check_replaceable(folder: Path, names: list[str]) -> None:
    """Refuse if any of these files is there and is not part of a model or a run, or is read-only."""
    has_model, has_checkpoint = holds_model(folder), _holds_checkpoint(folder)
    code = _code_in(folder) if has_model else set()

    def is_ours(file: Path) -> bool:
        if not file.is_file():
            return False
        if file.suffix == ".py":  # a run that was killed as it saved leaves code without a config
            return file.name in code or filecmp.cmp(file, PACKAGE / "core" / file.name, shallow=False)
        return {_CONFIG: has_model, CHECKPOINT: has_checkpoint}.get(file.name, has_model or has_checkpoint)

    for file in filter(Path.exists, map(folder.joinpath, names)):
        if not is_ours(file):
            raise ValueError(
                f"{file}: training writes a file of this name, and even --overwrite replaces only a bilstm-attn "
                "model's own files; move it, or choose another folder"
            )
        check_writable(file)


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder}: not a folder")
    _check_replaceable(folder, _ALWAYS_WRITTEN)
    if holds_model(folder) and not (overwrite or _holds_checkpoint(folder)):
        raise ValueError(f"{folder}: already holds a model; choose another folder, or pass --overwrite")


def check_room_for(predictor: Predictor, folder: Path) -> None:
    """Refuse before training what would be refused after it. Only saving tells which files a model has."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=ASIDE) as aside:
        with saving_to(folder):
            predictor.save_pretrained(aside)
        _check_replaceable(folder, sorted(file.name for file in Path(aside).iterdir()))


@contextmanager
def claim(folder: Path, overwrite: bool) -> Iterator[None]:
    """Hold the folder for this run. The lock ends with the process, however that ends."""

    def take() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(folder / ".bilstm-attn.lock", timeout=0))
        except Timeout as error:
            raise ValueError(
                f"{folder}: another run is training here; wait for it, or choose another folder"
            ) from error
        check_free(folder, overwrite)
        for leftover in folder.glob(f"{ASIDE}{'?' * 8}/"):  # as tempfile names them
            shutil.rmtree(leftover)

    with ExitStack() as stack:
        on_first(take)
        yield


def discard_unfinished(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / UNFINISHED)


@contextmanager
def saving_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # safetensors and tokenizers have their own types for a full disk
        reason = getattr(error, "strerror", None) or error
        raise OSError(
            f"{folder}: cannot save ({reason}). What was saved before is whole; the same command resumes"
        ) from error


@contextmanager
def drafts_for(folder: Path, within: str = "") -> Iterator[Path]:
    """A folder to write to. If the block ends well its files go to `folder`, or to that subfolder, together."""
    with saving_to(folder), tempfile.TemporaryDirectory(dir=folder, prefix=ASIDE) as aside:
        yield Path(aside)
        drafts = sorted(Path(aside).iterdir(), key=lambda file: (file.name == CURVES, file.name == _CONFIG))
        if within:
            (folder / within).mkdir(exist_ok=True)
        else:
            _check_replaceable(folder, [file.name for file in drafts])
        put_in_place(drafts, folder / within)
