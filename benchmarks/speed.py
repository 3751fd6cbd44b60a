"""Our speed beside the peers', in turn, on the same articles and cores. Ours runs from raw text to finished text."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import datasets
import peers
import torch
import transformers

from bilstm_attn_cli.memory import keep_freed_memory
from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.evaluation.rouge import rouge_scores
from modeling_bilstm_attn.runtime.export import export
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train

MANY, ALONE, BEAMS = 256, 48, 4
PARTS = ["generation", "training", "learning"]
PEER_BATCHES = (16, 64)
PEER_SIZES = {"vocab_size": 10000, "output_vocab_size": 10000, "embedding_size": 300, "encoder_size": 128}
PEER_SIZES |= {"hidden_size": 256, "decoder_size": 256, "attention_size": 256, "max_source_length": peers.WINDOW}
PEER_SIZES |= {"has_cuts": False}

Trials = dict[str, Callable[[], float]]  # each gives articles a second


def our_rate(write: Callable[[list[str]], object], articles: list[str], batch: int) -> float:
    start = time.perf_counter()
    for i in range(0, len(articles), batch):
        write(articles[i : i + batch])
    return len(articles) / (time.perf_counter() - start)


def report(name: str, ours: list[float], theirs: list[float], peer: str) -> None:
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    spread = f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"
    print(
        f"{name}: {statistics.median(ours):.0f} against {statistics.median(theirs):.0f} of {peer}, {spread}", flush=True
    )


def survey(name: str, trials: Trials) -> dict[str, float]:
    rates = {trial: run() for trial, run in trials.items()}
    print(f"{name}, peers:", ", ".join(f"{trial} {rate:.0f}" for trial, rate in rates.items()), flush=True)
    return rates


def race(ours: Trials, theirs: Trials, rates: dict[str, float], rounds: int) -> None:
    """Each of ours against the fastest of `theirs`, in turn."""
    fastest = max(theirs, key=rates.__getitem__)
    results = [({name: run() for name, run in ours.items()}, theirs[fastest]()) for _ in range(rounds)]
    for name in ours:
        report(name, [own[name] for own, _ in results], [peer for _, peer in results], fastest)


def compare_training(args: argparse.Namespace, everyone: list[peers.Peer], folder: Path) -> None:
    def ours(model: dict, **changes: object) -> float:
        # A whole short schedule, because the window grows within a stage.
        recipe = Recipe.load("default")
        stage = recipe.stages[0].model_copy(update={"epochs": 0.3, "min_steps": 1, "validations": 1} | changes)
        recipe = recipe.model_copy(update={"model": recipe.model | model, "stages": [stage]})
        return train([args.data], folder / "model", recipe, overwrite=True)[-1]["articles_per_second"]

    theirs = {f"{peer.name} at {size}": partial(peer.train, size, 10) for peer in everyone for size in PEER_BATCHES}
    trials = {
        "training, default recipe": partial(ours, {}),
        "training, peers' sizes": partial(ours, PEER_SIZES, first_window=None),
    }
    race(trials, theirs, survey("training", theirs), args.rounds)


def peers_rouge(args: argparse.Namespace, peer: peers.OpenNmt) -> list[float]:
    rows = load_split(args.data, "validation")[:]
    rate = peer.train(16, 60 * args.minutes, save_every=50)
    goal = rouge_scores(peer.headlines(rows["article"]), rows["title"]).mean(0)
    print(f"{peer.name} after {args.minutes} minutes at {rate:.0f} articles/s: ROUGE {goal.round(1)}", flush=True)
    return goal.tolist()


def compare_learning(args: argparse.Namespace, goal: list[float], folder: Path) -> None:
    rows = load_split(args.data, "validation")[:]
    for sooner in (12, 8, 5, 3):
        start = time.monotonic()
        train([args.data], folder / f"{sooner}", Recipe.load("default"), max_minutes=args.minutes / sooner)
        minutes = (time.monotonic() - start) / 60
        headlines = HeadlineWriter.from_pretrained(folder / f"{sooner}").write(
            rows["article"], check=False, style="free"
        )
        scores = rouge_scores(headlines, rows["title"]).mean(0)
        print(
            f"ours after {minutes:.2f} minutes, {args.minutes / minutes:.1f}x sooner: ROUGE {scores.round(1)}",
            flush=True,
        )
        if (scores >= goal).all():
            return


def compare_generation(args: argparse.Namespace, everyone: list[peers.Peer], folder: Path) -> None:
    articles, writer = load_split(args.data, "test")["article"][:], HeadlineWriter.from_pretrained()
    on_torch = writer.on_torch
    export(on_torch.model, on_torch.tokenizer, folder / "int8", int8=True)
    on_torch.model.to(args.device)
    small = HeadlineWriter.from_pretrained(folder / "int8")
    cut = {"default": writer.write, "int8": small.write, "generate()": on_torch.write}
    free = {f"free style, {name}": partial(write, style="free") for name, write in cut.items()}
    for write in (cut | free).values():
        write(articles[-ALONE:])
    for name, some, batch, sizes in (
        ("many", articles[:MANY], MANY, PEER_BATCHES),
        ("alone", articles[:ALONE], 1, [1]),
    ):
        theirs = {f"{peer.name} at {n}": partial(peer.generate, some, BEAMS, n) for peer in everyone for n in sizes}
        copying = {trial: run for trial, run in theirs.items() if trial.startswith(peers.OpenNmt.name)}
        rates = survey(name, theirs)
        for ways, rivals in ((cut, theirs), (free, copying)):
            ours = {f"{name}, {way}": partial(our_rate, write, some, batch) for way, write in ways.items()}
            race(ours, rivals, rates, args.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of splits")
    parser.add_argument("--peers", type=Path, default=Path("runs/peers"), help="their environment, made if missing")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--minutes", type=float, default=15, help="that the peer trains for")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    if args.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()

    peers.install(args.peers)
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), load_split(args.data, "train")[:]
        everyone = [
            kind(args.peers, folder, rows, args.device == "cuda") for kind in (peers.OpenNmt, peers.Joey, peers.Eole)
        ]
        if "learning" in args.only:
            compare_learning(args, peers_rouge(args, everyone[0]), folder)
        if "generation" in args.only:
            for peer in everyone["learning" in args.only :]:
                peer.train(16, 0, save_every=10)  # only to have a model to decode with
            compare_generation(args, everyone, folder)
        if "training" in args.only:
            keep_freed_memory()  # as the command line does
            compare_training(args, everyone, folder)


if __name__ == "__main__":
    main()
