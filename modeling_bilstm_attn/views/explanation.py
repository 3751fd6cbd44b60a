"""Where in a text the model looked: for its label, or for each word of a headline."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.search_cut_choice import Cutter
from ..core.text_cleaning import clean
from ..core.text_cuts import JOINS
from ..core.text_words import SEGMENTERS, cut
from ..predictors.headlines import HeadlineWriter
from ..predictors.labels import Classifier


class Word(NamedTuple):
    text: str
    copied: float  # the share of its probability that came from copying
    attention: list[float]  # on each of the article's pieces


class Explanation(NamedTuple):
    words: list[Word]
    pieces: list[str]  # joined, they are the article, as far as the model read
    unread: str
    of_label: bool = False  # then the one word is the label
    of_cut: bool = False  # then the attention marks where each word was cut from


class _Sources(NamedTuple):
    """For each part of a headline."""

    starts: Sequence[int]
    copied: Tensor  # [parts]
    attention: Tensor  # [parts, the article's tokens]


def _by_piece(attention: Tensor, spans: Sequence[tuple[int, int]], edges: Sequence[int]) -> Tensor:
    """From [words, tokens], given the tokens' `spans`, to [words, pieces], given the pieces' `edges`."""
    piece_of = torch.tensor([bisect_right(edges, start) - 1 for start, _ in spans], dtype=torch.long)
    return torch.zeros(len(attention), len(edges) - 1).index_add_(1, piece_of, attention.float().cpu())


def _replay(writer: HeadlineWriter, ids: Tensor, headline: str, max_chars: int | None) -> _Sources:
    """The free decoder's attention, as it reads `headline`."""
    model = writer.model
    target = writer.tokenizer(text_target=headline, add_special_tokens=False, return_offsets_mapping=True)
    labels = ids.new_tensor([target["input_ids"]])
    cache = model.start(model.encoder(ids), max_chars=max_chars)
    prediction, _ = model.step(model.prepare_decoder_input_ids_from_labels(labels)[:, None], cache)
    by_copying = (prediction.write_and_copy()[1] * (labels[..., None] == ids[:, None])).sum(-1)
    copied = by_copying / prediction.probability_of(labels, ids).clamp(min=1e-30)
    return _Sources([start for start, _ in target["offset_mapping"]], copied[0].cpu(), prediction.attention[0])


def _trace_cut(
    writer: HeadlineWriter, article: str, headline: str, max_chars: int | None, prefix: str, style: str | None
) -> _Sources | None:
    """The tokens that `headline` was cut from, if it is one that the cut decoder finds."""
    engine, jobs, order = writer.prepare([article], max_chars, prefix)
    if engine.traits.choose_style(style) != "cut":
        return None
    cutter = Cutter(engine, jobs, order)
    if not (found := next((one for one in cutter.headlines()[0] if one.text == headline), None)):
        return None
    passage, attention = cutter.guards[0].passage, torch.zeros(len(headline), len(jobs[0].article))
    place = headline.rindex(passage.spell(found.cut))
    for join, start, end in found.cut:
        place += len(JOINS[join])
        for token in range(start, end):
            width = passage.offsets[token + 1] - passage.offsets[token]
            attention[place : place + width, token] = 1
            place += width
    return _Sources(range(len(headline)), attention.sum(1), attention)


@torch.inference_mode()
def explain(
    writer: HeadlineWriter,
    article: str,
    headline: str,
    max_chars: int | None = None,
    prefix: str = "",
    style: str | None = None,
) -> Explanation:
    """A cut shows where it was cut from. Any other headline, which need not be the model's own, is replayed."""
    if not (read := clean(headline, is_article=False)):
        raise ValueError("the headline is empty")
    parts = writer if writer.runs_on_torch else writer.on_torch
    source = parts.tokenizer(article, truncation=True, return_offsets_mapping=True)
    ids = torch.tensor([source["input_ids"]], device=parts.model.device)
    traced = _trace_cut(writer, article, read, max_chars, prefix, style)
    starts, copied, attention = traced or _replay(parts, ids, read, max_chars)

    spans = source["offset_mapping"][:-1]  # without the end token
    edges = sorted({0, *(edge for span in spans for edge in span)})
    attention = _by_piece(attention[:, :-1], spans, edges)
    shown, words = headline if len(headline) == len(read) else read, []  # in its own characters
    for start, end in pairwise(accumulate(map(len, SEGMENTERS[parts.tokenizer.segmenter](read)), initial=0)):
        rows = slice(bisect_left(starts, start), bisect_left(starts, end))
        words.append(Word(shown[start:end], float(copied[rows].mean()), attention[rows].mean(0).tolist()))
    pieces = [article[a:b] for a, b in pairwise(edges)]
    return Explanation(words, pieces, article[edges[-1] :], of_cut=traced is not None)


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
