"""Teaches the cut decoder and the encoder from model-labelled headlines: `prefer.py DATA MODEL OUT`.

Of an article's judged cuts, the usable ones together should have the probability. Its title holds the free decoder.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from offsets import rows_of
from rank import judged
from transformers import get_linear_schedule_with_warmup

from bilstm_attn_cli.memory import keep_freed_memory
from modeling_bilstm_attn import HeadlineWriter, clean
from modeling_bilstm_attn.core.batching import SHAPE_STEP
from modeling_bilstm_attn.core.modeling_network import IGNORED
from modeling_bilstm_attn.core.search_cut import Found
from modeling_bilstm_attn.core.search_cut_choice import as_arrays
from modeling_bilstm_attn.core.search_engine import IMPOSSIBLE, padded
from modeling_bilstm_attn.core.text_cuts import Passage, nearest_cut
from modeling_bilstm_attn.training.hardware import precision_for

FOLDERS = ("sports", "news", "wide", "thucnews", "cnews/cnews.train.txt")
EPOCHS, BATCH, LEARNING_RATE = 2, 32, 0.0006
MARGINS = {"usable": 0.0, "weak": 1.0, "broken": 1.0, "false": 2.0}  # by which each should lose
LIKELIHOOD, TITLES = 0.2, 0.03  # weights, beside the choice's


def examples(writer: HeadlineWriter, data: Path, pairs: list) -> list[tuple]:
    """An article's ids and its title's, and its cuts with their verdicts."""
    rows = (row for folder in FOLDERS for row in rows_of(data, folder, "train"))
    titles, vocabulary, found = {row.article: row.answer for row in rows}, writer.model.vocabulary(), []
    for article, verdicts in pairs:
        ids = writer.tokenizer(article, truncation=True)["input_ids"]
        passage, texts = Passage(ids, vocabulary), {clean(text, False): one for text, one in verdicts.items()}
        cuts = {cut: one for text, one in texts.items() if passage.spell(cut := nearest_cut(text, passage)[0]) == text}
        if "usable" in cuts.values():
            title = writer.tokenizer(text_target=titles[article], truncation=True, max_length=48)["input_ids"]
            found.append((ids, title if titles[article] else [], cuts))
    return found


def totals(model: torch.nn.Module, batch: list[tuple]) -> tuple[torch.Tensor, torch.Tensor]:
    """The log-probabilities of the cuts, [B, K], and of the titles, [B]."""
    articles, titles, cuts = zip(*batch, strict=True)
    encoded = model.encoder(torch.from_numpy(padded(articles, 0, SHAPE_STEP)))
    table = torch.from_numpy(as_arrays([[Found(cut, 0, ()) for cut in some] for some in cuts])[0])
    parts = model.cut_decoder.score(model.cut_decoder.read(encoded, model.spellings), table, torch.ones(len(batch)))
    by_title = model.log_probabilities(torch.from_numpy(padded(titles, IGNORED, 2))[:, None], model.start(encoded))
    return parts.sum((2, 3)).masked_fill(table[:, :, 0, 2] == 0, IMPOSSIBLE), by_title.sum((1, 2))


def loss(model: torch.nn.Module, batch: list[tuple]) -> torch.Tensor:
    scores, by_title = totals(model, batch)
    margins = [torch.tensor([MARGINS[one] for one in cuts.values()]) for _, _, cuts in batch]
    margins = torch.nn.utils.rnn.pad_sequence(margins, batch_first=True)
    usable = scores.masked_fill(margins > 0, IMPOSSIBLE).logsumexp(1)
    return ((scores + margins).logsumexp(1) - usable - LIKELIHOOD * usable - TITLES * by_title).mean()


def train(model: torch.nn.Module, found: list[tuple]) -> None:
    rng, steps = np.random.default_rng(0), EPOCHS * -(-len(found) // BATCH)
    optimizer = torch.optim.AdamW(model.train().parameters(), LEARNING_RATE, (0.9, 0.98), weight_decay=0.1, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    torch.manual_seed(0)
    for _ in range(EPOCHS):
        order = np.argsort([len(ids) // SHAPE_STEP + rng.random() for ids, _, _ in found])
        for start in rng.permutation(range(0, len(found), BATCH)):
            with torch.autocast("cpu", enabled=precision_for(model.device, True) == "bf16"):
                total = loss(model, [found[row] for row in order[start : start + BATCH]])
            total.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    model.eval()


if __name__ == "__main__":
    data, start, out = map(Path, sys.argv[1:])
    keep_freed_memory()
    writer = HeadlineWriter.from_pretrained(start)
    train(writer.model, examples(writer, data, judged(data, "train")))
    writer.save_pretrained(out)
