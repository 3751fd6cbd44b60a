"""Headlines for Chinese news. Importing this package registers it with transformers' Auto classes."""

from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from .configuration_bilstm_attn import BiLstmAttnConfig
from .headlines import DEFAULT_MODEL, HeadlineWriter, Suggestion
from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration
from .tokenization_bilstm_attn import BiLstmAttnTokenizer

__all__ = [
    "DEFAULT_MODEL",
    "BiLstmAttnConfig",
    "BiLstmAttnForConditionalGeneration",
    "BiLstmAttnTokenizer",
    "HeadlineWriter",
    "Suggestion",
]

AutoConfig.register(BiLstmAttnConfig.model_type, BiLstmAttnConfig)
AutoModelForSeq2SeqLM.register(BiLstmAttnConfig, BiLstmAttnForConditionalGeneration)
AutoTokenizer.register(BiLstmAttnConfig, BiLstmAttnTokenizer)
