"""Training a classifier, beside the same network written the usual way: packed sequences and shuffled batches."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import torch
import transformers
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader

from datasets_scripts.corpus import load_split
from datasets_scripts.rows import ReadOptions
from modeling_bilstm_attn import Classifier
from modeling_bilstm_attn.training.recipe import Recipe, Stage
from modeling_bilstm_attn.training.run import train


class PackedBiLstm(nn.Module):
    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_size, size, batch_first=True, bidirectional=True)

    def forward(self, x: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        packed = pack_padded_sequence(x, lengths[:, 0].cpu(), batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]


def usual_rate(classifier: Classifier, texts: list[str], stage: Stage, seconds: float) -> float:
    """A plain loop in float32, on ids that are ready. It runs in this process, so it has our allocator setting."""
    model, config = classifier.model, classifier.model.config
    model.lstm = PackedBiLstm(config.embedding_size, config.encoder_size)
    model.to(device := "cuda" if torch.cuda.is_available() else "cpu").train()
    optimizer = (torch.optim.Adadelta if stage.optimizer == "adadelta" else torch.optim.Adam)(model.parameters())
    rows = [torch.from_numpy(ids).long() for ids in classifier.encode(texts)]
    size = (device == "cuda" and stage.cuda_batch_size) or stage.batch_size
    marks = []
    for ids in DataLoader(rows, size, shuffle=True, collate_fn=lambda some: pad_sequence(some, batch_first=True)):
        loss = F.cross_entropy(model(ids.to(device)).logits, torch.randint(config.num_labels, [len(ids)]).to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        loss.item()
        marks.append(time.perf_counter())
        if marks[-1] - marks[0] > seconds:
            break
    return size * (len(marks) - 1) / (marks[-1] - marks[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="labelled texts")
    parser.add_argument("--recipe", nargs="+", default=["classify"])
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--steps", type=int, default=150, help="of ours, in each round")
    args = parser.parse_args()
    transformers.logging.disable_progress_bar()
    texts = load_split(args.data, "train", ReadOptions(task="classification")).shuffle(0)[:5000]["text"]
    for name in args.recipe:
        recipe, pairs = Recipe.load(name), []
        changes = {"epochs": 1e-9, "min_steps": args.steps, "validations": 1, "adversarial": 0}  # as the plain loop
        stage = recipe.stages[0].model_copy(update=changes)
        for _ in range(args.rounds):
            with tempfile.TemporaryDirectory() as folder:
                (entry,) = train([args.data], folder, recipe.model_copy(update={"stages": [stage]}))
                pairs.append(
                    (entry["texts_per_second"], usual_rate(Classifier.from_pretrained(folder), texts, stage, 6))
                )
        ours, usual = map(statistics.median, zip(*pairs, strict=True))
        ratios = sorted(a / b for a, b in pairs)
        print(f"{name}: {ours:.0f} against {usual:.0f} texts/s, {ours / usual:.1f}x ({ratios[0]:.1f}-{ratios[-1]:.1f})")


if __name__ == "__main__":
    main()
