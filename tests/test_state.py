"""A call leaves the process as it was, and many threads get the answers that one would."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from conftest import ROOT, made_up_reviews, made_up_soil, tiny

from modeling_bilstm_attn import Classifier, Forecaster, HeadlineWriter
from modeling_bilstm_attn.training.run import train


def assert_same_from_many_threads(calls, rounds):
    alone, before = [call() for call in calls], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(lambda call: call(), calls * rounds)) == alone * rounds
    finally:
        sys.setswitchinterval(before)


def test_the_tokenizer(bundled, articles):
    tokenizer, text = bundled.tokenizer, f"新浪体育讯 {articles[0]}"
    calls = [
        lambda: tokenizer([text] * 8)["input_ids"],
        lambda: tokenizer(text_target=[text] * 8)["input_ids"],
        lambda: tokenizer([text], padding="max_length", truncation=True, max_length=9)["input_ids"],
        lambda: tokenizer([text], return_offsets_mapping=True)["offset_mapping"],
    ]
    assert calls[0]() != calls[1]()
    assert_same_from_many_threads(calls, 60)


@pytest.mark.parametrize("engine", ["onnx", "torch"])
def test_the_writer(bundled, articles, engine):
    writer = HeadlineWriter(bundled.model, bundled.tokenizer) if engine == "torch" else HeadlineWriter.from_pretrained()
    assert writer.runs_on_torch == (engine == "torch")
    calls = [
        lambda: writer.write(articles),
        lambda: writer.write(articles[:2], prefix="快讯：", style="free"),
        lambda: writer.suggest(articles[:2], 2, max_chars=20),
    ]
    assert_same_from_many_threads(calls, 6)


def test_the_classifier_and_the_forecaster(tmp_path):
    classifier = Classifier.from_pretrained(ROOT / "tests/saved/classifier-1")
    forecaster = Forecaster.from_pretrained(ROOT / "tests/saved/forecaster-1")
    made_up_soil(100).to_csv(tmp_path / "soil.csv", index=False)
    texts = [f"<e1>fire</e1> made <e2>smoke</e2> {row['text']}" for row in made_up_reviews(20)]
    calls = [
        lambda: classifier.predict(texts),
        lambda: classifier.tokenizer(texts, padding="max_length", truncation=True, max_length=2)["input_ids"],
        lambda: forecaster.predict(tmp_path / "soil.csv"),
    ]
    assert_same_from_many_threads(calls, 20)


def test_writing_and_training_leave_threads_random_numbers_and_accelerate_alone(bundled, articles, corpus, tmp_path):
    torch.set_num_threads(2)
    try:
        AcceleratorState._reset_state(reset_partial_state=True)
        before, theirs = torch.get_rng_state(), Accelerator(mixed_precision="bf16")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(HeadlineWriter(bundled.model, bundled.tokenizer).write, [articles * 4, articles, articles]))
        train([corpus], tmp_path, tiny(epochs=0.1, validations=1))
        assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == torch.get_num_threads() == 2
        assert torch.equal(torch.get_rng_state(), before)
        assert theirs.mixed_precision == "bf16"
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)
        torch.set_num_threads(1)
