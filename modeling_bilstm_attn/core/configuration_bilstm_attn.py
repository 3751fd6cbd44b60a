"""What every task's configuration has, and the headline model's."""

from typing import Any

from .versions import SUPPORTED  # noqa: F401  # first, because an old release lacks what is imported below

# isort: split
from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from .search_engine import MODEL_FORMAT, NO_CUTS, STYLES


@strict
class BaseConfig(PreTrainedConfig):
    """What every task's config has.

    Args:
        format_version: Layout of the saved weights.
        training_runs: The data, recipe and scores of each run of `train.py` that made the model, for its card.
    """

    format_version: int = 1
    training_runs: list[dict[str, Any]] | None = None

    def check(self, **choices: tuple[str, ...]) -> None:
        if self.format_version > MODEL_FORMAT:
            raise ValueError(f"this model was saved in format {self.format_version}; upgrade bilstm-attn to open it")
        for name, value in vars(self).items():
            if name in choices and value not in choices[name]:
                raise ValueError(f"{name} must be {' or '.join(choices[name])}, not {value!r}")
            if name.endswith(("_size", "_source_length", "_target_length")) and value < 1:
                raise ValueError(f"{name} must be 1 or more")
            if name.endswith("dropout") and not 0 <= value < 1:
                raise ValueError(f"{name} must be from 0 to below 1")


@strict
class BiLstmAttnConfig(BaseConfig):
    """Sizes and choices for `BiLstmAttnForConditionalGeneration`.

    Args:
        vocab_size: Tokens in the vocabulary.
        whole_words: Whether training chooses the textbook's vocabulary: whole words and `<unk>`. For `classic` only.
        output_vocab_size: The first ids, which can be written without being copied. `classic` writes any id.
        embedding_size: Width of the embeddings.
        encoder_size: Width of each direction of the BiLSTM.
        hidden_size: Width of the article's states and the decoder's dense layers.
        decoder_size: Width of the decoder's LSTM.
        decoder_type: `copy`, or `classic` for the textbook design.
        attention_type: `dot` (projected dot-product) or `additive`.
        attention_size: Width of keys and queries.
        dropout: Share of features dropped in training.
        token_dropout: Share of an article's distinct tokens whose embedding is hidden in training.
        max_source_length: Tokens of an article that training reads. Longer input works too.
        max_target_length: Tokens of a headline, with its end token.
        headline_chars: An article of one sentence and at most this many characters is its own headline.
            None means 30 for a `max_target_length` of 48, and in proportion.
        style: How `generate()` writes unless it is told: `cut` or `free`.
        has_cuts: Whether there is a cut decoder.
        given_cuts: Whether it has learnt from given cuts, and so writes in their manner.
        has_ranker: Whether there is a ranker, which chooses among the cuts and gives the chance that each is usable.
    """

    model_type = "bilstm-attn"
    keys_to_ignore_at_inference = ["cache"]  # noqa: RUF012

    format_version: int = MODEL_FORMAT
    vocab_size: int = 12000
    whole_words: bool = False
    output_vocab_size: int = 4096
    embedding_size: int = 128
    encoder_size: int = 128
    hidden_size: int = 192
    decoder_size: int = 256
    decoder_type: str = "copy"
    attention_type: str = "dot"
    attention_size: int = 96
    dropout: float | int = 0.2
    token_dropout: float | int = 0.0
    max_source_length: int = 320
    max_target_length: int = 48
    headline_chars: int | None = None
    style: str = "free"
    has_cuts: bool = False
    given_cuts: bool = False
    has_ranker: bool = False

    is_encoder_decoder: bool = True
    use_cache: bool = True
    pad_token_id: int = 0
    decoder_start_token_id: int = 1
    eos_token_id: int = 2
    bos_token_id: int = 1

    def validate_choices(self) -> None:
        self.check(decoder_type=("copy", "classic"), attention_type=("dot", "additive"), style=STYLES)
        if self.has_cuts and self.decoder_type == "classic":
            raise ValueError("the classic design has the free style only")
        if self.whole_words and self.decoder_type != "classic":
            raise ValueError("whole_words is for the classic design, because an unknown word cannot be copied")
        if self.style == "cut" and not self.has_cuts:
            raise ValueError(NO_CUTS)


BiLstmAttnConfig.register_for_auto_class()
