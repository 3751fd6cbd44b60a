"""The arguments of one call of `generate()`, as both styles need them."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple, Self

from torch import Tensor
from transformers import GenerationConfig

from .modeling_network import HeadlineNetwork
from .search_engine import Job, Order, Traits
from .search_headlines import MAX_BEAMS, SETTINGS, make_order

# What our own searches follow, or what cannot change their result. Seq2SeqTrainer passes the last two.
SEARCH_OPTIONS = frozenset(
    {*SETTINGS, "num_return_sequences", "transformers_version"}
    | {"pad_token_id", "bos_token_id", "decoder_start_token_id", "attention_mask", "decoder_input_ids"}
    | {"tokenizer", "labels", "synced_gpus"}
)


class Request(NamedTuple):
    ids: Tensor | None  # [B, S]
    mask: Tensor | None
    max_chars: int | None
    guarantees: bool
    config: GenerationConfig  # with the saved values and `kwargs` in it
    options: frozenset[str]  # the names of all that is not at its default
    stock: dict[str, Any]  # the arguments for `GenerationMixin.generate`

    @classmethod
    def of(
        cls,
        model: HeadlineNetwork,
        inputs: Tensor | None,
        given: GenerationConfig | None,
        max_chars: int | None,
        guarantees: bool | None,
        kwargs: dict[str, Any],
    ) -> Self:
        inputs, saved = kwargs.pop("input_ids", inputs), model.generation_config
        # None turns a generation option off, but for anything else it means "not given".
        kwargs = {key: value for key, value in kwargs.items() if value is not None or hasattr(saved, key)}
        if given is None and "num_beams" not in kwargs:
            kwargs |= _beams_for(kwargs, saved)
        config, arguments = model._prepare_generation_config(given, **kwargs)  # type: ignore[operator]
        if max(config.num_beams, config.num_return_sequences) > MAX_BEAMS:
            raise ValueError(f"num_beams and num_return_sequences are at most {MAX_BEAMS}")

        ids, mask = inputs, kwargs.get("attention_mask")
        if (embedded := kwargs.pop("inputs_embeds", None)) is not None:  # transformers would refuse ids beside them
            kwargs["encoder_outputs"] = model.encoder(ids, mask, config.output_hidden_states, inputs_embeds=embedded)
        if encoded := kwargs.get("encoder_outputs"):
            ids, mask = encoded.input_ids, encoded.mask
        if ids is not None:
            mask = ids != model.config.pad_token_id if mask is None else mask.bool()
        elif guarantees or max_chars is not None:
            raise ValueError("the guarantees and max_chars need the article's ids, so pass input_ids")
        if mask is not None and (prefix := kwargs.get("decoder_input_ids")) is not None:
            kwargs["decoder_input_ids"] = prefix.expand(len(mask), -1)
        if guarantees is None:
            guarantees = getattr(config, "guarantees", True) and bool(model.spellings.any())
        guarantees = guarantees and ids is not None
        if max_chars is not None and not guarantees:
            raise ValueError("max_chars works only with the guarantees on")

        options = (_changed(config) | arguments.keys()) - {"guarantees", "eos_token_id"}
        options |= set() if guarantees else {"guarantees=False"}
        options |= set() if config.eos_token_id == model.config.eos_token_id else {"eos_token_id"}
        stock = kwargs | {"inputs": inputs, "generation_config": given}
        return cls(ids, mask, max_chars, guarantees, config, frozenset(options), stock)

    def beyond(self, served: Set[str]) -> frozenset[str]:
        return self.options - served

    @property
    def prefix(self) -> Tensor | None:
        return self.stock.get("decoder_input_ids")

    def jobs(self, traits: Traits) -> tuple[list[Job], Order]:
        assert self.ids is not None
        assert self.mask is not None
        articles = [
            row[keep].tolist() for row, keep in zip(self.ids.cpu().numpy(), self.mask.cpu().numpy(), strict=True)
        ]
        given = [[]] * len(articles) if self.prefix is None else self.prefix.tolist()
        prefixes = [ids[1:] if ids[:1] == [traits.start] else ids for ids in given]
        return list(map(Job, articles, prefixes)), make_order(traits, vars(self.config), prefixes, self.max_chars)


def _beams_for(kwargs: dict[str, Any], saved: GenerationConfig) -> dict[str, int]:
    if "streamer" in kwargs or kwargs.get("do_sample"):
        return {"num_beams": 1}
    wanted = kwargs.get("num_return_sequences", 1)
    return {"num_beams": wanted} if wanted > (saved.num_beams or 1) else {}


def _changed(config: GenerationConfig) -> set[str]:
    defaults = config._get_default_generation_params()
    return {
        name
        for name, value in vars(config).items()
        if value != defaults.get(name) and (value or defaults.get(name)) and not name.startswith("_")
    }


def as_tensor(sequences: Sequence[list[int]], like: Tensor, pad: int, width: int = 0) -> Tensor:
    width = width or max(map(len, sequences))
    return like.new_tensor([(ids + [pad] * width)[:width] for ids in sequences])
