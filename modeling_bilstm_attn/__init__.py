"""Headlines for Chinese news. Importing this package registers it with transformers' Auto classes."""

from pathlib import Path

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from .configuration_bilstm_attn import BiLstmAttnConfig
from .headlines import HeadlineWriter, Suggestion
from .loading import DEFAULT_MODEL
from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

ROUGE = str(Path(__file__).parent / "evaluation" / "chinese_rouge.py")  # for evaluate.load

__all__ = [
    "DEFAULT_MODEL",
    "ROUGE",
    "BiLstmAttnConfig",
    "BiLstmAttnForConditionalGeneration",
    "BiLstmAttnTokenizer",
    "HeadlineWriter",
    "Suggestion",
]

AutoConfig.register(BiLstmAttnConfig.model_type, BiLstmAttnConfig)
AutoModelForSeq2SeqLM.register(BiLstmAttnConfig, BiLstmAttnForConditionalGeneration)
AutoTokenizer.register(BiLstmAttnConfig, BiLstmAttnTokenizer)
