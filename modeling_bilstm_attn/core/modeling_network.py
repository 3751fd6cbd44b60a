"""The headline model's network, without `generate()`.

Shapes: B articles, K headlines for each, T steps, S positions, V vocab_size.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import initialization as init
from transformers.modeling_outputs import Seq2SeqLMOutput

from .configuration_bilstm_attn import BiLstmAttnConfig
from .decoder_classic import ClassicDecoder
from .decoder_copy import CopyDecoder, Prediction, Source, State, safe_log
from .decoder_cut import CutDecoder
from .encoder import Encoder, EncoderOutput
from .layers import count_characters
from .modeling_base import BiLstmAttnPreTrainedModel
from .ranker import Ranker
from .search_engine import MODEL_FORMAT, NO_LIMIT, Traits
from .text_words import MAX_TOKEN_BYTES, Vocabulary, vocabulary_of

logger = logging.getLogger(__name__)

IGNORED = -100
_NO_DECODER_EMBEDS = "pass decoder_input_ids, not their embeddings: copying needs the ids, and `classic` reads neither"


@dataclass
class DecoderCache:
    """All that the decoder carries from one call to the next."""

    source: Source
    state: State
    room: Tensor  # [B, K] characters left
    length: int = 0

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.length

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """Make headline i continue headline `beam_idx[i]` of the same article, counting through all B * K."""
        *state, self.room = (
            part.flatten(0, 1).index_select(0, beam_idx).view(part.shape) for part in (*self.state, self.room)
        )
        self.state = tuple(state)


class HeadlineNetwork(BiLstmAttnPreTrainedModel):
    """A BiLSTM encoder and an attention LSTM decoder for each style.

    `forward` is the free style's. Its logits are log-probabilities.
    """

    config: BiLstmAttnConfig
    config_class = BiLstmAttnConfig
    auto_model = "modeling_bilstm_attn.BiLstmAttnModel"
    spellings: Tensor

    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = self._new_decoder()
        self.cut_decoder = CutDecoder(config) if config.has_cuts else None
        self.ranker = Ranker(config) if config.has_ranker else None
        # Each token's UTF-8, so that generate() can check and measure its text without a tokenizer.
        self.register_buffer("spellings", torch.zeros(config.vocab_size, MAX_TOKEN_BYTES, dtype=torch.uint8))
        self.set_defaults()
        self.post_init()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "peft_config":  # peft saves no style, and this is all that a model sees of an adapter being loaded
            self._write_freely("an adapter is trained for the free style only")

    def _new_decoder(self) -> ClassicDecoder | CopyDecoder:
        return ClassicDecoder(self.config) if self.config.decoder_type == "classic" else CopyDecoder(self.config)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, CopyDecoder):
            init.zeros_(module.output_bias)
        super()._init_weights(module)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embeddings

    def set_input_embeddings(self, value: nn.Module) -> None:
        """Also fits all else that has the vocabulary's size. New tokens can be read and copied."""
        assert isinstance(value, nn.Embedding)
        self.encoder.embeddings = value
        if (size := value.num_embeddings) == self.config.vocab_size:
            return
        self.config.vocab_size, self.config.output_vocab_size = size, min(size, self.decoder.output_vocab_size)
        self.spellings = F.pad(self.spellings, (0, 0, 0, size - len(self.spellings)))
        old, self.decoder = self.decoder.state_dict(), self._new_decoder().to(value.weight).train(self.training)
        for name, new in self.decoder.state_dict().items():
            shared = tuple(slice(min(sizes)) for sizes in zip(new.shape, old[name].shape, strict=True))
            new[shared] = old[name][shared]

    def add_cut_decoder(self) -> None:
        self.config.has_cuts, self.config.format_version = True, MODEL_FORMAT
        self.cut_decoder = CutDecoder(self.config).apply(self._init_weights).to(self.encoder.embeddings.weight)

    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.spellings.cpu().numpy().tobytes())

    def traits(self) -> Traits:
        return Traits.of(vars(self.config), self.vocabulary())

    def get_spellings(self) -> list[bytes]:
        return list(self.vocabulary().spellings)

    def set_spellings(self, spellings: Sequence[bytes]) -> None:
        """Give a new model `tokenizer.spellings()`. The guarantees and `max_chars` need them."""
        if too_long := [spelling.decode() for spelling in spellings if len(spelling) > MAX_TOKEN_BYTES]:
            raise ValueError(f"a token has at most {MAX_TOKEN_BYTES} bytes, and {too_long[0]} has more")
        padded = b"".join(spelling.ljust(MAX_TOKEN_BYTES, b"\0") for spelling in spellings)
        table = torch.frombuffer(bytearray(padded), dtype=torch.uint8).view(len(spellings), MAX_TOKEN_BYTES)
        self.spellings[: len(table)] = table

    def count_characters(self, ids: Tensor) -> Tensor:
        return count_characters(self.spellings[ids])

    def start(self, encoded: EncoderOutput, headlines: int = 1, max_chars: Tensor | int | None = None) -> DecoderCache:
        """The cache before the first token. `max_chars` is one number, or one for each article."""
        if encoded.input_ids is None:  # `classic`, which copies nothing
            encoded = replace(encoded, input_ids=torch.zeros_like(encoded.mask, dtype=torch.long))
        source = self.decoder.read(encoded)
        limit = max_chars if isinstance(max_chars, Tensor) else source.ids.new_full((1,), max_chars or NO_LIMIT)
        room = limit.view(-1, 1).expand(source.ids.shape[0], headlines)  # len() would fix an export's batch size
        return DecoderCache(source, self.decoder.start(source, headlines), room)

    def step(self, ids: Tensor, cache: DecoderCache) -> tuple[Prediction, DecoderCache]:
        """Read `ids` [B, K, T] and predict the token after each."""
        room = cache.room[..., None] - self.count_characters(ids).cumsum(-1)
        prediction, state = self.decoder(self.encoder.embeddings, cache.source, ids, room, cache.state)
        return prediction, DecoderCache(cache.source, state, room[..., -1], cache.length + ids.shape[-1])

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        labels = labels.masked_fill(labels == IGNORED, self.config.pad_token_id)
        return F.pad(labels[..., :-1], (1, 0), value=self.config.decoder_start_token_id)

    def log_probabilities(self, labels: Tensor, cache: DecoderCache) -> Tensor:
        """Of each token of `labels` [B, K, T], zero at padding. Far cheaper than logits for the whole vocabulary."""
        prediction, _ = self.step(self.prepare_decoder_input_ids_from_labels(labels), cache)
        chances = prediction.probability_of(labels.flatten(1), cache.source.ids).view(labels.shape)
        return safe_log(chances) * (labels != IGNORED)

    def _encode(
        self, ids: Tensor | None, mask: Tensor | None, inputs_embeds: Tensor | None, output_hidden_states: bool | None
    ) -> EncoderOutput:
        encode = partial(self.encoder, output_hidden_states=output_hidden_states, inputs_embeds=inputs_embeds)
        return self.checkpointed(encode, ids, mask)

    def _decode(self, ids: Tensor, cache: DecoderCache) -> tuple[Tensor, Prediction, DecoderCache]:
        prediction, cache = self.step(ids[:, None], cache)
        return safe_log(prediction.probabilities(cache.source.ids, self.config.vocab_size)), prediction, cache

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,  # unused: a step never sees later ones
        encoder_outputs: EncoderOutput | None = None,
        cache: DecoderCache | None = None,
        labels: Tensor | None = None,
        max_chars: Tensor | int | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,  # peft passes it
        tokenizer: Any = None,  # unused: generate() hands on the one that stop_strings needs
    ) -> Seq2SeqLMOutput | tuple[Any, ...]:
        """Logits [B, T, V] and, given `labels` [B, T], the mean loss over those that are not -100 or padding."""
        if decoder_inputs_embeds is not None:
            raise ValueError(_NO_DECODER_EMBEDS)
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("pass labels or decoder_input_ids; for an article's states, load with AutoModel")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if encoder_outputs is None:
            encoder_outputs = self._encode(input_ids, attention_mask, inputs_embeds, output_hidden_states)
        cache = cache or self.start(encoder_outputs, max_chars=max_chars)
        logits, prediction, cache = self.checkpointed(self._decode, decoder_input_ids, cache)

        loss = None
        if labels is not None:
            if self.training and torch.is_grad_enabled():
                self._write_freely("training on `labels` teaches the free style only")
            labels = labels.masked_fill(labels == self.config.pad_token_id, IGNORED).flatten()
            loss = F.nll_loss(logits.flatten(0, 1), labels, reduction="sum") / (labels != IGNORED).sum().clamp(min=1)

        if use_cache is None:
            use_cache = self.config.use_cache and labels is None and not torch.compiler.is_exporting()
        output = Seq2SeqLMOutput(
            loss=loss,
            logits=logits,
            cache=cache if use_cache else None,  # type: ignore[arg-type]
            decoder_hidden_states=(prediction.hidden,) if output_hidden_states else None,
            cross_attentions=(prediction.attention[:, None],) if output_attentions else None,  # one layer, one head
            encoder_last_hidden_state=encoder_outputs.last_hidden_state,
            encoder_hidden_states=encoder_outputs.hidden_states,
        )
        return output.to_tuple() if return_dict is False else output

    def _write_freely(self, reason: str) -> None:
        """For training that moves the encoder away from the cut decoder, which would go on writing ever worse."""
        if self.config.style == "cut":
            logger.warning("%s, so this model now writes in that style", reason)
            self.config.style = "free"
