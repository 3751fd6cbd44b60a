"""Opens a model by folder or hub id, with this package's own code. Whatever goes wrong is a one-line `ValueError`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import errors, snapshot_download

from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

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


def open_model(
    name: str | Path, revision: str | None = None
) -> tuple[BiLstmAttnForConditionalGeneration, BiLstmAttnTokenizer]:
    folder, model_class = find_model(name, revision), BiLstmAttnForConditionalGeneration
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise ValueError(f"{name}: not a model folder; it lacks {', '.join(missing)}")
    try:
        kind = model_class.config_class.get_config_dict(folder)[0].get("model_type")
        if kind != model_class.config_class.model_type:
            raise ValueError(f"its type is {kind}, not bilstm-attn")
        model, tokenizer = model_class.from_pretrained(folder), BiLstmAttnTokenizer.from_pretrained(folder)
    except Exception as error:  # a damaged file raises anything: `tokenizers` has no narrower type
        raise ValueError(f"{name}: cannot open this model: {' '.join(str(error).split())}") from error
    pairs = zip(model.get_spellings(), tokenizer.spellings(), strict=False)
    if len(tokenizer) > model.config.vocab_size or any(ours and ours != theirs.rstrip(b"\0") for ours, theirs in pairs):
        raise ValueError(f"{name}: the weights and the tokenizer do not belong together")
    return model, tokenizer
