"""The headline model's encoder. Shapes: B articles, S positions."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

from .configuration_bilstm_attn import BiLstmAttnConfig
from .layers import BiLstm, LockedDropout, occurrences, shift
from .modeling_inputs import ids_and_mask

_TOKEN_FEATURES = 9
_MOST_IDS = 2**20
_NEEDS_IDS = "copying needs the article's ids, so pass input_ids beside inputs_embeds"


def token_features(ids: Tensor, mask: Tensor) -> Tensor:
    """How early and how often each token and pair occurs, which tells what an article is about: [B, S, 9]."""
    ids = (ids + 1) * mask
    count, first = occurrences(ids)
    pair_count = occurrences(ids * _MOST_IDS + shift(ids, 1))[0].float().log() * mask
    place = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
    length = (mask.long().sum(1, keepdim=True).clamp(1, 512) / 256).log().expand_as(ids) / 2
    nearness = [torch.exp(-place / scale) for scale in (8, 32, 128)]
    counts = [count.float().log(), pair_count, shift(pair_count, -1)]
    return torch.stack([*counts, (first == place).float(), torch.exp(-first / 40), *nearness, length], -1)


def _reordered(x: Tensor, order: Tensor) -> Tensor:  # [B, S, width], [B, S]
    return x.gather(1, order[..., None].expand_as(x))


@dataclass
class EncoderOutput(ModelOutput):
    """Batch-first throughout, because beam search repeats dimension 0."""

    last_hidden_state: Tensor  # [B, S, width]
    input_ids: Tensor = None  # type: ignore[assignment]  # [B, S]; None if `classic` was given embeddings
    mask: Tensor = None  # type: ignore[assignment]  # [B, S], true at tokens
    hidden_states: tuple[Tensor, ...] | None = None


class Encoder(nn.Module):
    main_input_name = "input_ids"

    def __init__(self, config: BiLstmAttnConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        self.dropout = LockedDropout(config.dropout)
        self.lstm = BiLstm(config.embedding_size, config.encoder_size)
        if config.decoder_type == "copy":
            self.features = nn.Linear(_TOKEN_FEATURES, config.embedding_size)
            self.merge = nn.Linear(2 * config.encoder_size + config.embedding_size, config.hidden_size)
            self.norm = nn.LayerNorm(config.hidden_size)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,  # this and the next are passed by generate()
        return_dict: bool | None = None,
        inputs_embeds: Tensor | None = None,
    ) -> EncoderOutput:
        """`inputs_embeds` [B, S, embedding_size] are read in place of the ids' own embeddings."""
        ids, mask = ids_and_mask(input_ids, attention_mask, inputs_embeds, self.config.pad_token_id)
        if input_ids is None and self.config.decoder_type == "copy":
            raise ValueError(_NEEDS_IDS)
        # Asking a GPU would make it wait, and a graph must serve either padding side.
        if not mask.is_cpu or torch.compiler.is_compiling() or (mask[:, 1:] > mask[:, :-1]).any():
            order = (~mask).argsort(stable=True)  # padding to the right, and afterwards back
            x = None if inputs_embeds is None else _reordered(inputs_embeds, order)
            layers = self.layers(ids.gather(1, order), mask.gather(1, order), x)
            layers = [_reordered(layer, order.argsort()) for layer in layers]
        else:
            layers = self.layers(ids, mask, inputs_embeds)
        return EncoderOutput(layers[-1], input_ids, mask, tuple(layers) if output_hidden_states else None)  # type: ignore[arg-type]

    def layers(self, ids: Tensor, mask: Tensor, embedded: Tensor | None = None) -> list[Tensor]:
        """The embeddings and the states, of articles that are padded on the right."""
        lengths = mask.sum(1, keepdim=True)
        x = self.embeddings(ids) if embedded is None else embedded
        if self.config.decoder_type == "classic":
            return [x, self.lstm(self.dropout(x), lengths)]

        features = self.features(token_features(ids, mask).to(x.dtype))
        x = self.dropout(x.to(features.dtype))
        if self.training and self.config.token_dropout:
            draws = torch.rand(len(ids), self.config.vocab_size, device=ids.device)
            x = x * (draws.gather(1, ids) >= self.config.token_dropout)[..., None]
        x = x + features
        return [x, self.dropout(self.norm(self.merge(torch.cat([self.lstm(x, lengths), x], -1))))]
