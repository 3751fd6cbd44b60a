"""The free style behind `generate()`: through our own search where it can, and transformers' loops otherwise."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig, GenerationMixin, LogitsProcessor, LogitsProcessorList

from .engine_torch import TorchEngine
from .generation_request import SEARCH_OPTIONS, Request, as_tensor
from .search_free import FreeReading
from .search_free_choice import Candidate, consensus, finish
from .search_free_guard import DEAD_END, Guard, candidates_for, make_guards
from .search_headlines import write_freely

_SAMPLING_CANDIDATES = 100


class GuardProcessor(LogitsProcessor):
    """For transformers' own loops: leaves only those of the likeliest tokens that the guard allows."""

    def __init__(self, guards: Sequence[Guard], candidates: int) -> None:
        self._guards, self._candidates = guards, candidates

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        best, tokens = scores.topk(min(self._candidates, scores.shape[-1]))
        possible = best.isfinite().sum(-1).tolist()
        allowed = torch.full_like(scores, -torch.inf)
        for row, (ids, choices) in enumerate(zip(input_ids.tolist(), tokens.tolist(), strict=True)):
            guard = self._guards[row * len(self._guards) // len(scores)]
            draft, choices = guard.spell(ids), choices[: possible[row]]
            if guard.own:
                choices = guard.own[len(ids) - len(guard.prefix_ids) :][:1]
            elif len(choices) > 1:  # a lone choice was forced by the caller
                choices = [token for token in choices if guard.extend(draft, token)]
            if choices:
                allowed[row, choices] = 0 if guard.own else scores[row, choices]
            else:
                allowed[row, guard.eos] = DEAD_END
        return allowed


def generate_freely(engine: TorchEngine, request: Request) -> Any:
    model: Any = engine.network
    if request.ids is None or not request.guarantees:
        return GenerationMixin.generate(model, **request.stock)
    (jobs, order), config = request.jobs(engine.traits), request.config
    if not request.beyond(SEARCH_OPTIONS):
        return as_tensor(
            write_freely(engine, jobs, order, config.num_return_sequences), request.ids, config.pad_token_id
        )

    guards = make_guards(jobs, order, engine.traits)
    stock = _guarded(request, guards)
    if "streamer" in stock:  # what has been streamed cannot be taken back
        return GenerationMixin.generate(model, **stock)
    chooses = config.num_return_sequences == 1 and config.num_beams > 1
    if chooses:
        stock["num_return_sequences"] = config.num_beams
    output = GenerationMixin.generate(model, **stock)
    return _finish_stock(output, FreeReading(engine, jobs) if order.max_chars else None, guards, config, chooses)


def _guarded(request: Request, guards: Sequence[Guard]) -> dict[str, Any]:
    """The arguments for transformers' loops, with the guards among them."""
    config, stock = request.config, request.stock
    candidates = max(_SAMPLING_CANDIDATES, config.top_k or 0) if config.do_sample else candidates_for(config.num_beams)
    processors = LogitsProcessorList([*stock.get("logits_processor", []), GuardProcessor(guards, candidates)])
    stock = stock | {"logits_processor": processors, "max_chars": request.max_chars}
    if request.prefix is not None:
        stock["decoder_input_ids"] = request.prefix.new_tensor([guard.prefix_ids for guard in guards])
    return stock


def _stopped(guard: Guard, ids: list[int], stop_strings: str | Sequence[str] | None) -> Candidate | None:
    """Up to the token that completes a stop string, if one does. The caller asked for that ending, so it stays."""
    stops = [stop.encode() for stop in ([stop_strings] if isinstance(stop_strings, str) else stop_strings or ())]
    text = guard.opening.text.encode()
    for end, token in enumerate(ids if stops else (), 1):
        before, text = len(text), text + guard.spellings[token]
        if any(stop in text[max(0, before + 1 - len(stop)) :] for stop in stops):
            return Candidate(ids[:end])
    return None


def _finish_stock(
    output: Any, reading: FreeReading | None, guards: list[Guard], config: GenerationConfig, chooses: bool
) -> Any:
    sequences = output if isinstance(output, Tensor) else output.sequences
    start, each = len(guards[0].prefix_ids), len(sequences) // len(guards)
    at_least = config.min_new_tokens or max(0, config.min_length - start)
    written = sequences[:, start:].unflatten(0, (-1, each)).tolist()
    rows, kept = [], []
    for article, (guard, finished) in enumerate(zip(guards, finish(reading, guards, written, at_least), strict=True)):
        stopped = (_stopped(guard, ids, config.stop_strings) for ids in written[article])
        candidates = [early or whole for early, whole in zip(stopped, finished, strict=True)]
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
