"""Fits the bundled model's ranker on the judged headlines: `rank.py DATA MODEL OUT`."""

import sys
from pathlib import Path

from offsets import decode

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.core.ranker import VERDICTS
from modeling_bilstm_attn.training.ranking import Judged, fit_ranker


def judged(data: Path, split: str) -> list[Judged]:
    names = {verdict[0]: verdict for verdict in VERDICTS}
    lines = decode(Path(__file__).with_name(f"judged-{split}.txt"), data, split)
    return [(article, {headline: names[label] for headline, label in labels.items()}) for article, labels in lines]


if __name__ == "__main__":
    data, model, out = map(Path, sys.argv[1:])
    writer = HeadlineWriter.from_pretrained(model)
    fit_ranker(writer, judged(data, "train"), judged(data, "validation"))
    writer.save_pretrained(out)
