"""The tasks, and where each one's parts are. They are named, not imported, so that this needs no torch."""

from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from .locations import DEFAULT_MODEL


class TaskParts(NamedTuple):
    model_type: str
    auto_class: str
    config: str
    model: str
    predictor: str
    fine_tuning: str  # the recipe for --from
    recipe_keys: frozenset[str] = frozenset()  # those that not every task has
    tokenizer: str = ""  # if it is a class of ours
    auto_model: str = ""  # what `AutoModel` loads


TASKS = {
    "headlines": TaskParts(
        "bilstm-attn",
        "AutoModelForSeq2SeqLM",
        "core.configuration_bilstm_attn:BiLstmAttnConfig",
        "core.modeling_bilstm_attn:BiLstmAttnForConditionalGeneration",
        "predictors.headlines:HeadlineWriter",
        "fine-tune",
        frozenset({"generation", "style", "first_window", "freeze_vectors"}),
        "core.tokenization_bilstm_attn:BiLstmAttnTokenizer",
        auto_model="core.modeling_bilstm_attn:BiLstmAttnModel",
    ),
    "classification": TaskParts(
        "bilstm-attn-classifier",
        "AutoModelForSequenceClassification",
        "core.modeling_classifier:BiLstmAttnClassifierConfig",
        "core.modeling_classifier:BiLstmAttnForSequenceClassification",
        "predictors.labels:Classifier",
        "classify",
        frozenset({"adversarial", "freeze_vectors"}),
        auto_model="core.modeling_classifier:BiLstmAttnClassifierModel",
    ),
    "forecasting": TaskParts(
        "bilstm-attn-forecaster",
        "AutoModelForTimeSeriesPrediction",
        "core.modeling_forecaster:BiLstmAttnForecasterConfig",
        "core.modeling_forecaster:BiLstmAttnForPrediction",
        "predictors.series:Forecaster",
        "forecast",
    ),
}


def load(place: str) -> Any:
    return resolve_name(f"{__package__}.{place}")


@cache
def register() -> None:
    """With transformers' Auto classes, so that they need no `trust_remote_code`."""
    import transformers

    for task in TASKS.values():
        config = load(task.config)
        transformers.AutoConfig.register(task.model_type, config, exist_ok=True)
        getattr(transformers, task.auto_class).register(config, load(task.model), exist_ok=True)
        if task.tokenizer:
            transformers.AutoTokenizer.register(config, load(task.tokenizer), exist_ok=True)
        if task.auto_model:
            transformers.AutoModel.register(config, load(task.auto_model), exist_ok=True)


def register_pipeline(pipelines: Any) -> None:
    """With `transformers.pipelines`, which refuses the name of the summarization pipeline that it once had."""
    from transformers import AutoModelForSeq2SeqLM

    getattr(pipelines, "REMOVED_TASKS", {}).pop("summarization", None)
    entry = {
        "impl": f"{__package__}.core.pipeline.SummarizationPipeline",  # named, as that file may be mid-import
        "pt": (AutoModelForSeq2SeqLM,),
        "default": {"model": (DEFAULT_MODEL, None)},
        "type": "text",
    }
    pipelines.PIPELINE_REGISTRY.supported_tasks.setdefault("summarization", entry)
    labelling = pipelines.PIPELINE_REGISTRY.supported_tasks["text-classification"]
    labelling["impl"] = f"{__package__}.predictors.label_pipeline.LabelPipeline"


def register_lora_targets(peft_constants: Any) -> None:
    """So that a `LoraConfig` needs no `target_modules`."""
    for task in TASKS.values():
        peft_constants.TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING.setdefault(task.model_type, "all-linear")
