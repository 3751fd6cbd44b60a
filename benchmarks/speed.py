"""Our speed beside the peers', in turn, on the same articles and cores. Ours runs from raw text to finished text."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import peers
import torch
import transformers
from modeling_bilstm_attn.products import fixed_weights, linear
from torch.utils.flop_counter import FlopCounterMode

from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.evaluation.rouge import rouge_scores
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks.headline_objectives import Likelihood
from modeling_bilstm_attn.training.tasks.headlines import HeadlineTask, collate, tokenize

MANY, ALONE = 256, 24
CASES = {"4 beams, many articles": (4, MANY), "greedy, many articles": (1, MANY), "4 beams, one at a time": (4, 1)}
PARTS = ["generation", "training", "learning"]
PEER_BATCHES = (16, 64)
PEER_SIZES = {"vocab_size": 10000, "output_vocab_size": 10000, "embedding_size": 300, "encoder_size": 128}
PEER_SIZES |= {"hidden_size": 256, "decoder_size": 256, "attention_size": 256, "max_source_length": peers.WINDOW}


def product_rate(device: str, dtype: torch.dtype) -> float:
    """Operations a second on a large matrix product, by the faster library."""
    x, weight = torch.randn(2, 2048, 2048, device=device, dtype=dtype)
    times = []
    with fixed_weights():
        for multiply in [torch.nn.functional.linear, linear] * 5:
            start = time.perf_counter()
            multiply(x, weight, None)[0, 0].item()
            times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times)


def operations(work: Callable[[], object]) -> int:
    """In matrix products. The counter sees neither into oneDNN nor into other threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        work()
    torch.set_num_threads(threads)
    return counter.get_total_flops()


def our_generation(writer: HeadlineWriter, articles: list[str], beams: int, batch: int) -> float:
    start = time.perf_counter()
    for i in range(0, len(articles), batch):
        inputs = writer.tokenizer(articles[i : i + batch], padding=True, truncation=True, return_tensors="pt")
        ids = writer.model.generate(**inputs.to(writer.model.device), num_beams=beams)
        writer.tokenizer.batch_decode(ids, skip_special_tokens=True)
    return len(articles) / (time.perf_counter() - start)


def report(name: str, pairs: list[tuple[float, float]], peer: str, peak: float = 0) -> None:
    """`peak` is the articles a second that matrix products alone would allow."""
    ratios = [a / b for a, b in pairs]
    a, b = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    share = f", {a / peak:.0%} of the product rate" if peak else ""
    spread = f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"
    print(f"{name}: {a:.0f} against {b:.0f} articles/s of {peer}, {spread}{share}", flush=True)


def survey(name: str, trials: dict[str, Callable[[], float]]) -> tuple[str, Callable[[], float], float]:
    rates = {trial: run() for trial, run in trials.items()}
    print(f"{name}, peers:", ", ".join(f"{trial} {rate:.0f}" for trial, rate in rates.items()), flush=True)
    fastest = max(rates, key=rates.__getitem__)
    return fastest, trials[fastest], rates[fastest]


def compare_training(args: argparse.Namespace, everyone: list[peers.Peer], folder: Path) -> None:
    trials = {f"{peer.name} at {size}": partial(peer.train, size, 10) for peer in everyone for size in PEER_BATCHES}
    fastest, theirs, first = survey("training", trials)
    their_rates = [first, *(theirs() for _ in range(args.rounds - 1))]
    default, peak = Recipe.load("default"), product_rate(args.device, torch.bfloat16)
    sample = load_split(args.data, "train").select(range(16))
    for name, sizes, stages in (
        ("default recipe", {}, default.stages),
        ("peer's sizes", PEER_SIZES, [default.stages[0].model_copy(update={"first_window": None})]),
    ):
        # Each round is a whole short schedule, because the window grows within a stage.
        short = [
            stage.model_copy(update={"epochs": 0.3 / (1 + 4 * i), "min_steps": 1, "validations": 1})
            for i, stage in enumerate(stages)
        ]
        recipe = default.model_copy(update={"model": default.model | sizes, "stages": short})
        histories = [train([args.data], folder / name, recipe, overwrite=True) for _ in range(args.rounds)]
        rates = [[entry["articles_per_second"] for entry in entries] for entries in zip(*histories, strict=True)]
        writer = HeadlineWriter.from_pretrained(folder / name)
        batches = [collate([pair]) for pair in tokenize(sample, writer)[0]]
        task = SimpleNamespace(predictor=writer)
        batches = [HeadlineTask.prepare(task, one, stages[0], i / len(sample)) for i, one in enumerate(batches)]
        cost = operations(
            lambda writer=writer, batches=batches: [Likelihood(writer)(**one)["loss"].backward() for one in batches]
        )
        report(
            f"training, {name}, likelihood",
            list(zip(rates[0], their_rates, strict=True)),
            fastest,
            peak * len(sample) / cost,
        )
        if len(stages) > 1:
            whole = [
                statistics.harmonic_mean(some, [stage.epochs for stage in stages]) for some in zip(*rates, strict=True)
            ]
            report(f"training, {name}, both stages", list(zip(whole, their_rates, strict=True)), fastest)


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
        headlines = HeadlineWriter.from_pretrained(folder / f"{sooner}").write(rows["article"], check=False)
        scores = rouge_scores(headlines, rows["title"]).mean(0)
        print(
            f"ours after {minutes:.2f} minutes, {args.minutes / minutes:.1f}x sooner: ROUGE {scores.round(1)}",
            flush=True,
        )
        if (scores >= goal).all():
            return


def compare_generation(args: argparse.Namespace, everyone: list[peers.Peer]) -> None:
    writer, articles = HeadlineWriter.from_pretrained(), load_split(args.data, "test")["article"][:]
    writer.model.to(args.device)
    writer.write(articles[-ALONE:])
    peak = product_rate(args.device, torch.float32)
    print(f"float32 matrix products: {peak / 1e9:.0f} GFLOP/s", flush=True)
    for name, (beams, batch) in CASES.items():
        some, sizes = (articles[:MANY], PEER_BATCHES) if batch > 1 else (articles[:ALONE], [1])
        trials = {
            f"{peer.name} at {size}": partial(peer.generate, some, beams, size) for peer in everyone for size in sizes
        }
        fastest, theirs, first = survey(name, trials)
        ours = partial(our_generation, writer, some, beams, batch)
        pairs = [(ours(), first), *((ours(), theirs()) for _ in range(args.rounds - 1))]
        cost = operations(partial(our_generation, writer, some[:8], beams, 1))
        report(name, pairs, fastest, peak * 8 / cost)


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
            compare_generation(args, everyone)
        if "training" in args.only:
            compare_training(args, everyone, folder)


if __name__ == "__main__":
    main()
