"""Several headlines for one article that differ from one another. Shapes: B articles, K headlines for each."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .search_free_choice import consensus, finish
from .generation_cut import make_cutter
from .search_cut_choice import Headline
from .encoder import EncoderOutput
from .generation_free import make_guards, search_settings
from .search_free_guard import Guard
from .modeling_bilstm_attn import IGNORED
from .modeling_bilstm_attn import BiLstmAttnForConditionalGeneration as Model
from .search_free import beam_search

_REUSE_PENALTY = 0.5  # log-probability, for each earlier search that wrote the token
_TOO_ALIKE = 0.7


class Suggestion(NamedTuple):
    headline: str
    score: float  # from 0 to 1


def _is_new(text: str, others: Iterable[str]) -> bool:
    return not any(
        text in other or other in text or SequenceMatcher(None, text, other).quick_ratio() > _TOO_ALIKE
        for other in others
    )


def _different(headlines: Iterable[Headline], num: int, prefix_length: int) -> list[Suggestion]:
    chosen: list[Suggestion] = []
    for one in headlines:
        if _is_new(one.text[prefix_length:], (other.headline[prefix_length:] for other in chosen)):
            chosen.append(Suggestion(one.text, one.score))
        if len(chosen) == num:
            break
    return sorted(chosen, key=lambda one: -one.score)


def suggest_cuts(
    model: Model, ids: Tensor, mask: Tensor, num: int, prefix: Tensor | None, max_chars: int | None
) -> list[list[Suggestion]]:
    config, _ = model._prepare_generation_config(None)  # type: ignore[misc]
    prefix_length = 0 if prefix is None else int(model.count_characters(prefix).sum())
    cutter = make_cutter(model, ids, mask, prefix, max_chars, config)
    return [_different(headlines, num, prefix_length) for headlines in cutter.headlines()]


def suggest_freely(
    model: Model, ids: Tensor, mask: Tensor, num: int, prefix: Tensor | None, max_chars: int | None
) -> list[list[Suggestion]]:
    """Search again and again, each time steering away from the words already used."""
    config, _ = model._prepare_generation_config(None)  # type: ignore[misc]
    guards = make_guards(model, ids, mask, prefix, max_chars, config)
    settings, encoded = search_settings(config, guards[0], max_chars), model.encoder(ids, mask)
    penalties = torch.zeros(len(ids), model.config.vocab_size, device=ids.device)
    chosen: list[dict[str, list[int]]] = [{} for _ in guards]
    for _ in range(3 * num):
        found = beam_search(model, encoded, guards, settings, penalties)
        for row, candidates in enumerate(finish(model, encoded if max_chars else None, guards, found)):
            best = candidates[consensus(guards[row], candidates)]
            penalties[row, best.ids[:-1]] += _REUSE_PENALTY
            for headline, _ in [best, *candidates] if len(chosen[row]) < num else []:
                if _is_new(text := guards[row].spell(headline).text, chosen[row]):
                    chosen[row][text] = headline
                    break
        if all(len(some) == num or guard.own for guard, some in zip(guards, chosen, strict=True)):
            break
    scores = _token_scores(model, encoded, guards, [[*some.values()] for some in chosen], max_chars)
    return [
        sorted(map(Suggestion, [guard.opening.text + text for text in some], row), key=lambda one: -one.score)
        for guard, some, row in zip(guards, chosen, scores, strict=True)
    ]


def _token_scores(
    model: Model, encoded: EncoderOutput, guards: list[Guard], headlines: list[list[list[int]]], max_chars: int | None
) -> list[list[float]]:
    """[B, K]: the geometric mean of the probabilities of each headline's tokens after the prefix."""
    start, most = len(guards[0].prefix_ids) - 1, max(map(len, headlines))
    rows = [
        torch.tensor(guard.prefix_ids[1:] + headline, dtype=torch.long)
        for guard, some in zip(guards, headlines, strict=True)
        for headline in [*some, *[[]] * (most - len(some))]
    ]
    labels = pad_sequence(rows, batch_first=True, padding_value=IGNORED).view(len(guards), most, -1).to(model.device)
    totals = model.log_probabilities(labels, model.start(encoded, most, max_chars))[..., start:].sum(-1)
    return (totals / (labels[..., start:] != IGNORED).sum(-1)).exp().tolist()
