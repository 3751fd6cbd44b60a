"""Everything else that users wait for: start-up, each interface, large corpora, large inputs and the limits."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path

import transformers
from huggingface_hub import constants

from datasets_scripts.corpus import load_corpus
from datasets_scripts.pairs import read_pairs
from datasets_scripts.rows import ReadOptions
from modeling_bilstm_attn import DEFAULT_MODEL, BiLstmAttnConfig, HeadlineWriter
from modeling_bilstm_attn.evaluation.chinese_rouge import ChineseRouge
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.tasks.headline_examples import tokenize
from modeling_bilstm_attn.training.tasks.headlines import new_tokenizer

Pairs = list[tuple[str, str]]

CLI = [sys.executable, "-m", "bilstm_attn_cli"]
# A process's own peak; the one that wait4 reports starts from its parent's.
_PEAK = re.compile(r"VmHWM:\s*(\d+)")


def command(name: str, argv: list[object], status: int = 0, repeats: int = 1, cap: int | None = None) -> None:
    times, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, argv)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if cap:
            resource.prlimit(process.pid, resource.RLIMIT_AS, (cap, cap))
        while process.poll() is None:
            peak = max([peak, *map(int, _PEAK.findall(Path(f"/proc/{process.pid}/status").read_text()))])
            time.sleep(0.01)
        times.append(time.perf_counter() - start)
        if process.returncode != status:
            raise RuntimeError(f"{argv} ended with {process.returncode}")
    print(f"{name}: {min(times):.2f} s, {peak / 1000:.0f} MB", flush=True)


def call(name: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"{name}: {time.perf_counter() - start:.3f} s", flush=True)


def save(name: str, pairs: Iterable[tuple[str, str]]) -> str:
    with open(name, "w", encoding="utf-8") as file:
        file.writelines(json.dumps({"title": a, "article": b}, ensure_ascii=False) + "\n" for a, b in pairs)
    return name


def start_up(pairs: Pairs) -> None:
    command("--help", [*CLI, "--help"], repeats=3)
    command("a wrong option", [*CLI, "generate", "--num", 0], 2, repeats=3)
    imports = "import torch; from transformers import GenerationMixin, PreTrainedModel"
    command("importing torch and the model classes", [sys.executable, "-c", imports], repeats=3)
    command("generate, one article", [*CLI, "generate", save("one.jsonl", pairs[:1])], repeats=3)


def interfaces(pairs: Pairs) -> None:
    writer, articles = HeadlineWriter.from_pretrained(), [article for _, article in pairs[:2000]]
    pipeline = transformers.pipeline("summarization", model=DEFAULT_MODEL, trust_remote_code=True)
    for name, write in (("HeadlineWriter", writer.write), ("pipeline", pipeline)):
        write(articles[-1:])
        call(f"{name}, 50 articles one at a time", lambda write=write: [write([one]) for one in articles[:50]])
        call(f"{name}, 2,000 articles", lambda write=write: write(articles))
    command("generate, 2,000 articles", [*CLI, "generate", save("many.jsonl", pairs[:2000])])
    for num in (1, 5):
        call(f"{num} suggestions, 500 articles", lambda num=num: writer.suggest(articles[:500], num))
    titles = [title for title, _ in pairs[:10_001]]
    call("ROUGE of 10,000", lambda: ChineseRouge().compute(predictions=titles[1:], references=titles[:-1]))
    Path("headlines.txt").write_text("\n".join(titles[1:]), "utf-8")
    command(
        "evaluate, 10,000",
        [*CLI, "evaluate", "--predictions", "headlines.txt", "--data", save("a.jsonl", pairs[:10_000])],
    )


def corpus(pairs: Pairs) -> None:
    with open("cnews.txt", "w", encoding="utf-8") as file:
        for number, (title, article) in enumerate(cycle(pairs)):
            file.write(f"体育\t{title}新浪体育讯{' '.join(article.split())}{number}\n")
            if file.tell() > 130e6:
                break
    model, config = HeadlineWriter.from_pretrained().model, BiLstmAttnConfig(**Recipe.load("default").model)

    def prepare() -> None:
        rows = load_corpus(["cnews.txt"], options=ReadOptions(categories=("all",)))["train"]
        tokenize(rows, HeadlineWriter(model, new_tokenizer(rows, config)))

    for time_ in ("first", "second"):
        call(f"reading and tokenizing 130 MB, {time_} time", prepare)


def limits(pairs: Pairs) -> None:
    writer = HeadlineWriter.from_pretrained()
    writer.write([pairs[0][1]])
    text = "".join(article for _, article in pairs[:5000])
    for size in (1000, 10_000, 100_000, 2_000_000):
        call(f"an article of {size:,} characters", lambda size=size: writer.write([text[:size]]))
    bare = re.sub(r"[^\u4e00-\u9fff]", "", text)
    for size in (35_000, 350_000):
        call(f"{3 * size:,} bytes with no punctuation", lambda size=size: writer.write([bare[:size]]))
    with open("line.jsonl", "w", encoding="utf-8") as file:
        file.writelines(bare[:350_000] for _ in range(1000))
    command("refusing a line of 1 GB, capped at 1 GB", [*CLI, "generate", "line.jsonl"], 1, cap=2**30)
    command("an article past the limit", [*CLI, "generate", save("long.jsonl", [("", text[:2_000_001])])], 1, cap=2**32)


def streaming(pairs: Pairs) -> None:
    for count in (10_000, 200_000):
        name = save("stream.jsonl", islice(cycle(pairs), count))
        command(f"generate, {count:,} articles", [*CLI, "generate", name, "--output", "out.csv"])


def training(pairs: Pairs) -> None:
    name = save("large.jsonl", ((title, f"{article}{copy}") for copy in range(10) for title, article in pairs))
    command(
        "training on ten times the corpus",
        [*CLI, "train", "--data", name, "--output-dir", "model", "--max-minutes", 1.5],
    )


def main() -> None:
    parts = {part.__name__: part for part in (start_up, interfaces, corpus, limits, streaming, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of splits")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    pairs = list(read_pairs(args.data, "train"))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        constants.HF_ASSETS_CACHE = os.environ["HF_ASSETS_CACHE"] = str(Path(folder, "cache"))
        for name in args.only:
            parts[name](pairs)


if __name__ == "__main__":
    main()
