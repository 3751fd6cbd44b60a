"""From a search's results to finished headlines: where each should end, and which is best."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from .encoder import EncoderOutput
from .search_free_guard import Guard

if TYPE_CHECKING:
    from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model

_CLAUSE_ENDS = [mark.encode() for mark in " ，,；！!？?"]
_COMPLETENESS_POWER = 0.3


class Candidate(NamedTuple):
    ids: list[int]  # after the prefix
    completeness: float = 1.0


def _chances_of_stopping(
    model: "Model", encoded: EncoderOutput, guards: Sequence[Guard], found: list[list[list[int]]]
) -> list[list[list[float]]]:
    """For each article, headline and length in tokens: the chance that a clause ends there, given no limit."""
    config, start = model.config, len(guards[0].prefix_ids)
    most, longest = max(map(len, found)), max(len(ids) for some in found for ids in some)
    ids = torch.full((len(found), most, start + longest), config.pad_token_id)
    for row, (guard, some) in enumerate(zip(guards, found, strict=True)):
        for rank, headline in enumerate(some):
            ids[row, rank, : start + len(headline)] = torch.tensor(guard.prefix_ids + headline)
    prediction, _ = model.step(ids.to(model.device), model.start(encoded, most))
    stops = torch.zeros(config.vocab_size, device=model.device)
    stops[[config.eos_token_id, *(i for i, text in enumerate(guards[0].spellings) if text in _CLAUSE_ENDS)]] = 1
    write, copy = prediction.write_and_copy()
    chances: Tensor = write @ stops[: write.shape[-1]] + (copy * stops[encoded.input_ids][:, None]).sum(-1)
    return chances.view(ids.shape)[..., start - 1 :].tolist()


def _complete_part(guard: Guard, ids: list[int], chances: list[float]) -> Candidate:
    """A model that has run out of room stops wherever it is, so go back to where it would have stopped anyway."""
    options = [
        Candidate([*ids[:end], guard.eos], chances[end] ** _COMPLETENESS_POWER)
        for end in range(1, len(ids))
        if guard.can_end(ids[:end])
    ]
    return max(options, key=lambda one: len(guard.spell(one.ids).text) * one.completeness, default=Candidate(ids))


def finish(
    model: "Model",
    encoded: EncoderOutput | None,
    guards: Sequence[Guard],
    found: list[list[list[int]]],
    at_least: int = 0,
) -> list[list[Candidate]]:
    """Make each headline end properly. Pass `encoded` if they were written to a character limit."""
    found = [
        [guard.own or guard.settle(ids, at_least) for ids in some] for guard, some in zip(guards, found, strict=True)
    ]
    if encoded is None:
        return [[Candidate(ids) for ids in some] for some in found]
    chances = _chances_of_stopping(model, encoded, guards, found)
    return [
        [Candidate(ids) if guard.own else _complete_part(guard, ids, row) for ids, row in zip(some, rows, strict=False)]
        for guard, some, rows in zip(guards, found, chances, strict=True)
    ]


def consensus(guard: Guard, candidates: Sequence[Candidate]) -> int:
    """The index of the one that shares the most characters and pairs with the rest: a cheap expected ROUGE."""
    texts = [guard.spell(one.ids).text.replace(" ", "") for one in candidates]
    grams = [{*text, *map(str.__add__, text, text[1:])} for text in texts]
    support = [
        one.completeness * sum(len(mine & other) / (len(mine) + len(other) or 1) for other in grams)
        for one, mine in zip(candidates, grams, strict=True)
    ]
    return support.index(max(support))
