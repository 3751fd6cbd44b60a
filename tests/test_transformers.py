"""The model in transformers' own tools."""

import copy

import numpy as np
import pytest
import torch
from conftest import made_up_matches
from datasets import Dataset
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    pipeline,
)
from transformers.pipelines.pt_utils import KeyDataset

from modeling_bilstm_attn import DEFAULT_MODEL, HeadlineWriter
from modeling_bilstm_attn.evaluation.chinese_rouge import ChineseRouge


def test_the_pipeline(bundled, articles, tmp_path):
    write = pipeline("summarization", model=DEFAULT_MODEL, trust_remote_code=True)
    expected = [{"summary_text": headline} for headline in bundled.write(articles)]
    assert write(articles[0]) == expected[:1]
    assert write(articles, batch_size=2, truncation=True) == expected
    rows = Dataset.from_dict({"text": articles})
    for stream in (rows, rows["text"], KeyDataset(rows, "text"), iter(articles)):
        assert list(write(stream)) == [[one] for one in expected]
    options = {"max_chars": 12, "prefix": "快讯："}
    assert write(articles[0], **options)[0]["summary_text"] == bundled.write(articles[:1], **options)[0]
    assert [len(group) for group in write(articles[:2], num_return_sequences=3)] == [3, 3]
    assert write([]) == []


def trainer_for(model, tokenizer, folder, **arguments):
    rows = Dataset.from_list(made_up_matches(16)).map(
        lambda row: tokenizer(row["article"], text_target=row["title"], truncation=True), batched=True
    )

    def compute_metrics(result):
        texts = [tokenizer.batch_decode(np.maximum(ids, 0), skip_special_tokens=True) for ids in result]
        return ChineseRouge().compute(predictions=texts[0], references=texts[1])

    return Seq2SeqTrainer(
        model,
        Seq2SeqTrainingArguments(folder, use_cpu=True, predict_with_generate=True, report_to="none", **arguments),
        DataCollatorForSeq2Seq(tokenizer, model),
        rows,
        rows,
        processing_class=tokenizer,
        compute_metrics=compute_metrics,
    )


def test_seq2seq_trainer(tmp_path, articles):
    model, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained(DEFAULT_MODEL),
        AutoTokenizer.from_pretrained(DEFAULT_MODEL),
    )
    trainer = trainer_for(model, tokenizer, tmp_path, max_steps=20, learning_rate=1e-3)
    before = trainer.evaluate(style="free")["eval_rouge1"]
    assert model.config.style == "cut"
    trainer.train()
    assert model.config.style == "free"  # the style that it was taught
    assert trainer.evaluate()["eval_rouge1"] > before + 10
    trainer.save_model()
    saved = HeadlineWriter.from_pretrained(tmp_path)
    assert saved.write(articles) == HeadlineWriter(model, tokenizer).write(articles)
    assert saved.model.generation_config.max_length > model.config.max_target_length


def test_gradient_accumulation_gives_the_same_loss(make_model, tokenizer, tmp_path):
    losses = []
    for size, steps in ((16, 1), (4, 4)):
        arguments = {"per_device_train_batch_size": size, "gradient_accumulation_steps": steps, "max_steps": 1}
        losses.append(trainer_for(make_model(dropout=0), tokenizer, tmp_path, **arguments).train().training_loss)
    assert losses[0] == pytest.approx(losses[1], rel=0.01)


@pytest.mark.parametrize("design", [{}, {"decoder_type": "classic"}])
def test_resize_token_embeddings(make_model, tokenizer, batch, tmp_path, design):
    model, tokenizer = make_model(**design), copy.deepcopy(tokenizer)
    before = copy.deepcopy(model.state_dict())
    tokenizer.add_tokens(["青川雄鹰队"])
    model.resize_token_embeddings(len(tokenizer))
    model.set_spellings(tokenizer.spellings())
    HeadlineWriter(model, tokenizer).save_pretrained(tmp_path)
    saved = HeadlineWriter.from_pretrained(tmp_path)
    for name, old in before.items():
        torch.testing.assert_close(saved.model.state_dict()[name][tuple(map(slice, old.shape))], old)
    inputs = saved.tokenizer(["昨晚青川雄鹰队夺冠。"], text_target=["青川雄鹰队"], return_tensors="pt")
    assert inputs["labels"].tolist() == [[len(tokenizer) - 1, 2]]
    assert len(tokenizer) - 1 in inputs["input_ids"]
    assert saved.model(**inputs).loss < 10


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_dtype_and_hidden_states(bundled, articles, dtype):
    model = AutoModelForSeq2SeqLM.from_pretrained(DEFAULT_MODEL, dtype=dtype).to("cpu")
    inputs = bundled.tokenizer(articles[4:5], text_target=["阿森纳3-1切尔西"], return_tensors="pt")
    output = model(**inputs, output_hidden_states=True)
    assert output.loss.item() == pytest.approx(bundled.model(**inputs).loss.item(), rel=0.05)
    assert [states.shape[1] for states in output.encoder_hidden_states] == [inputs["input_ids"].shape[1]] * 2
    assert output.decoder_hidden_states[0].dtype == dtype
    assert "阿森纳" in HeadlineWriter(model, bundled.tokenizer).write(articles[4:5], max_chars=24)[0]
    del inputs["labels"]
    assert model.generate(**inputs, output_hidden_states=True, return_dict_in_generate=True).decoder_hidden_states
