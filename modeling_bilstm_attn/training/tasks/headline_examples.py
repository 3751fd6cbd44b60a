"""A corpus as token ids and cuts."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from torch import Tensor

from ...core.batching import CHUNK, SHAPE_STEP, Ids, in_batches, padded
from ...core.text_cuts import MOST_STRETCHES, Cut, Passage, nearest_cut
from ...core.search_cut_choice import Cutter, Headline, Limits
from ...evaluation.rouge import rouge_scores
from ...predictors.headlines import HeadlineWriter
from ...core.modeling_bilstm_attn import IGNORED
from ...sharing import device, share
from ..cache import Arrays, remember
from .task import Batch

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
    encoded = writer.tokenizer(**texts, truncation=True, max_length=limit + 1)["input_ids"]  # type: ignore[arg-type]
    return [([*ids[:-2], ids[-1]], True) if len(ids) > limit else (ids, False) for ids in encoded]  # with the end token


def _encode_some(rows: Dataset, writer: HeadlineWriter, chunks: Sequence[list[int]]) -> list[Arrays]:
    config, vocabulary, parts = writer.model.config, writer.model.vocabulary(), []
    for chunk in map(rows.__getitem__, chunks):
        articles, long_articles = zip(
            *_token_ids(writer, writer.tokenizer.model_max_length, text=chunk["article"]), strict=True
        )
        titles, long_titles = zip(
            *_token_ids(writer, config.max_target_length, text_target=chunk["title"]), strict=True
        )
        cuts = [
            nearest_cut(vocabulary.spell(title), Passage(article, vocabulary)) if config.has_cuts else ((), 0.0)
            for title, article in zip(titles, articles, strict=True)
        ]
        parts.append(
            {
                "articles": np.fromiter(chain.from_iterable(articles), np.int32),
                "titles": np.fromiter(chain.from_iterable(titles), np.int32),
                "lengths": np.array([*zip(map(len, articles), map(len, titles), strict=True)]),
                "truncated": np.array([*zip(long_articles, long_titles, strict=True)]),
                "cuts": np.stack([as_array(cut) for cut, _ in cuts]),
                "shares": np.array([covered for _, covered in cuts]),
            }
        )
    return parts


def _encode(rows: Dataset, writer: HeadlineWriter) -> Arrays:
    """A row that repeats is encoded once: `order` says which each row is."""
    places: dict[int, int] = {}
    keys = (hash(pair) for chunk in rows.iter(CHUNK) for pair in zip(chunk["title"], chunk["article"], strict=True))
    distinct, order = np.unique([places.setdefault(key, row) for row, key in enumerate(keys)], return_inverse=True)
    chunks = [distinct[start : start + CHUNK].tolist() for start in range(0, len(distinct), CHUNK)]
    parts = share(partial(_encode_some, rows, writer), chunks)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} | {"order": order}


def tokenize(rows: Dataset, writer: HeadlineWriter) -> Corpus:
    """Each row's title teaches the free decoder, and its nearest cut the other."""
    tokenizer, config = writer.tokenizer, writer.model.config
    settings = tokenizer.spellings(), tokenizer.truncation_side, tokenizer.model_max_length, config.max_target_length
    arrays = remember(rows, repr((settings, config.has_cuts)), lambda: _encode(rows, writer))
    ends = arrays["lengths"].cumsum(0)[:-1]
    articles, titles = np.split(arrays["articles"], ends[:, 0]), np.split(arrays["titles"], ends[:, 1])
    examples = list(map(Example, articles, titles, arrays["cuts"], (arrays["shares"] ** _SHARE_POWER).tolist()))
    return Corpus([examples[row] for row in arrays["order"]], *arrays["truncated"][arrays["order"]].sum(0).tolist())


def given_cuts(rows: Dataset, writer: HeadlineWriter) -> list[Example]:
    """Those rows whose titles are cuts."""
    return [one._replace(title=one.title[:0], given=True) for one in tokenize(rows, writer).examples if one.weight == 1]


def in_its_own_manner(examples: Sequence[Example], writer: HeadlineWriter) -> list[Example]:
    """For a model that cuts well already: a title's nearest cut is often broken, and would spoil it.

    So unless the title is a cut itself, the model learns whichever of its own best headlines comes closest.
    """
    model = writer.model.to(device()).eval()
    limits = Limits(None, model.config.max_target_length - 1)

    def choose(some: Sequence[Example]) -> list[Cut]:
        def work(rows: list[int], ids: Tensor, mask: Tensor) -> list[Cut]:
            found = Cutter(model, ids, mask, [[]] * len(rows), limits).headlines(thorough=False)
            titles = (model.vocabulary().spell(some[row].title.tolist()) for row in rows)
            return list(map(_closest, found, titles))

        ids = padded([one.article for one in some]).to(model.device)
        return in_batches(ids, ids != model.config.pad_token_id, work)

    chunks = [examples[start : start + CHUNK] for start in range(0, len(examples), CHUNK)]
    cuts = chain.from_iterable(share(lambda some: list(map(choose, some)), chunks))
    return [
        one._replace(cut=one.cut if one.weight == 1 else as_array(cut), weight=1.0, given=True)
        for one, cut in zip(examples, cuts, strict=True)
    ]


def _closest(headlines: Iterable[Headline], title: str) -> Cut:
    if not (best := list(islice(headlines, _CANDIDATES))):
        return ()
    likeness = rouge_scores([one.text for one in best], [title] * len(best)).mean(1) / 100
    return best[int((likeness + [one.score for one in best]).argmax())].cut


def collate(examples: Sequence[Example]) -> Batch:
    articles, titles, cuts, weights, given = zip(*examples, strict=True)
    table = np.stack(cuts).astype(np.int64)
    steps = 1 + (table[..., 2] > 0).sum(1).max()
    return {
        "input_ids": padded(articles, 0, SHAPE_STEP),
        "labels": padded(titles, IGNORED, 2),
        "cuts": torch.from_numpy(table[:, None, :steps]),
        "weights": torch.tensor(weights),
        "given": torch.tensor(given),
    }
