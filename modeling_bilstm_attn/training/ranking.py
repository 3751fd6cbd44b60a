"""Fits the ranker on judged headlines. The rest of the model stays as it is."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import get_linear_schedule_with_warmup

from ..core.batching import in_batches
from ..core.decoder_cut import Reading
from ..core.engine_torch import TorchEngine
from ..core.ranker import VERDICTS, Description, Ranker, describe
from ..core.search_cut import Found
from ..core.search_cut_choice import USUAL, Cutter, as_arrays
from ..core.search_cut_guard import CutGuard
from ..core.search_engine import IMPOSSIBLE, Job, Order
from ..core.text_cleaning import clean
from ..core.text_cuts import Cut, nearest_cut
from ..predictors.headlines import HeadlineWriter

Judged = tuple[str, Mapping[str, str]]  # an article, and each of its headlines' verdicts

_EPOCHS = 2
_BATCH = 16  # articles
_LEARNING_RATE = 0.003
_CHOICE_WEIGHT = 0.3


class Case(NamedTuple):
    """One article's judged cuts."""

    cuts: Description
    verdicts: Tensor  # [K]
    found: Tensor  # [K], whether this model's search offers it


def _judged_cuts(guard: CutGuard, found: Sequence[Found], verdicts: Mapping[str, str]) -> list[tuple[Cut, int, bool]]:
    """Each with its verdict, and whether the search found it."""
    own = {guard.text(one.cut): one.cut for one in found}
    texts = {clean(text, is_article=False): VERDICTS.index(verdict) for text, verdict in verdicts.items()}
    cuts = {text: own.get(text) or nearest_cut(text, guard.passage)[0] for text in texts}
    return [(cut, texts[text], text in own) for text, cut in cuts.items() if guard.text(cut) == text]


def _cases(engine: TorchEngine, batch: Sequence[tuple[Job, Mapping[str, str]]]) -> list[Case | None]:
    network, (jobs, labels) = engine.network, zip(*batch, strict=True)
    assert network.cut_decoder
    cutter = Cutter(engine, jobs, Order(network.config.max_target_length - 1))
    found, reading = cutter.search(range(len(jobs)), USUAL), Reading(*cutter.reading)
    judged = list(map(_judged_cuts, cutter.guards, found, labels))
    cuts = torch.from_numpy(as_arrays([[Found(cut, 0, ()) for cut, _, _ in some] for some in judged])[0])
    parts = network.cut_decoder.score(reading, cuts, torch.full((len(jobs),), network.config.given_cuts))
    rival_cuts, _, rivals = map(torch.from_numpy, as_arrays(found))
    whole = describe(reading, network.encoder.embeddings, cuts, parts, rival_cuts, rivals)

    def case(row: int) -> Case:
        tokens, lengths, facts = (part.unflatten(0, (len(jobs), -1))[row, : len(judged[row])] for part in whole)
        _, verdicts, offered = zip(*judged[row], strict=True)
        description = Description(tokens[:, : lengths.max()].half(), lengths, facts)
        return Case(description, torch.tensor(verdicts), torch.tensor(offered))

    return [case(row) if some else None for row, some in enumerate(judged)]


def describe_judged(writer: HeadlineWriter, judged: Sequence[Judged]) -> list[Case]:
    """On the CPU. A headline that is no cut of its article is left out."""
    engine = TorchEngine(writer.model.cpu().eval())
    articles = writer.tokenizer([article for article, _ in judged], truncation=True)["input_ids"]
    items = [(Job(ids), verdicts) for ids, (_, verdicts) in zip(articles, judged, strict=True)]
    cases = in_batches(items, [*map(len, articles)], engine.network.device, partial(_cases, engine))
    return [case for case in cases if case]


def joined(cases: Sequence[Case]) -> Description:
    tokens = pad_sequence([row for case in cases for row in case.cuts.tokens], batch_first=True).float()
    rest = (torch.cat(parts) for parts in zip(*(case.cuts[1:] for case in cases), strict=True))
    return Description(F.pad(tokens, (0, 0, 0, -tokens.shape[1] % 8)), *rest)


def _odds(logits: Tensor) -> Tensor:
    """The log-odds of usable."""
    return logits[:, 0] - logits[:, 1:].logsumexp(1)


def _loss(ranker: Ranker, cases: Sequence[Case]) -> Tensor:
    """Each verdict's cross-entropy, and that of choosing a usable cut where an article has both kinds."""
    logits, verdicts = ranker(joined(cases)), torch.cat([case.verdicts for case in cases])
    sizes = [len(case.verdicts) for case in cases]
    odds = pad_sequence(list(_odds(logits).split(sizes)), batch_first=True, padding_value=IMPOSSIBLE)
    usable = pad_sequence([case.verdicts == 0 for case in cases], batch_first=True)
    misses = odds.logsumexp(1) - odds.masked_fill(~usable, IMPOSSIBLE).logsumexp(1)
    return F.cross_entropy(logits, verdicts) + _CHOICE_WEIGHT * (misses * usable.any(1)).mean()


def train_ranker(ranker: Ranker, cases: Sequence[Case]) -> None:
    steps = _EPOCHS * math.ceil(len(cases) / _BATCH)
    optimizer = torch.optim.AdamW(ranker.parameters(), _LEARNING_RATE, weight_decay=0.1)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    ranker.train()
    for _ in range(_EPOCHS):
        for rows in torch.randperm(len(cases)).split(_BATCH):
            _loss(ranker, [cases[row] for row in rows.tolist()]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    ranker.eval()


def _calibrate(ranker: Ranker, cases: Sequence[Case]) -> None:
    """Platt scaling, on the cuts that would be chosen: the best of several is too sure of itself."""
    with torch.no_grad():
        each = [ranker(joined([case])) for case in cases]
    best = [
        int(_odds(some).masked_fill(~case.found, IMPOSSIBLE).argmax()) for some, case in zip(each, cases, strict=True)
    ]
    logits = torch.stack([some[row] for some, row in zip(each, best, strict=True)])
    usable = torch.tensor([float(case.verdicts[row] == 0) for case, row in zip(cases, best, strict=True)])
    scale, shift = torch.ones((), requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.Adam([scale, shift], 0.02)
    for _ in range(300):
        F.binary_cross_entropy_with_logits(_odds(scale * logits) + shift, usable).backward()
        optimizer.step()
        optimizer.zero_grad()
    with torch.no_grad():
        ranker.verdict.weight.mul_(scale)
        ranker.verdict.bias.mul_(scale)
        ranker.verdict.bias[0] += shift


def fit_ranker(writer: HeadlineWriter, judged: Sequence[Judged], held_out: Sequence[Judged], seed: int = 0) -> None:
    """Give the model a ranker. `held_out`, which nothing may have been trained on, calibrates the score."""
    cases, checks = describe_judged(writer, judged), describe_judged(writer, held_out)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        ranker = Ranker(writer.model.config)
        train_ranker(ranker, cases)
    _calibrate(ranker, checks)
    writer.model.ranker, writer.model.config.has_ranker = ranker, True
