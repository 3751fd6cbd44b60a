"""`generate()` with the guarantees: through our own search where it can, and transformers' loops otherwise."""

from functools import partial
from typing import TYPE_CHECKING, Any

from torch import Tensor
from transformers import GenerationConfig, GenerationMixin, LogitsProcessorList

from .batching import in_batches
from .choosing import Candidate, consensus, finish
from .encoder import EncoderOutput
from .guard import Guard, GuardProcessor, candidates_for
from .search import Settings, beam_search

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

MAX_BEAMS = 256

_SAMPLING_CANDIDATES = 100
# Seq2SeqTrainer passes the last two.
_SEARCH_ARGUMENTS = {"attention_mask", "decoder_input_ids", "labels", "synced_gpus"}
# Options that our search follows, or that cannot change its result.
_SEARCH_OPTIONS = {
    *("num_beams", "num_return_sequences", "length_penalty", "max_length", "max_new_tokens", "guarantees"),
    *("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id", "transformers_version"),
}


def _is_plain(config: GenerationConfig) -> bool:
    defaults = config._get_default_generation_params()
    return all(
        value == defaults.get(name) or (not value and not defaults.get(name))
        for name, value in vars(config).items()
        if name not in _SEARCH_OPTIONS and not name.startswith("_")
    )


def make_guards(
    model: "Model", input_ids: Tensor, mask: Tensor, prefix: Tensor | None, max_chars: int | None
) -> list[Guard]:
    """One for each article. `prefix` is [1 or B, T], with or without the start token."""
    if max_chars is not None and max_chars < 1:
        raise ValueError("max_chars must be 1 or more")
    spellings = model.get_spellings()
    start, eos = model.config.decoder_start_token_id, model.config.eos_token_id
    prefixes = [[]] * len(input_ids) if prefix is None else prefix.expand(len(input_ids), -1).tolist()
    guards = []
    for ids, keep, opening in zip(input_ids.cpu().numpy(), mask.cpu().numpy(), prefixes, strict=True):
        article = ids[keep].tolist()
        opening = opening if opening[:1] == [start] else [start, *opening]
        guard = Guard(spellings, article, opening, eos, max_chars, len(article) >= model.config.max_source_length)
        if max_chars and len(guard.opening.text) >= max_chars:
            raise ValueError(f"the prefix leaves no room within {max_chars} characters")
        guards.append(guard)
    return guards


def search_settings(config: GenerationConfig, prefix_length: int, max_chars: int | None) -> Settings:
    max_new_tokens = config.max_new_tokens or config.max_length - prefix_length
    if max_new_tokens < 1:
        raise ValueError(f"the prefix leaves no room within {config.max_length} tokens")
    return Settings(config.num_beams, max_new_tokens, config.length_penalty, max_chars)


def generate(
    model: "Model",
    inputs: Tensor | None,
    generation_config: GenerationConfig | None,
    max_chars: int | None,
    guarantees: bool | None,
    kwargs: dict[str, Any],
) -> Any:
    stock = partial(GenerationMixin.generate, model)
    input_ids = kwargs.pop("input_ids", inputs)
    # None turns a generation option off, but for anything else it means "not given".
    kwargs = {key: value for key, value in kwargs.items() if value is not None or hasattr(model.generation_config, key)}
    if generation_config is None and "num_beams" not in kwargs:
        if "streamer" in kwargs or kwargs.get("do_sample"):
            kwargs["num_beams"] = 1
        elif kwargs.get("num_return_sequences", 1) > (model.generation_config.num_beams or 1) > 1:
            kwargs["num_beams"] = kwargs["num_return_sequences"]
    config, arguments = model._prepare_generation_config(generation_config, **kwargs)  # type: ignore[misc]

    if max(config.num_beams, config.num_return_sequences) > MAX_BEAMS:
        raise ValueError(f"num_beams and num_return_sequences are at most {MAX_BEAMS}")

    encoded = kwargs.get("encoder_outputs")
    source = encoded.input_ids if encoded else input_ids
    if guarantees is None:
        guarantees = getattr(config, "guarantees", True) and bool(model.spellings.any())
    if source is None or not guarantees:
        if max_chars is not None:
            raise ValueError("max_chars works only with the guarantees on")
        return stock(input_ids, generation_config, **kwargs)

    mask = encoded.mask if encoded else kwargs.get("attention_mask", source != model.config.pad_token_id).bool()
    guards = make_guards(model, source, mask, kwargs.get("decoder_input_ids"), max_chars)
    if arguments.keys() <= _SEARCH_ARGUMENTS and _is_plain(config) and config.eos_token_id == guards[0].eos:
        return _padded(_search(model, source, mask, guards, config, max_chars), source, config.pad_token_id)

    candidates = max(_SAMPLING_CANDIDATES, config.top_k or 0) if config.do_sample else candidates_for(config.num_beams)
    kwargs["logits_processor"] = LogitsProcessorList(
        [*kwargs.get("logits_processor", []), GuardProcessor(guards, candidates)]
    )
    if "decoder_input_ids" in kwargs:
        kwargs["decoder_input_ids"] = source.new_tensor([guard.prefix_ids for guard in guards])
    if "streamer" in kwargs:  # what has been streamed cannot be taken back
        return stock(input_ids, generation_config, max_chars=max_chars, **kwargs)
    chooses = config.num_return_sequences == 1 and config.num_beams > 1
    if chooses:
        kwargs["num_return_sequences"] = config.num_beams
    output = stock(input_ids, generation_config, max_chars=max_chars, **kwargs)
    return _finish_stock(model, output, model.encoder(source, mask) if max_chars else None, guards, config, chooses)


def _padded(sequences: list[list[int]], like: Tensor, pad: int, width: int = 0) -> Tensor:
    width = width or max(map(len, sequences))
    return like.new_tensor([(ids + [pad] * width)[:width] for ids in sequences])


def _search(
    model: "Model", ids: Tensor, mask: Tensor, guards: list[Guard], config: GenerationConfig, max_chars: int | None
) -> list[list[int]]:
    settings = search_settings(config, len(guards[0].prefix_ids), max_chars)
    count = config.num_return_sequences

    def choose(guard: Guard, candidates: list[Candidate]) -> list[list[int]]:
        ranks = [consensus(guard, candidates)] if count == 1 else [min(i, len(candidates) - 1) for i in range(count)]
        return [guard.prefix_ids + candidates[rank].ids for rank in ranks]

    def work(rows: list[int], ids: Tensor, mask: Tensor) -> list[list[list[int]]]:
        encoded, some = model.encoder(ids, mask), [guards[row] for row in rows]
        found = finish(model, encoded if max_chars else None, some, beam_search(model, encoded, some, settings))
        return list(map(choose, some, found))

    return [sequence for sequences in in_batches(ids, mask, work) for sequence in sequences]


def _finish_stock(
    model: "Model",
    output: Any,
    encoded: EncoderOutput | None,
    guards: list[Guard],
    config: GenerationConfig,
    chooses: bool,
) -> Any:
    sequences = output if isinstance(output, Tensor) else output.sequences
    start, each = len(guards[0].prefix_ids), len(sequences) // len(guards)
    at_least = config.min_new_tokens or max(0, config.min_length - start)
    found = finish(model, encoded, guards, sequences[:, start:].unflatten(0, (-1, each)).tolist(), at_least)
    rows, kept = [], []
    for article, (guard, candidates) in enumerate(zip(guards, found, strict=True)):
        for rank in [consensus(guard, candidates)] if chooses else range(each):
            rows.append(article * each + rank)
            kept.append(guard.prefix_ids + candidates[rank].ids)
    if isinstance(output, Tensor):
        return _padded(kept, sequences, config.pad_token_id)
    width = sequences.shape[1]
    for name in output.keys() & {"sequences_scores", "beam_indices"}:
        output[name] = output[name][rows]
    if "beam_indices" in output:  # compute_transition_scores counts back from the end of the longest beam
        width = start + int((output.beam_indices >= 0).sum(1).max())
        output.beam_indices = output.beam_indices[:, : width - start]
    output.sequences = _padded(kept, sequences, config.pad_token_id, width)
    return output
