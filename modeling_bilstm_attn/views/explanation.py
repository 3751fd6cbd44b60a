"""Where in a text the model looked: for its label, or for each word of a headline."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from ..classifier import Classifier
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
    of_label: bool = False  # then the one word is the label


def _by_piece(attention: Tensor, spans: Sequence[tuple[int, int]], edges: Sequence[int]) -> Tensor:
    """From [words, tokens], given the tokens' `spans`, to [words, pieces], given the pieces' `edges`."""
    piece_of = torch.tensor([bisect_right(edges, start) - 1 for start, _ in spans], dtype=torch.long)
    return torch.zeros(len(attention), len(edges) - 1).index_add_(1, piece_of, attention.float().cpu())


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
    attention = _by_piece(prediction.attention[0, :, :-1], spans, edges)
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


@torch.inference_mode()
def explain_label(classifier: Classifier, text: str) -> Explanation:
    """The attention is scaled so that the most is 1. A Chinese word gets the sum of its characters'."""
    source = classifier.tokenizer(text, truncation=True, return_offsets_mapping=True)
    ids = torch.tensor([source["input_ids"]], device=classifier.model.device)
    output = classifier.model(ids, output_attentions=True)
    if output.attentions is None:
        raise ValueError("this model has no attention to show")
    spans = source["offset_mapping"] or [(0, 0)]
    start, end = spans[0][0], spans[-1][1]
    word_edges = {*accumulate(map(len, cut(text[start:end])), initial=start)}
    edges = sorted({0, *(edge for span in spans for edge in span if edge in word_edges or text[edge].isascii())})
    attention = _by_piece(output.attentions[0][0, 0], source["offset_mapping"], edges) if end else torch.ones(1, 1)
    score, index = output.logits[0].float().softmax(0).max(0)
    label = Word(f"{classifier.labels[int(index)]} ({score:.0%})", 0, (attention[0] / attention.max()).tolist())
    pieces = [text[a:b] for a, b in pairwise(edges)]
    return Explanation([label if end else label._replace(attention=[])], pieces, text[end:], of_label=True)
