"""Headlines, labels and forecasts from a BiLSTM.

Importing this registers its models with transformers' Auto classes, `pipeline` and peft, as soon as each is imported.
Each name is imported when it is first used, because torch takes seconds and writing headlines does not need it.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

from .locations import DEFAULT_MODEL, ROUGE
from .tasks import TASKS, register, register_lora_targets, register_pipeline

if TYPE_CHECKING:
    from .core.configuration_bilstm_attn import BiLstmAttnConfig
    from .core.modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
    from .core.modeling_classifier import BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification
    from .core.modeling_forecaster import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
    from .core.search_suggestions import Suggestion
    from .core.text_cleaning import clean
    from .core.tokenization_bilstm_attn import BiLstmAttnTokenizer
    from .predictors.headlines import HeadlineWriter
    from .predictors.labels import Classifier
    from .predictors.series import Forecaster

__all__ = [
    "DEFAULT_MODEL",
    "ROUGE",
    "BiLstmAttnClassifierConfig",
    "BiLstmAttnConfig",
    "BiLstmAttnForConditionalGeneration",
    "BiLstmAttnForPrediction",
    "BiLstmAttnForSequenceClassification",
    "BiLstmAttnForecasterConfig",
    "BiLstmAttnTokenizer",
    "Classifier",
    "Forecaster",
    "HeadlineWriter",
    "Suggestion",
    "clean",
]

_PLACES = [
    "core.search_suggestions:Suggestion",
    "core.text_cleaning:clean",
    *(place for task in TASKS.values() for place in (task.config, task.model, task.tokenizer, task.predictor)),
]
_MODULES = {name: module for module, name in (place.split(":") for place in _PLACES if place)}
_WITHOUT_TORCH = ("text_", "rules", "search_")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.startswith("BiLstmAttn"):
        register()
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def _on_import(_transformers: object) -> None:
    # If one of the model's own files is what imports transformers, its classes do not exist yet.
    files = (name.rpartition(".")[2] for name in list(sys.modules) if name.startswith(f"{__name__}.core."))
    if all(file.startswith(_WITHOUT_TORCH) for file in files) and find_spec("torch"):
        register()


register_post_import_hook(_on_import, "transformers")
register_post_import_hook(register_pipeline, "transformers.pipelines")
register_post_import_hook(register_lora_targets, "peft.utils.constants")
