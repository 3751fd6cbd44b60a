"""Headlines, labels and forecasts from a BiLSTM. Importing this registers it with transformers' Auto classes."""

from pathlib import Path

from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTimeSeriesPrediction,
    AutoTokenizer,
)

from .predictors.labels import Classifier
from .core.configuration_bilstm_attn import BiLstmAttnConfig
from .predictors.series import Forecaster
from .predictors.headlines import HeadlineWriter
from .predictors.base import DEFAULT_MODEL
from .core.modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from .core.modeling_classifier import BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification
from .core.modeling_forecaster import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
from .core.search_suggestions import Suggestion
from .core.tokenization_bilstm_attn import BiLstmAttnTokenizer

ROUGE = str(Path(__file__).parent / "evaluation" / "chinese_rouge.py")  # for evaluate.load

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
]

for _config in (BiLstmAttnConfig, BiLstmAttnClassifierConfig, BiLstmAttnForecasterConfig):
    AutoConfig.register(_config.model_type, _config)
AutoModelForSeq2SeqLM.register(BiLstmAttnConfig, BiLstmAttnForConditionalGeneration)
AutoModelForSequenceClassification.register(BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification)
AutoModelForTimeSeriesPrediction.register(BiLstmAttnForecasterConfig, BiLstmAttnForPrediction)
AutoTokenizer.register(BiLstmAttnConfig, BiLstmAttnTokenizer)
