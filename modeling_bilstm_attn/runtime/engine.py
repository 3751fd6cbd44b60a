"""The searches' engine on ONNX Runtime. It takes one article at a time, so no headline can depend on its batch."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..core.search_engine import MODEL_FORMAT, Engine, Job, T, Traits
from ..core.search_headlines import SETTINGS
from ..core.text_articles import Intake
from ..core.text_words import SEGMENTER, spellings_of, vocabulary_of
from ..hub.pulling import GRAPHS
from . import manifest
from .manifest import read_json

logger = logging.getLogger(__name__)

BUNDLED_GRAPHS = Path(__file__).parent / "graphs"
_MOST_THREADS = 4  # more would wait for the interpreter lock
_DEFAULTS = {"num_beams": 1, "length_penalty": 1.0, "max_length": None, "max_new_tokens": None}
_HARMLESS = {"transformers_version", "_from_model_config", "use_cache", "pad_token_id", "bos_token_id"}
_FROM_THE_CONFIG = ("eos_token_id", "decoder_start_token_id")


def usable_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def _search_settings(model: Path, config: dict[str, Any]) -> dict[str, Any]:
    saved = read_json(model / "generation_config.json")
    usual = {name: config[name] for name in _FROM_THE_CONFIG} | {"guarantees": True}
    usual |= {"output_attentions": False, "output_hidden_states": False}
    if others := [name for name in sorted(saved.keys() - {*SETTINGS, *_HARMLESS}) if saved[name] != usual.get(name)]:
        raise ValueError(f"its generation config sets {others[0]}, which needs torch")
    return _DEFAULTS | {"max_length": config["max_target_length"] + 1} | saved


def _window(model: Path, spellings: Sequence[bytes]) -> int:
    """The tokenizer's, if that does no more than `Vocabulary.encode`."""
    settings, backend = read_json(model / "tokenizer_config.json"), read_json(model / "tokenizer.json")
    ids = backend["model"]["vocab"]
    is_plain = settings["segmenter"] == SEGMENTER and settings.get("truncation_side", "right") == "right"
    is_plain &= all(token["special"] and token["content"] in ids for token in backend["added_tokens"])
    if not is_plain or [one.rstrip(b"\0") for one in spellings_of(sorted(ids, key=ids.get))] != spellings:
        raise ValueError("its tokenizer has been changed, and needs transformers")
    window: int = settings["model_max_length"]
    return window


class OnnxEngine(Engine):
    def __init__(self, model: Path, folder: Path) -> None:
        """`folder` holds the graphs. If they do not serve `model` as it is now, that is a `ValueError`."""
        config, self.folder = read_json(model / "config.json"), folder
        self._manifest = read_json(folder / manifest.FILE)
        if config["format_version"] > MODEL_FORMAT or not manifest.fits(self._manifest, config, model):
            raise ValueError("its graphs were exported from another model, or by another release")
        self._weights = load_file(model / "model.safetensors")
        if {name: list(one.shape) for name, one in self._weights.items()} != self._manifest["shapes"]:
            raise ValueError("the weights and the config do not belong together")
        self.traits = Traits.of(config, vocabulary_of(self._weights["spellings"].tobytes()))
        self.settings, self._window = _search_settings(model, config), _window(model, self.traits.vocabulary.spellings)
        self.intake = Intake(self.traits.vocabulary, self._window)
        self._sessions: dict[str, tuple[Any, list[int], list[str]]] = {}
        self._lock = Lock()

    def encode(self, articles: Sequence[str]) -> list[list[int]]:
        vocabulary, _, eos, *_ = self.traits
        return [[*vocabulary.encode(article, at_most=self._window - 1), eos] for article in articles]

    def _open(self, step: str) -> tuple[Any, list[int], list[str]]:
        """The session, and the places and names of the arguments that it uses."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # it would keep a plan for each length of article
        names = self._manifest["steps"][step]["weights"]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(self._as_stored(name)) for name in names]
        options.add_external_initializers(names, values)
        onnxruntime.disable_telemetry_events()
        try:
            graph = (self.folder / f"{step}.onnx").read_bytes()
            session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common type
            raise ValueError(f"{self.folder / step}.onnx: cannot be opened; export the model again") from error
        inputs = [one.name for one in session.get_inputs()]
        return session, [int(name.removeprefix("input_")) for name in inputs], inputs

    def _as_stored(self, name: str) -> NDArray[Any]:
        weight = self._weights[name]
        return weight.astype(np.float32, copy=False) if weight.dtype.kind == "f" else weight

    def run(self, step: str, *inputs: Any) -> Sequence[Any]:
        if step not in self._sessions:
            with self._lock:
                self._sessions[step] = self._sessions.get(step) or self._open(step)
        session, places, names = self._sessions[step]
        flat = [part for one in inputs for part in (one if isinstance(one, tuple) else [np.asarray(one)])]
        results = iter(session.run(None, {name: flat[place] for name, place in zip(names, places, strict=True)}))
        return [
            tuple(islice(results, size)) if size else next(results) for size in self._manifest["steps"][step]["groups"]
        ]

    def numpy(self, array: NDArray[Any]) -> NDArray[Any]:
        return array

    def in_batches(self, jobs: Sequence[Job], work: Callable[[Sequence[Job]], Sequence[T]]) -> list[T]:
        def alone(job: Job) -> T:
            return work([job])[0]

        if (threads := min(len(jobs), usable_threads())) <= 1:
            return list(map(alone, jobs))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(alone, jobs))


def open_engine(model: Path) -> OnnxEngine | None:
    """On the model's own graphs, or on the bundled model's if it has that shape. None leaves the model to torch."""
    faults = OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError  # torch's loader names the cause
    if (model / GRAPHS).is_dir():
        try:
            return OnnxEngine(model, (model / GRAPHS).absolute())
        except faults as error:
            logger.warning("%s: not used (%s)", model / GRAPHS, error)
    with suppress(*faults):
        return OnnxEngine(model, BUNDLED_GRAPHS)
    return None
