"""The other RNN toolkits, run from an environment of their own at the same sizes.

They get text that jieba has cut already, and their times leave out start-up.
"""

import json
import os
import re
import subprocess
import time
import venv
from pathlib import Path

from modeling_bilstm_attn.core.text_cleaning import clean
from modeling_bilstm_attn.core.text_words import cut

WINDOW = 200  # words
TITLE_WORDS = 14  # the mean, and the length that a briefly trained peer is made to write
# The peers' own requirements pin old releases of torch, so these are what they import.
_PEERS = "OpenNMT-py==2.3.0 torchtext==0.5.0 joeynmt==2.3.0 eole==0.6.4"
_IMPORTS = """torch==2.13.0 configargparse pyonmttok pyyaml six sacrebleu sacremoses sentencepiece subword-nmt
tensorboard tqdm requests numpy matplotlib packaging importlib_metadata pydantic safetensors rich rapidfuzz
pyahocorasick huggingface_hub tokenizers torch-optimi aiohttp uvicorn fastapi"""
_NEVER = 10**6  # steps between checkpoints
_HELP = {
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    "MALLOC_MMAP_THRESHOLD_": "4000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
}


def install(environment: Path) -> None:
    if not (environment / "bin/onmt_train").exists():
        venv.create(environment, with_pip=True)
        for packages in (_IMPORTS, f"--no-deps {_PEERS}"):
            subprocess.run([environment / "bin/pip", "install", "--quiet", *packages.split()], check=True)


def _write(path: Path, texts: list[str], is_article: bool = True) -> None:
    lines = (" ".join(" ".join(cut(clean(text, is_article), WINDOW)).split()) + "\n" for text in texts)
    path.write_text("".join(lines), "utf-8")


class Peer:
    name: str
    step_pattern = r"Step +(\d+)/"
    time_pattern: str

    def __init__(self, environment: Path, folder: Path, rows: dict[str, list[str]], cuda: bool) -> None:
        self.bin, self.folder, self.cuda = environment.resolve() / "bin", folder / self.name, cuda
        self.folder.mkdir()
        for name, count in (("train", None), ("dev", 2)):
            _write(self.folder / f"{name}.src", rows["article"][:count])
            _write(self.folder / f"{name}.tgt", rows["title"][:count], is_article=False)

    def training_command(self, batch: int, save_every: int) -> str:
        raise NotImplementedError

    def decoding_command(self, beams: int, batch: int) -> str:
        raise NotImplementedError

    def start(self, command: str) -> subprocess.Popen[str]:
        program, *arguments = command.split()
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([self.bin / program, *arguments], cwd=self.folder, env=os.environ | _HELP, **output)

    def run(self, command: str) -> str:
        log = (process := self.start(command)).communicate()[0]
        if process.returncode:
            raise RuntimeError(log)
        return log

    def configure(self, config: dict) -> str:
        (self.folder / "config.yaml").write_text(json.dumps(config))
        return "config.yaml"

    def train(self, batch: int, seconds: float, save_every: int = _NEVER) -> float:
        """Articles a second, from its first report until it is stopped."""
        marks, log = [], ""
        with self.start(self.training_command(batch, save_every)) as process:
            for line in process.stdout:
                log += line
                if step := re.search(self.step_pattern, line):
                    marks.append((int(step[1]), time.monotonic()))
                    if marks[-1][1] - marks[0][1] > seconds and (save_every == _NEVER or marks[-1][0] > save_every):
                        process.kill()
                        return batch * (marks[-1][0] - marks[0][0]) / (marks[-1][1] - marks[0][1])
        raise RuntimeError(log)

    def generate(self, articles: list[str], beams: int, batch: int) -> float:
        _write(self.folder / "test.src", articles)
        log = self.run(self.decoding_command(beams, batch))
        return len(articles) / float(re.findall(self.time_pattern, log)[0])


class OpenNmt(Peer):
    """The only one that copies, which headlines need."""

    name = "OpenNMT-py"
    time_pattern = r"Total translation time \(s\): ([\d.]+)"

    def training_command(self, batch: int, save_every: int) -> str:
        data = {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}}
        config = self.configure({"data": data, "src_vocab": "./vocab", "share_vocab": True, "save_data": "./data"})
        if not (self.folder / "vocab").exists():
            self.run(f"onmt_build_vocab -config {config} -n_sample -1")
        return f"""onmt_train -config {config} -save_model model -encoder_type brnn -layers 1 -rnn_size 256
            -word_vec_size 300 -share_embeddings -global_attention mlp -copy_attn -reuse_copy_attn -copy_attn_force
            -bridge -dropout 0.2 -optim adam -learning_rate 0.002 -src_vocab_size 10000 -tgt_vocab_size 10000
            -batch_size {batch} -report_every 5 -save_checkpoint_steps {save_every} -keep_checkpoint 1 -seed 1
            {"-world_size 1 -gpu_ranks 0" * self.cuda}"""

    def decoding_command(self, beams: int, batch: int) -> str:
        model = min(self.folder.glob("model_step_*.pt"), key=os.path.getmtime).name  # a newer one may be half written
        return f"""onmt_translate -model {model} -src test.src -beam_size {beams} -batch_size {batch} -report_time
            -block_ngram_repeat 2 -min_length 14 -max_length 30 -length_penalty avg -ban_unk_token
            {"-gpu 0" * self.cuda}"""

    def headlines(self, articles: list[str]) -> list[str]:
        self.generate(articles, 4, 32)
        return (self.folder / "pred.txt").read_text("utf-8").removesuffix("\n").split("\n")


class Joey(Peer):
    name = "JoeyNMT"
    step_pattern = r"Step: +(\d+), Batch Loss"
    time_pattern = r"Generation took ([\d.]+)"

    def _config(self, batch: int, save_every: int = _NEVER, beams: int = 1, **data: str) -> str:
        side = {"level": "word", "voc_limit": 10000, "max_length": 1000, "tokenizer_cfg": {"pretokenizer": "none"}}
        layer = {"type": "recurrent", "rnn_type": "lstm", "embeddings": {"embedding_dim": 300}, "num_layers": 1}
        batches = {"batch_size": batch, "batch_type": "sentence"}
        lengths = {"min_output_length": TITLE_WORDS, "max_output_length": TITLE_WORDS}
        schedule = {"logging_freq": 5, "validation_freq": save_every, "epochs": 100, "early_stopping_metric": "loss"}
        return self.configure(
            {
                "name": "speed",
                "model_dir": "model",
                "use_cuda": self.cuda,
                "data": {"train": "train", "dataset_type": "plain", **data}
                | {"src": side | {"lang": "src"}}
                | {"trg": side | {"lang": "tgt"}},
                "training": {
                    "optimizer": "adam",
                    "learning_rate": 0.002,
                    "overwrite": True,
                    "scheduling": "exponential",
                }
                | batches
                | schedule,
                "testing": {"beam_size": beams, "beam_alpha": 1, "eval_metrics": ["bleu"]} | batches | lengths,
                "model": {
                    "encoder": layer | {"hidden_size": 128, "bidirectional": True},
                    "decoder": layer | {"hidden_size": 256, "attention": "bahdanau", "hidden_dropout": 0.2},
                },
            }
        )

    def training_command(self, batch: int, save_every: int) -> str:
        return f"python -m joeynmt train {self._config(batch, save_every, dev='dev')} --skip-test"

    def decoding_command(self, beams: int, batch: int) -> str:
        return f"python -m joeynmt test {self._config(batch, beams=beams, test='test')}"


class Eole(Peer):
    name = "eole"
    time_pattern = r"prediction time including all \(s\): ([\d.]+)"

    def training_command(self, batch: int, save_every: int) -> str:
        training = {"model_path": "model", "batch_size": batch, "batch_type": "sents", "optim": "adam"}
        training |= {"learning_rate": 0.002, "dropout": [0.2], "save_checkpoint_steps": save_every, "num_workers": 0}
        model = {"architecture": "custom", "hidden_size": 256, "layers": 1, "share_embeddings": True}
        model |= {"embeddings": {"word_vec_size": 300, "position_encoding_type": None}}
        model |= {"encoder": {"encoder_type": "brnn"}, "decoder": {"decoder_type": "rnn", "global_attention": "mlp"}}
        config = self.configure(
            {
                "data": {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}},
                "save_data": "./data",
                "src_vocab": "./vocab",
                "share_vocab": True,
                "src_vocab_size": 10000,
                "tgt_vocab_size": 10000,
                "report_every": 5,
                "model": model,
                "training": training | {"gpu_ranks": [0] * self.cuda, "bucket_size": 2048},
            }
        )
        if not (self.folder / "vocab").exists():
            self.run(f"eole build_vocab -config {config} -n_sample -1")
        return f"eole train -config {config}"

    def decoding_command(self, beams: int, batch: int) -> str:
        return f"""eole predict -model_path model -src test.src -beam_size {beams} -batch_size {batch} -batch_type sents
            -min_length {TITLE_WORDS} -max_length {TITLE_WORDS} -report_time {"-gpu_ranks 0" * self.cuda}"""
