"""For each word of a headline: where in the article the model looked, and whether it copied."""

from bisect import bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch

from ..cleaning import clean
from ..headlines import HeadlineWriter
from ..tokenization_bilstm_attn import cut


class Word(NamedTuple):
    text: str
    copied: float  # the share of its probability that came from copying
    attention: list[float]  # on each of the article's pieces


class Explanation(NamedTuple):
    words: list[Word]
    pieces: list[str]  # joined, they are the article, as far as the model read
    unread: str


@torch.inference_mode()
def explain(writer: HeadlineWriter, article: str, headline: str, max_chars: int | None = None) -> Explanation:
    """Replays `headline`, which need not be the model's own. A word of several tokens gets their mean."""
    model, words = writer.model, cut(headline := clean(headline, is_article=False))
    if not words:
        raise ValueError("the headline is empty")
    source = writer.tokenizer(article, truncation=True, return_offsets_mapping=True)
    target = writer.tokenizer(text_target=headline, add_special_tokens=False, return_offsets_mapping=True)
    ids, labels = (torch.tensor([one["input_ids"]], device=model.device) for one in (source, target))
    cache = model.start(model.encoder(ids), max_chars=max_chars)
    prediction, _ = model.step(model.prepare_decoder_input_ids_from_labels(labels)[:, None], cache)
    by_copying = (prediction.write_and_copy()[1] * (labels[..., None] == ids[:, None])).sum(-1)
    copied = (by_copying / prediction.probability_of(labels, ids).clamp(min=1e-30))[0].cpu()

    spans = source["offset_mapping"][:-1]  # without the end token
    edges = sorted({0, *(edge for span in spans for edge in span)})
    piece_of = torch.tensor([bisect_right(edges, start) - 1 for start, _ in spans], dtype=torch.long)
    attention = torch.zeros(len(copied), len(edges) - 1).index_add_(1, piece_of, prediction.attention[0, :, :-1].cpu())
    ends = list(accumulate(map(len, words)))
    word_of = torch.tensor([bisect_right(ends, start) for start, _ in target["offset_mapping"]])
    return Explanation(
        [
            Word(text, float(copied[word_of == i].mean()), attention[word_of == i].mean(0).tolist())
            for i, text in enumerate(words)
        ],
        [article[a:b] for a, b in pairwise(edges)],
        article[edges[-1] :],
    )
