"""From a model's name to its folder."""

import json
from contextlib import suppress
from pathlib import Path

from datasets_scripts.files import is_hub_id

from ..locations import DEFAULT_MODEL

MODEL_FILES = ["config.json", "model.safetensors"]
TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"]
GRAPHS = "onnx"  # the subfolder that `export` adds


def find_model(name: str | Path, revision: str | None = None) -> Path:
    """`bundled`, a path, or a hub id, which is downloaded unless the cache has it."""
    folder = Path(DEFAULT_MODEL if name == "bundled" else name)
    if not folder.is_dir() and is_hub_id(name, meant=bool(revision)):
        from huggingface_hub import snapshot_download

        from .errors import hub_errors

        with hub_errors(str(name)):
            wanted = [*MODEL_FILES, *TOKENIZER_FILES, "generation_config.json", f"{GRAPHS}/*"]
            return Path(str(snapshot_download(Path(name).as_posix(), revision=revision, allow_patterns=wanted)))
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
