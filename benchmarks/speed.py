"""Our training and generation speed beside OpenNMT-py's, in turn, on the same articles and cores.

docs/results.md says how to install the peer. Its times leave out start-up and word cutting; ours run from raw text.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.cleaning import clean
from modeling_bilstm_attn.tokenization_bilstm_attn import cut
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train

PEER_BATCH = 16
PEER_ENVIRONMENT = {
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    "MALLOC_MMAP_THRESHOLD_": "4000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
}
PEER_MODEL = """-encoder_type brnn -layers 1 -rnn_size 256 -word_vec_size 300 -share_embeddings -global_attention mlp
-copy_attn -reuse_copy_attn -copy_attn_force -bridge -dropout 0.2 -optim adam -learning_rate 0.002
-src_vocab_size 10000 -tgt_vocab_size 10000"""
PEER_DECODING = "-block_ngram_repeat 2 -min_length 14 -max_length 30 -length_penalty avg -ban_unk_token -report_time"
CASES = {"4 beams, many articles": (4, 320), "greedy, many articles": (1, 320), "4 beams, one at a time": (4, 1)}
ALONE = 40


class Peer:
    def __init__(self, environment: Path, folder: Path) -> None:
        self._bin, self._folder = environment.resolve() / "bin", folder

    def _run(self, command: str) -> str:
        program, *arguments = command.split()
        options = {"cwd": self._folder, "env": os.environ | PEER_ENVIRONMENT, "stderr": subprocess.STDOUT}
        return subprocess.check_output([self._bin / program, *arguments], text=True, **options)

    def _write(self, name: str, texts: list[str]) -> None:
        lines = (" ".join(" ".join(cut(clean(text), 200)).split()) + "\n" for text in texts)
        (self._folder / name).write_text("".join(lines), "utf-8")

    def train(self, rows: dict[str, list[str]], steps: int) -> float:
        self._write("train.src", rows["article"])
        self._write("train.tgt", rows["title"])
        data = {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}}
        config = {"data": data, "src_vocab": "vocab", "share_vocab": True, "save_data": "data"}
        (self._folder / "config.yaml").write_text(json.dumps(config))
        self._run("onmt_build_vocab -config config.yaml -n_sample -1")
        schedule = f"-batch_size {PEER_BATCH} -train_steps {steps} -report_every {steps // 10}"
        log = self._run(f"onmt_train -config config.yaml -save_model model {PEER_MODEL} {schedule}")
        seconds = [int(value) for value in re.findall(r"(\d+) sec", log)]
        return 0.9 * steps * PEER_BATCH / (seconds[-1] - seconds[0])

    def generate(self, articles: list[str], beams: int, batch: int) -> float:
        self._write("test.src", articles)
        model = next(self._folder.glob("model_step_*.pt")).name
        log = self._run(
            f"onmt_translate -model {model} -src test.src -beam_size {beams} -batch_size {batch} {PEER_DECODING}"
        )
        return len(articles) / float(re.findall(r"Total translation time \(s\): ([\d.]+)", log)[0])


def our_generation(writer: HeadlineWriter, articles: list[str], beams: int, batch: int) -> float:
    start = time.perf_counter()
    for i in range(0, len(articles), batch):
        inputs = writer.tokenizer(articles[i : i + batch], padding=True, truncation=True, return_tensors="pt")
        writer.tokenizer.batch_decode(writer.model.generate(**inputs, num_beams=beams), skip_special_tokens=True)
    return len(articles) / (time.perf_counter() - start)


def our_training(data: Path, folder: Path) -> float:
    recipe = Recipe.load("default")
    recipe.stages = [recipe.stages[0].model_copy(update={"epochs": 1, "validations": 1, "min_steps": 1})]
    return train([data], folder, recipe)[-1]["articles_per_second"]


def report(name: str, ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> None:
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    ratios = [a / b for a, b in pairs]
    a, b = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    print(f"{name}: {a:.0f} against {b:.0f} articles/s, {a / b:.1f}x ({min(ratios):.1f}-{max(ratios):.1f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of splits")
    parser.add_argument("--peer", type=Path, required=True, help="a virtual environment with OpenNMT-py 2.3.0")
    parser.add_argument("--peer-steps", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()

    writer, articles = HeadlineWriter.from_pretrained(), load_split(args.data, "test")["article"][:]
    writer.write(articles[-8:])
    with tempfile.TemporaryDirectory() as folder:
        peer = Peer(args.peer, Path(folder))
        peer_rate = peer.train(load_split(args.data, "train")[:], args.peer_steps)
        for name, (beams, batch) in CASES.items():
            some = articles[: max(batch, ALONE)]
            ours = partial(our_generation, writer, some, beams, batch)
            report(name, ours, partial(peer.generate, some, beams, min(batch, 32)), args.rounds)
        # Last, because training changes the allocator's settings for the rest of the process.
        report("training", partial(our_training, args.data, Path(folder, "ours")), lambda: peer_rate, 1)


if __name__ == "__main__":
    main()
