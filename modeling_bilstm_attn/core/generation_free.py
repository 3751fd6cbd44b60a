"""The free style behind `generate()`: through our own search where it can, and transformers' loops otherwise."""

from typing import TYPE_CHECKING, Any

from torch import Tensor
from transformers import GenerationConfig, GenerationMixin, LogitsProcessorList

from .batching import in_batches
from .rules_briefs import own_headline
from .search_free_choice import Candidate, consensus, finish
from .encoder import EncoderOutput
from .generation_request import SEARCH_OPTIONS, Request, as_tensor, new_tokens, openings
from .search_free_guard import Guard, GuardProcessor, candidates_for
from .search_free import Settings, beam_search

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

_SAMPLING_CANDIDATES = 100


def make_guards(
    model: "Model", ids: Tensor, mask: Tensor, prefix: Tensor | None, max_chars: int | None, config: GenerationConfig
) -> list[Guard]:
    """One for each article."""
    vocabulary, eos, window = model.vocabulary(), model.config.eos_token_id, model.config.max_source_length
    articles = [row[keep].tolist() for row, keep in zip(ids.cpu().numpy(), mask.cpu().numpy(), strict=True)]
    guards = []
    for article, opening in zip(articles, openings(model, prefix, len(articles), max_chars), strict=True):
        limits = max_chars, len(opening) + new_tokens(config, opening) - 2
        own = own_headline(article, opening[1:], vocabulary, model.config.longest_brief, *limits)
        guards.append(Guard(vocabulary.spellings, article, opening, eos, max_chars, len(article) >= window, own))
    return guards


def search_settings(config: GenerationConfig, guard: Guard, max_chars: int | None) -> Settings:
    return Settings(config.num_beams, new_tokens(config, guard.prefix_ids), config.length_penalty, max_chars)


def generate_freely(model: "Model", request: Request) -> Any:
    source, mask, max_chars, config, stock = request.ids, request.mask, request.max_chars, request.config, request.stock
    if source is None or mask is None or not request.guarantees:
        return GenerationMixin.generate(model, **stock)
    guards = make_guards(model, source, mask, request.prefix, max_chars, config)
    if not request.beyond(SEARCH_OPTIONS):
        return as_tensor(_search(model, source, mask, guards, config, max_chars), source, config.pad_token_id)

    candidates = max(_SAMPLING_CANDIDATES, config.top_k or 0) if config.do_sample else candidates_for(config.num_beams)
    processors = LogitsProcessorList([*stock.get("logits_processor", []), GuardProcessor(guards, candidates)])
    stock = stock | {"logits_processor": processors, "max_chars": max_chars}
    if request.prefix is not None:
        stock["decoder_input_ids"] = source.new_tensor([guard.prefix_ids for guard in guards])
    if "streamer" in stock:  # what has been streamed cannot be taken back
        return GenerationMixin.generate(model, **stock)
    chooses = config.num_return_sequences == 1 and config.num_beams > 1
    if chooses:
        stock["num_return_sequences"] = config.num_beams
    output = GenerationMixin.generate(model, **stock)
    return _finish_stock(model, output, model.encoder(source, mask) if max_chars else None, guards, config, chooses)


def _search(
    model: "Model", ids: Tensor, mask: Tensor, guards: list[Guard], config: GenerationConfig, max_chars: int | None
) -> list[list[int]]:
    settings = search_settings(config, guards[0], max_chars)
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
        return as_tensor(kept, sequences, config.pad_token_id)
    width = sequences.shape[1]
    for name in output.keys() & {"sequences_scores", "beam_indices"}:
        output[name] = output[name][rows]
    if "beam_indices" in output:  # compute_transition_scores counts back from the end of the longest beam
        width = start + int((output.beam_indices >= 0).sum(1).max())
        output.beam_indices = output.beam_indices[:, : width - start]
    output.sequences = as_tensor(kept, sequences, config.pad_token_id, width)
    return output
