"""The text classifier. Shapes: B texts, S positions, N max_source_length."""

from typing import Any, NamedTuple

import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_outputs import BaseModelOutputWithPooling, SequenceClassifierOutput

from .card import Blurb
from .configuration_bilstm_attn import BaseConfig
from .layers import BiLstm, LockedDropout, occurrences, pick, shift
from .layers_attention import AttentionPooling, masked_softmax
from .modeling_base import BiLstmAttnPreTrainedModel
from .modeling_inputs import ids_and_mask

FIRST_TOKENS = ("<pad>", "<unk>", "<e1>", "</e1>", "<e2>", "</e2>")
NO_ENTITIES = "a relation needs <e1>…</e1> and <e2>…</e2> within the model's window"

_PASS_IDS = "pass input_ids beside inputs_embeds"
_UNKNOWN, _TAGS = 1, range(2, 6)
_PAIR_SCALE = 1.5  # more, and it overfits before the BiLSTM has learnt
_HEADS = ("pooled", "att-blstm", "flat", "self-attention")


@strict
class BiLstmAttnClassifierConfig(BaseConfig):
    """Sizes and choices for `BiLstmAttnForSequenceClassification`.

    Args:
        vocab_size: Tokens in the vocabulary.
        embedding_size: Width of the embeddings.
        encoder_size: Width of each direction of the BiLSTM.
        head: What the last layer gets. `pooled`: attended states and maxima, merged. `att-blstm`: Zhou et al.'s
            h*. `self-attention`: every position after dot-product self-attention. `flat`: every embedding, no BiLSTM.
        relations: Each text marks two entities. `pooled` then also gets the mean state of each.
        pair_weights: Size of a hashed linear model of tokens and pairs, trained apart, whose logits are added.
        max_source_length: Tokens that are read.
        truncation_side: Where a longer text loses tokens: `left` keeps its end.
        punctuation: Whether a new tokenizer keeps punctuation.
        token_dropout: Share of tokens that are read as unknown in training.
        embedding_dropout, encoder_dropout, head_dropout: Share of features dropped after each part.
        label_smoothing: Share of the target that is spread over all labels.
    """

    model_type = "bilstm-attn-classifier"

    vocab_size: int = 30000
    embedding_size: int = 128
    encoder_size: int = 128
    head: str = "pooled"
    relations: bool = False
    pair_weights: int = 0
    max_source_length: int = 512
    truncation_side: str = "right"
    punctuation: bool = True
    token_dropout: float | int = 0.0
    embedding_dropout: float | int = 0.0
    encoder_dropout: float | int = 0.0
    head_dropout: float | int = 0.0
    label_smoothing: float | int = 0.0
    pad_token_id: int = 0

    def validate_choices(self) -> None:
        self.check(head=_HEADS, truncation_side=("left", "right"))
        if not 0 <= self.label_smoothing < 1:
            raise ValueError("label_smoothing must be from 0 to below 1")


def _inside_entities(ids: Tensor) -> Tensor:
    """[B, 2, S], true between each entity's tags."""
    tags = torch.stack([(ids == tag).int().argmax(1) for tag in _TAGS], 1)[..., None]
    place = torch.arange(ids.shape[1], device=ids.device)
    return (tags[:, ::2] < place) & (place < tags[:, 1::2])


def _right_aligned(states: Tensor, mask: Tensor, size: int) -> Tensor:
    """[B, size * width], with zeros before each text, so that a dense layer finds its end in one place."""
    places = torch.arange(size, device=mask.device) - size + mask.sum(1, keepdim=True)
    return (states.take_along_dim(places.clamp(min=0)[..., None], 1) * (places >= 0)[..., None]).flatten(1)


class Reading(NamedTuple):
    """What the classifier makes of the W positions in its window."""

    ids: Tensor  # [B, W]
    mask: Tensor  # [B, W]
    places: Tensor  # [B, W], where each stands in the input
    given: int  # S
    layers: list[Tensor]  # the embeddings and, with a BiLSTM, its states: each [B, W, width]
    weights: Tensor | None  # [B, W] of attention
    features: Tensor  # [B, width], for the last layer

    def in_place(self, values: Tensor) -> Tensor:
        """[B, W, width] to [B, S, width], with zeros outside the window."""
        spread = values.new_zeros(values.shape[0], self.given + 1, values.shape[2])  # an empty text has one position
        return spread.scatter(1, self.places[..., None].expand_as(values), values)[:, :-1]

    def states_in_place(self, layer: Tensor) -> Tensor:
        return self.in_place(layer * self.mask[..., None])


class PairModel(nn.Module):
    """Logits from which tokens and pairs of tokens a text has. It errs on other texts than the BiLSTM does."""

    def __init__(self, weights: int, labels: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(max(1, weights // labels), labels))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        keys = torch.cat([ids, (shift(ids, 1) + 1) * 1_000_003 + ids * 7919], 1)
        used = mask.repeat(1, 2)
        used = used & (occurrences(keys.where(used, -1))[1] == torch.arange(keys.shape[1], device=ids.device))
        votes = (F.embedding(keys % len(self.table), self.table) * used[..., None]).sum(1)
        return _PAIR_SCALE * votes / used.sum(1, keepdim=True).clamp(min=1).sqrt()


class BiLstmAttnForSequenceClassification(BiLstmAttnPreTrainedModel):
    """Embeddings, the BiLSTM, one of four heads and a dense layer. It cuts long input to its window by itself."""

    config: BiLstmAttnClassifierConfig
    config_class = BiLstmAttnClassifierConfig
    auto_model = "modeling_classifier.BiLstmAttnClassifierModel"
    _input_embed_layer = "embeddings"

    def __init__(self, config: BiLstmAttnClassifierConfig) -> None:
        super().__init__(config)
        embedding, size, head = config.embedding_size, config.encoder_size, config.head
        self.embeddings = nn.Embedding(config.vocab_size, embedding)
        if head != "flat":
            self.lstm = BiLstm(embedding, size)
        if head in ("pooled", "att-blstm"):
            self.pooling = AttentionPooling(2 * size if head == "pooled" else size)
        if head == "pooled":
            self.merge = nn.Linear((8 if config.relations else 4) * size, size)
        dropout = LockedDropout if head == "pooled" else nn.Dropout
        self.embedding_dropout, self.encoder_dropout = (
            dropout(config.embedding_dropout),
            dropout(config.encoder_dropout),
        )
        self.head_dropout = nn.Dropout(config.head_dropout)
        widths = {
            "flat": config.max_source_length * embedding,
            "self-attention": config.max_source_length * 2 * size,
        }
        self.output = nn.Linear(widths.get(head, size), config.num_labels or 2)
        self.pairs = PairModel(config.pair_weights, self.output.out_features) if config.pair_weights > 0 else None
        self.post_init()

    def blurb(self) -> Blurb:
        return Blurb(
            "text-classification",
            f"Gives a text one of {self.config.num_labels} labels, from {self.config.max_source_length} of its tokens.",
            "from transformers import pipeline\n\n"
            'print(pipeline("text-classification", model="{repo}", trust_remote_code=True)(text))',
            {"accuracy": "accuracy", "macro_f1": "macro-F1", "relation_f1": "SemEval's F1"},
            "in percent",
        )

    def _window(self, mask: Tensor) -> Tensor:
        """The positions that are read, [B, at most N], and then padding."""
        order, size = (~mask).argsort(stable=True), min(mask.shape[1], self.config.max_source_length)
        skipped = (mask.sum(1, keepdim=True) - size).clamp(min=0) * (self.config.truncation_side == "left")
        return order.gather(1, skipped + torch.arange(size, device=mask.device))

    def _features(self, ids: Tensor, mask: Tensor, x: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """What the last layer gets, the attention on each position, [B, S], and the BiLSTM's states."""
        config = self.config
        if config.head == "flat":
            return _right_aligned(x, mask, config.max_source_length), None, None
        states = self.checkpointed(self.lstm, x, mask.sum(1, keepdim=True))  # [B, S, 2 * encoder_size]
        states = self.encoder_dropout(states)

        if config.head == "self-attention":
            weights = masked_softmax(states @ states.mT, mask)
            received = (weights * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
            return _right_aligned(weights.to(states.dtype) @ states, mask, config.max_source_length), received, states
        if config.head == "att-blstm":  # Zhou et al. 2016, equations 8 to 12
            attended, weights = self.pooling(torch.add(*states.chunk(2, -1)), mask)
            return attended.tanh(), weights, states
        attended, weights = self.pooling(states, mask)
        parts = [attended, states.masked_fill(~mask[..., None], -1).max(1).values]
        if config.relations:
            parts.append((F.normalize(_inside_entities(ids).float(), 1, -1).to(states.dtype) @ states).flatten(1))
        return F.gelu(self.merge(self.head_dropout(torch.cat(parts, 1)))), weights, states

    def _read(
        self,
        input_ids: Tensor | None,
        attention_mask: Tensor | None,
        inputs_embeds: Tensor | None,
        perturbation: Tensor | None = None,
    ) -> Reading:
        config = self.config
        ids, mask = ids_and_mask(input_ids, attention_mask, inputs_embeds, config.pad_token_id)
        if input_ids is None and config.relations:
            raise ValueError(f"the entities are found by their tags' ids, so {_PASS_IDS}")
        if not (given := ids.shape[1]):
            ids, mask, inputs_embeds = F.pad(ids.long(), (0, 1)), F.pad(mask, (0, 1)), None
        places = self._window(mask)
        mask = mask.gather(1, places)
        ids = tokens = ids.gather(1, places) * mask
        checks = config.relations and not self.training and not torch.compiler.is_exporting()  # a graph cannot raise
        if checks and not all((ids == tag).any(1).all() for tag in _TAGS):
            raise ValueError(NO_ENTITIES)
        if not self.training and input_ids is not None:  # a text of unknown tokens is like an empty one
            mask = mask & (ids > _UNKNOWN).any(1, keepdim=True)
        if self.training and config.token_dropout:
            tokens = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < config.token_dropout, _UNKNOWN)
        x = self.embeddings(tokens) if inputs_embeds is None else pick(inputs_embeds, places)
        x = self.embedding_dropout(x if perturbation is None else x + perturbation)
        features, weights, states = self._features(ids, mask, x)
        layers = [x] if states is None else [x, states]
        return Reading(ids, mask, places, given, layers, weights, features * mask[:, :1])  # none for an empty text

    def _reports(self, reading: Reading, attentions: bool | None, hidden_states: bool | None) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if self.config.output_hidden_states if hidden_states is None else hidden_states:
            fields["hidden_states"] = tuple(map(reading.states_in_place, reading.layers))
        if attentions and reading.weights is not None:
            fields["attentions"] = (reading.in_place(reading.weights[..., None]).mT[:, None],)  # one head, one query
        return fields

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        perturbation: Tensor | None = None,
        output_attentions: bool | None = None,
        return_dict: bool | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
    ) -> SequenceClassifierOutput | tuple[Any, ...]:
        """Logits [B, labels]. `perturbation` [B, at most N, embedding_size] is added to the embeddings."""
        if input_ids is None and inputs_embeds is not None and self.pairs:
            raise ValueError(f"this classifier also weighs pairs of tokens by their ids, so {_PASS_IDS}")
        reading = self._read(input_ids, attention_mask, inputs_embeds, perturbation)
        parts = [self.output(self.head_dropout(reading.features)).float()]
        parts += [self.pairs(reading.ids, reading.mask).float()] if self.pairs else []

        loss: Any = None
        if labels is not None:
            loss = sum(F.cross_entropy(logits, labels, label_smoothing=self.config.label_smoothing) for logits in parts)
        reports = self._reports(reading, output_attentions, output_hidden_states)
        output = SequenceClassifierOutput(loss, sum(parts), **reports)  # type: ignore[arg-type]
        return output.to_tuple() if return_dict is False else output


class BiLstmAttnClassifierModel(BiLstmAttnForSequenceClassification):
    """What `AutoModel` loads: the same weights, giving states in place of logits."""

    def forward(  # type: ignore[override]
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        return_dict: bool | None = None,
    ) -> BaseModelOutputWithPooling | tuple[Any, ...]:
        """`last_hidden_state` has a vector for each token, and `pooler_output` is what the last layer would get."""
        reading = self._read(input_ids, attention_mask, inputs_embeds)
        states: Any = reading.states_in_place(reading.layers[-1])
        reports = self._reports(reading, output_attentions, output_hidden_states)
        output = BaseModelOutputWithPooling(states, reading.features, **reports)
        return output.to_tuple() if return_dict is False else output


BiLstmAttnClassifierConfig.register_for_auto_class()
BiLstmAttnForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
BiLstmAttnClassifierModel.register_for_auto_class("AutoModel")
