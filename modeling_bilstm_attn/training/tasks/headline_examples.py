"""A corpus as token ids and cuts."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray

from ...core.batching import SHAPE_STEP
from ...core.engine_torch import TorchEngine
from ...core.modeling_network import IGNORED
from ...core.search_cut_choice import Cutter, Headline
from ...core.search_engine import Job, Order, padded
from ...core.text_chunks import CHUNK, in_chunks
from ...core.text_cuts import MOST_STRETCHES, Cut, Passage, nearest_cut
from ...evaluation.rouge import rouge_scores
from ...predictors.headlines import HeadlineWriter
from ...sharing import device, share
from ..cache import Columns, mapped
from .task import Batch

Ids = NDArray[np.int32]

_SHARE_POWER = 3  # a cut that has half of its title counts an eighth
_CANDIDATES = 5


class Example(NamedTuple):
    article: Ids
    title: Ids  # empty if it teaches the cut decoder alone
    cut: NDArray[np.int16]  # [MOST_STRETCHES + 1, 3]
    weight: float  # of the cut
    given: bool = False  # whether the cut is to be written as it is, rather than a title's nearest


class Corpus(NamedTuple):
    examples: list[Example]
    truncated_articles: int
    truncated_titles: int


def as_array(cut: Cut) -> NDArray[np.int16]:
    return np.array([*cut, *[(0, 0, 0)] * (MOST_STRETCHES + 1 - len(cut))], np.int16)


def _token_ids(writer: HeadlineWriter, limit: int, **texts: list[str]) -> list[tuple[list[int], bool]]:
    """Each text's ids, and whether it was truncated."""
    encoded = writer.tokenizer(**texts, truncation=True, max_length=limit + 1)["input_ids"]
    return [([*ids[:-2], ids[-1]], True) if len(ids) > limit else (ids, False) for ids in encoded]  # with the end token


def _encode(writer: HeadlineWriter, chunk: Columns) -> Columns:
    config, vocabulary = writer.model.config, writer.model.vocabulary()
    articles, long_articles = zip(
        *_token_ids(writer, writer.tokenizer.model_max_length, text=chunk["article"]), strict=True
    )
    titles, long_titles = zip(*_token_ids(writer, config.max_target_length, text_target=chunk["title"]), strict=True)
    cuts = [
        nearest_cut(vocabulary.spell(title), Passage(article, vocabulary)) if config.has_cuts else ((), 0.0)
        for title, article in zip(titles, articles, strict=True)
    ]
    return {
        "article_ids": [np.array(ids, np.int32) for ids in articles],
        "title_ids": [np.array(ids, np.int32) for ids in titles],
        "cut": [as_array(cut).flatten() for cut, _ in cuts],
        "share": [float(covered) for _, covered in cuts],
        "long_article": list(long_articles),
        "long_title": list(long_titles),
    }


def _views(rows: Dataset, name: str) -> list[NDArray[Any]]:
    """Each row's list, where it lies in the mapped file."""
    parts = ((part.values.to_numpy(), part.offsets.to_numpy().tolist()) for part in rows.data.column(name).chunks)
    return [values[start:end] for values, offsets in parts for start, end in pairwise(offsets)]


def tokenize(rows: Dataset, writer: HeadlineWriter) -> Corpus:
    """Each row's title teaches the free decoder, and its nearest cut the other. A row that repeats is encoded once."""
    tokenizer, config, places = writer.tokenizer, writer.model.config, dict[int, int]()
    keys = (hash(pair) for chunk in rows.iter(CHUNK) for pair in zip(chunk["title"], chunk["article"], strict=True))
    distinct, order = np.unique([places.setdefault(key, row) for row, key in enumerate(keys)], return_inverse=True)
    settings = tokenizer.spellings(), tokenizer.truncation_side, tokenizer.model_max_length, config.max_target_length
    some = rows.select(distinct, keep_in_memory=True) if len(distinct) < len(rows) else rows
    encoded = mapped(some, (settings, config.has_cuts), partial(_encode, writer), CHUNK)
    shares, *truncated = (encoded.data.column(name).to_numpy() for name in ("share", "long_article", "long_title"))
    cuts = (cut.reshape(-1, 3) for cut in _views(encoded, "cut"))
    examples = list(
        map(
            Example, _views(encoded, "article_ids"), _views(encoded, "title_ids"), cuts, (shares**_SHARE_POWER).tolist()
        )
    )
    return Corpus([examples[row] for row in order], *(int(flags[order].sum()) for flags in truncated))


def given_cuts(rows: Dataset, writer: HeadlineWriter) -> list[Example]:
    """Those rows whose titles are cuts."""
    return [one._replace(title=one.title[:0], given=True) for one in tokenize(rows, writer).examples if one.weight == 1]


def in_its_own_manner(examples: Sequence[Example], writer: HeadlineWriter) -> list[Example]:
    """For a model that cuts well already: a title's nearest cut is often broken, and would spoil it.

    So unless the title is a cut itself, the model learns whichever of its own best headlines comes closest.
    """
    engine = TorchEngine(writer.model.to(device()).eval())
    order = Order(writer.model.config.max_target_length - 1)

    def best(jobs: Sequence[Job]) -> list[list[Headline]]:
        return [list(islice(some, _CANDIDATES)) for some in Cutter(engine, jobs, order).headlines(thorough=False)]

    def choose(some: Sequence[Example]) -> list[Cut]:
        found = engine.in_batches([Job(one.article.tolist()) for one in some], best)
        return list(map(_closest, found, (engine.traits.vocabulary.spell(one.title.tolist()) for one in some)))

    cuts = [cut for chunk in in_chunks(examples) for cut in share(choose, chunk)]
    return [
        one._replace(cut=one.cut if one.weight == 1 else as_array(cut), weight=1.0, given=True)
        for one, cut in zip(examples, cuts, strict=True)
    ]


def _closest(best: Sequence[Headline], title: str) -> Cut:
    if not best:
        return ()
    likeness = rouge_scores([one.text for one in best], [title] * len(best)).mean(1) / 100
    return best[int((likeness + [one.score for one in best]).argmax())].cut


def collate(examples: Sequence[Example]) -> Batch:
    articles, titles, cuts, weights, given = zip(*examples, strict=True)
    table = np.stack(cuts).astype(np.int64)
    steps = 1 + (table[..., 2] > 0).sum(1).max()
    return {
        "input_ids": torch.from_numpy(padded(articles, 0, SHAPE_STEP)),
        "labels": torch.from_numpy(padded(titles, IGNORED, 2)),
        "cuts": torch.from_numpy(table[:, None, :steps]),
        "weights": torch.tensor(weights),
        "given": torch.tensor(given),
    }
