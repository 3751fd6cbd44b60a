import json
import logging
import os
import random
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import fake_hub  # first: it points the hub's client at a loopback server, and its cache at a temporary folder

# isort: split
import pandas
import pytest
import torch
from huggingface_hub import constants
from hypothesis import HealthCheck, settings
from matplotlib import font_manager

from bilstm_attn_cli.main import main
from datasets_scripts.pairs import read_pairs
from modeling_bilstm_attn import (
    DEFAULT_MODEL,
    BiLstmAttnConfig,
    BiLstmAttnForConditionalGeneration,
    BiLstmAttnTokenizer,
    HeadlineWriter,
)
from modeling_bilstm_attn.training.recipe import Recipe

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models are so small that more threads only wait for each other

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is not in the repository")
SIZES = {
    "embedding_size": 24,
    "encoder_size": 24,
    "hidden_size": 32,
    "decoder_size": 32,
    "attention_size": 16,
    "max_target_length": 20,
}


def made_up_matches(count, seed=0):
    """Reports whose title can only be had by copying a random name and score."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        winner, loser = ("".join(rng.sample("金木水火土山川日月星云雨风雪松竹兰菊桃柳", 2)) for _ in range(2))
        score = f"{rng.randint(5, 9)}-{rng.randint(0, 4)}"
        filler = rng.choice(["", "天气晴朗。", "看台上坐满了观众。"])
        article = f"{filler}昨晚，{winner}队以{score}战胜{loser}队。"
        rows.append({"title": f"{winner}队{score}获胜", "article": article})
    return rows


def made_up_reviews(count, seed=0):
    cues = {"good": ["splendid", "lovely", "精彩"], "bad": ["dreadful", "boring", "糟糕"]}
    rng, rows = random.Random(seed), []
    for _ in range(count):
        label, words = rng.choice(sorted(cues)), rng.choices("the film was a plot and so 电影 演员".split(), k=8)
        words.insert(rng.randrange(9), rng.choice(cues[label]))
        rows.append({"text": " ".join(words), "label": label})
    return rows


def made_up_relations(count, seed=0):
    """SemEval's format. The direction can only be had from the words between the entities."""
    rng, text = random.Random(seed), ""
    for number in range(count):
        a, b = rng.sample("fire smoke rain flood wind dust heat noise fog ice mud frost".split(), 2)
        link, label = rng.choice([("made", "Cause-Effect(e1,e2)"), ("came of", "Cause-Effect(e2,e1)"), ("or", "Other")])
        sentence = f"{rng.choice(['The', 'Some', 'Then'])} <e1>{a}</e1> {link} <e2>{b}</e2>."
        text += f'{8001 + number}\t"{sentence}"\r\n{label}\r\nComment:\r\n\r\n'
    return text


def made_up_soil(hours=1000):
    """Rain shows in the moisture an hour later."""
    rng, moisture = random.Random(0), [200.0]
    rain = [rng.uniform(1, 5) * (rng.random() < 0.15) for _ in range(hours)]
    for fallen in rain[:-1]:
        moisture.append(moisture[-1] * 0.98 + 10 * fallen)
    times = pandas.date_range("2024-01-01", periods=hours, freq="h")
    return pandas.DataFrame({"time": times, "moisture": moisture, "rain": rain})


def tiny(model=None, **stage):
    stage = {"epochs": 1, "learning_rate": 0.01, "validations": 2, "batch_size": 16} | stage
    return Recipe(model=SIZES | {"dropout": 0.0} | (model or {}), mixed_precision=False, stages=[stage])


def has_chinese_font():
    return any(
        font_manager.get_font(path).get_char_index(ord("中"))
        for path in font_manager.findSystemFonts()
        if "moji" not in path
    )


def load_pairs(*args, **options):
    return list(read_pairs(*args, **options))


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


@pytest.fixture(scope="session")
def examples():
    return [json.loads(line) for line in (ROOT / "examples/articles.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def articles(examples):
    return [row["article"] for row in examples] + [(ROOT / "examples/football.txt").read_text("utf-8"), "国足赢了。"]


@pytest.fixture(scope="session")
def tokenizer(examples, articles):
    return BiLstmAttnTokenizer.train(articles * 50, [row["title"] for row in examples] * 3, 900, 200)


@pytest.fixture(scope="session")
def make_model(tokenizer):
    """An untrained model, which writes nonsense for the guard to catch."""

    def make(seed=0, **options):
        torch.manual_seed(seed)
        config = BiLstmAttnConfig(
            vocab_size=len(tokenizer), output_vocab_size=150, max_source_length=200, **SIZES | options
        )
        model = BiLstmAttnForConditionalGeneration(config).eval()
        model.set_spellings(tokenizer.spellings())
        return model

    return make


@pytest.fixture
def batch(tokenizer, articles):
    return tokenizer(articles, padding=True, truncation=True, return_tensors="pt")


@pytest.fixture(scope="session")
def bundled():
    return HeadlineWriter.from_pretrained()


@pytest.fixture(scope="session")
def free(bundled):
    """The bundled model, in the free style."""
    return HeadlineWriter(
        BiLstmAttnForConditionalGeneration.from_pretrained(DEFAULT_MODEL, style="free"), bundled.tokenizer
    )


@pytest.fixture(scope="session", params=["cut", "free"])
def either(request, bundled, free):
    return bundled if request.param == "cut" else free


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "matches.jsonl", made_up_matches(400))


@pytest.fixture
def run(capsys):
    """The command line, in this process: its status, standard output and standard error."""

    def run(*argv):
        handler = logging.StreamHandler()
        logging.root.addHandler(handler)
        try:
            status = main([str(part) for part in argv])
        finally:
            logging.root.removeHandler(handler)
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", fake_hub.TOKEN)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    monkeypatch.chdir(tmp_path)
    return fake_hub.HUB.reset()


def two_processes(*argv):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = f"--nnodes 1 --nproc_per_node 2 --master_addr 127.0.0.1 --local_addr 127.0.0.1 --master_port {port}"
    return subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *launch.split(), *map(str, argv)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=240,
    ).stdout


def call(url, name, *data):
    """The demo's HTTP API, as the docs describe it."""
    address = f"{url.rstrip('/')}/gradio_api/call/{name}"
    request = Request(address, json.dumps({"data": data}).encode(), {"Content-Type": "application/json"})
    with urlopen(request) as posted, urlopen(f"{address}/{json.load(posted)['event_id']}") as events:
        event, result = events.read().decode().strip().split("\n")[-2:]
    if event != "event: complete":
        raise RuntimeError(result)
    return json.loads(result.removeprefix("data: "))[0]
