import json
import random
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings

from modeling_bilstm_attn import (
    BiLstmAttnConfig,
    BiLstmAttnForConditionalGeneration,
    BiLstmAttnTokenizer,
    HeadlineWriter,
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models are so small that more threads only wait for each other

ROOT = Path(__file__).parent.parent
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
