"""The headline model, as transformers' users meet it."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from transformers import GenerationConfig, GenerationMixin
from transformers.modeling_outputs import Seq2SeqModelOutput

from .card import Blurb
from .generation import generate
from .generation_request import Request
from .modeling_network import HeadlineNetwork
from .search_headlines import SETTINGS

if TYPE_CHECKING:  # transformers copies the files named like this into a saved folder; importing it would take seconds
    from .pipeline import SummarizationPipeline  # noqa: F401

_METRICS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L", "free_rougeL": "ROUGE-L (free style)"}
_PIPELINES = {"summarization": {"impl": "pipeline.SummarizationPipeline", "pt": ["AutoModelForSeq2SeqLM"]}}


class BiLstmAttnModel(HeadlineNetwork):
    """What `AutoModel` loads: the same weights, giving states in place of logits."""

    def forward(  # type: ignore[override]
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,  # unused: a step never sees later ones
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
    ) -> Seq2SeqModelOutput | tuple[Any, ...]:
        """`last_hidden_state` has a vector for each token of the article or, given one, of the headline."""
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        if self.training and torch.is_grad_enabled():
            self._write_freely("training through `AutoModel` reaches the free style only")
        encoded = self._encode(input_ids, attention_mask, inputs_embeds, output_hidden_states)
        fields: dict[str, Any] = {
            "last_hidden_state": encoded.last_hidden_state,
            "encoder_last_hidden_state": encoded.last_hidden_state,
            "encoder_hidden_states": encoded.hidden_states,
        }
        if decoder_input_ids is not None:
            prediction, _ = self.checkpointed(self.step, decoder_input_ids[:, None], self.start(encoded))
            fields["last_hidden_state"] = prediction.hidden
            fields["decoder_hidden_states"] = (prediction.hidden,) if output_hidden_states else None
            fields["cross_attentions"] = (prediction.attention[:, None],) if output_attentions else None
        output = Seq2SeqModelOutput(**fields)
        return output.to_tuple() if return_dict is False else output

    def blurb(self) -> Blurb:
        return Blurb(
            "feature-extraction",
            "Gives a vector for each token of an article. It also needs `pip install rjieba opencc markdown-it-py`.",
            "from transformers import pipeline\n\n"
            'print(pipeline("feature-extraction", model="{repo}", trust_remote_code=True)(article))',
            _METRICS,
            "its headlines' F1 over characters",
            language="zh",
        )


class BiLstmAttnForConditionalGeneration(HeadlineNetwork, GenerationMixin):
    def set_defaults(self) -> None:
        """transformers' own 20 tokens would cut headlines short, and its Trainer saves that unless one is set."""
        if not (self.generation_config.max_length or self.generation_config.max_new_tokens):
            self.generation_config.max_length = self.config.max_target_length + 1
        vars(self.generation_config).pop("style", None)  # from_pretrained gives its arguments to both configs
        self.generation_config._from_model_config = False  # or its own values would not be loaded again

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        self.config.custom_pipelines = _PIPELINES
        super().save_pretrained(*args, **kwargs)

    def search_settings(self) -> dict[str, Any]:
        """What our own searches follow of the saved generation config."""
        request = Request.of(self, None, None, None, None, {})
        return {name: getattr(request.config, name) for name in SETTINGS}

    def blurb(self) -> Blurb:
        packages = "jieba " * self.config.whole_words + "rjieba opencc markdown-it-py"
        return Blurb(
            "summarization",
            f"Writes headlines from an article's first {self.config.max_source_length} tokens. A headline can be wrong "
            f"about who did what, so treat each as a draft. It also needs `pip install {packages}`.",
            "from transformers import pipeline\n\n"
            'print(pipeline("summarization", model="{repo}", trust_remote_code=True)(article))',
            _METRICS | {"token_accuracy": "token accuracy"},
            "in percent, with ROUGE as F1 over characters",
            language="zh",
        )

    @torch.no_grad()
    def generate(
        self,
        inputs: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        *,
        style: str | None = None,
        max_chars: int | None = None,
        guarantees: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """As `GenerationMixin.generate`, with three more options.

        Args:
            style: `cut` or `free`. Defaults to the model's own, or to `free` if another option needs it.
            max_chars: Write a complete headline of at most this many characters.
            guarantees: Keep to the rules in `rules.py`. Defaults to the saved generation config, else to true.
        """
        return generate(self, inputs, generation_config, style, max_chars, guarantees, kwargs)

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False


BiLstmAttnModel.register_for_auto_class("AutoModel")
BiLstmAttnForConditionalGeneration.register_for_auto_class("AutoModelForSeq2SeqLM")
