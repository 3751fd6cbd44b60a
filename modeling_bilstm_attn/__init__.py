"""Headlines, labels and forecasts from a BiLSTM. Importing this registers it with transformers' Auto classes."""

from pathlib import Path

from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTimeSeriesPrediction,
    AutoTokenizer,
)

from .classifier import Classifier
from .configuration_bilstm_attn import BiLstmAttnConfig
from .forecaster import Forecaster
from .headlines import HeadlineWriter
from .loading import DEFAULT_MODEL
from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from .modeling_classifier import BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification
from .modeling_forecaster import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction
from .suggesting import Suggestion
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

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
