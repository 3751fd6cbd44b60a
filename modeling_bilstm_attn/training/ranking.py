"""Fits the ranker on judged headlines. The rest of the model stays as it is."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import get_linear_schedule_with_warmup

from ..core.batching import in_batches
from ..core.text_cleaning import clean
from ..core.decoder_cut import IMPOSSIBLE
from ..core.text_cuts import Cut, nearest_cut
from ..core.search_cut_choice import USUAL, Cutter, Limits
from ..predictors.headlines import HeadlineWriter
from ..core.ranker import VERDICTS, Description, Ranker

Judged = tuple[str, Mapping[str, str]]  # an article, and each of its headlines' verdicts

_EPOCHS = 4
_BATCH = 16  # articles
_LEARNING_RATE = 0.003
_CHOICE_WEIGHT = 0.3


class Case(NamedTuple):
    """One article's judged cuts."""

    cuts: Description
    verdicts: Tensor  # [K]
    found: Tensor  # [K], whether this model's search offers it


def _cases(cutter: Cutter, labels: Sequence[Mapping[str, str]]) -> list[Case | None]:
    rows = range(len(labels))
    found = cutter.search(rows, USUAL)
    judged: list[list[tuple[Cut, int, bool]]] = []
    for guard, some, verdicts in zip(cutter.guards, found, labels, strict=True):
        own = {guard.text(one.cut): one.cut for one in some}
        texts = {clean(text, is_article=False): VERDICTS.index(verdict) for text, verdict in verdicts.items()}
        cuts = {text: own.get(text) or nearest_cut(text, guard.passage)[0] for text in texts}
        judged.append([(cut, texts[text], text in own) for text, cut in cuts.items() if guard.text(cut) == text])
    whole = cutter.describe(rows, found, [[cut for cut, _, _ in some] for some in judged])
    cases: list[Case | None] = []
    for row, some in enumerate(judged):
        tokens, lengths, *rest = (part.unflatten(0, (len(rows), -1))[row, : len(some)] for part in whole)
        marks = (torch.tensor([one[index] for one in some]) for index in (1, 2))
        cases.append(Case(Description(tokens[:, : lengths.max()].half(), lengths, *rest), *marks) if some else None)
    return cases


def describe_judged(writer: HeadlineWriter, judged: Sequence[Judged]) -> list[Case]:
    """A headline that is no cut of its article is left out."""
    model, limits = writer.model.eval(), Limits(None, writer.model.config.max_target_length - 1)
    batch = writer.tokenizer([article for article, _ in judged], padding=True, truncation=True, return_tensors="pt")

    def work(rows: list[int], ids: Tensor, mask: Tensor) -> list[Case | None]:
        return _cases(Cutter(model, ids, mask, [[]] * len(rows), limits), [judged[row][1] for row in rows])

    return [case for case in in_batches(batch.input_ids, batch.attention_mask.bool(), work) if case]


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
        ranker.verdict.weight *= scale
        ranker.verdict.bias *= scale
        ranker.verdict.bias[0] += shift


def fit_ranker(writer: HeadlineWriter, judged: Sequence[Judged], held_out: Sequence[Judged], seed: int = 0) -> None:
    """Give the model a ranker. No article may be among its given cuts, and `held_out` calibrates the score."""
    cases, checks = describe_judged(writer, judged), describe_judged(writer, held_out)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        ranker = Ranker(writer.model.config)
        train_ranker(ranker, cases)
    _calibrate(ranker, checks)
    writer.model.ranker, writer.model.config.has_ranker = ranker, True
