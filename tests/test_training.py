import json
import time

import pytest
import torch
from conftest import made_up_matches, tiny, write_jsonl
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from datasets_scripts.corpus import load_split
from datasets_scripts.files import InputError
from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.evaluation.rouge import rouge_scores
from modeling_bilstm_attn.training import cache
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks import headline_examples
from modeling_bilstm_attn.training.tasks import headline_objectives as objectives


def weights(folder):
    return HeadlineWriter.from_pretrained(folder).model.state_dict()


@pytest.mark.parametrize("attention", ["dot", "additive"])
def test_a_tiny_model_learns_to_copy(corpus, tmp_path, attention):
    train([corpus], tmp_path, tiny({"attention_type": attention}, epochs=8, decay_share=0.5))
    rows, writer = made_up_matches(50, seed=1), HeadlineWriter.from_pretrained(tmp_path)
    batch = writer.tokenizer([row["article"] for row in rows], padding=True, return_tensors="pt")
    headlines = writer.tokenizer.batch_decode(
        writer.model.generate(**batch, guarantees=False), skip_special_tokens=True
    )
    assert sum(headline == row["title"] for headline, row in zip(headlines, rows, strict=True)) >= 45


def test_the_window_grows_to_the_whole(corpus, tmp_path, monkeypatch):
    widths, forward = [], objectives.Likelihood.forward

    def watched(self, input_ids, labels, **cuts):
        widths.extend([input_ids.shape[1]] * self.training)
        return forward(self, input_ids, labels, **cuts)

    monkeypatch.setattr(objectives.Likelihood, "forward", watched)
    rows = [row | {"article": row["article"] * 9} for row in made_up_matches(200)]
    train([write_jsonl(tmp_path / "a.jsonl", rows)], tmp_path, tiny({"max_source_length": 64}, first_window=16))
    assert (widths, widths[0], widths[-1]) == (sorted(widths), 16, 64)


def test_the_seed_reproduces_a_run(corpus, tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        train([corpus], tmp_path / name, tiny({"dropout": 0.2}), seed=seed)
    a, b, c = ((tmp_path / name / "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_the_schedule_fits_the_time_limit(corpus, tmp_path, monkeypatch):
    rates, step = [], torch.optim.AdamW.step
    monkeypatch.setattr(
        torch.optim.AdamW, "step", lambda self, *_: rates.append(self.param_groups[0]["lr"]) or step(self)
    )
    start = time.monotonic()
    train([corpus], tmp_path, tiny(epochs=1e5, decay_share=1), max_minutes=0.1)
    assert 5 < time.monotonic() - start < 20
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] < rates[0] / 5


def test_stops_early_and_keeps_the_best(corpus, tmp_path):
    train([corpus], tmp_path / "good", tiny(epochs=4))
    ruinous = tiny(epochs=4, learning_rate=1.0, validations=20, patience=2)
    history = train([corpus], tmp_path / "ruined", ruinous, start_from=tmp_path / "good")
    assert len(history) == 3
    torch.testing.assert_close(weights(tmp_path / "ruined"), weights(tmp_path / "good"))


def test_fine_tuning_beats_starting_from_nothing(tmp_path, corpus):
    train([corpus], tmp_path / "base", tiny(epochs=4))
    few = write_jsonl(tmp_path / "few.jsonl", made_up_matches(40, seed=2))
    rows, scores = made_up_matches(30, seed=3), {}
    for name, start in {"tuned": tmp_path / "base", "new": None}.items():
        train([few], tmp_path / name, tiny(epochs=2, learning_rate=0.002), start_from=start)
        headlines = HeadlineWriter.from_pretrained(tmp_path / name).write(
            (row["article"] for row in rows), style="free"
        )
        scores[name] = rouge_scores(headlines, [row["title"] for row in rows]).mean()
    assert scores["tuned"] > scores["new"] + 20


@pytest.mark.parametrize("frozen", [True, False])
def test_vectors(corpus, tmp_path, caplog, frozen):
    (tmp_path / "v.txt").write_text("3 3\n战胜 1 2 3\n获胜 1 2 3.1\n昨晚 -3 0 1\n", "utf-8")
    recipe = tiny(epochs=0.2).model_copy(update={"freeze_vectors": frozen})
    with caplog.at_level("INFO"):
        train([corpus], tmp_path / "model", recipe, vectors=[tmp_path / "v.txt"])
    assert "(3 of " in caplog.text
    writer = HeadlineWriter.from_pretrained(tmp_path / "model")
    beat, win, evening = writer.model.get_input_embeddings().weight[
        writer.tokenizer.convert_tokens_to_ids(["战胜", "获胜", "昨晚"])
    ]
    assert (beat.tolist() == [1, 2, 3]) == frozen
    assert torch.cosine_similarity(beat, win, 0) > 0.9 > torch.cosine_similarity(beat, evening, 0)


def test_the_classic_recipe_learns(corpus, tmp_path):
    recipe = Recipe.load("classic")
    recipe.stages[0].epochs, recipe.stages[0].validations = 1, 2
    first, last = train([corpus], tmp_path, recipe)
    assert last["loss"] < first["loss"]
    assert HeadlineWriter.from_pretrained(tmp_path).model.generation_config.guarantees is False


@pytest.mark.parametrize("name", ["model.safetensors", "encoder.py"])
def test_nothing_is_overwritten_unasked(corpus, tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(ValueError, match="--overwrite"):
        train([corpus], tmp_path, tiny())
    assert (tmp_path / name).read_text() == "precious"


def test_a_recipe_can_extend_a_built_in_one(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: default\nmodel: {dropout: 0.4}\n")
    mine, default = Recipe.load(str(tmp_path / "mine.yaml")), Recipe.load("default")
    assert (mine.model, mine.stages) == (default.model | {"dropout": 0.4}, default.stages)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: default\nmodel: {droput: 0.4}", "unknown key droput"),
        ("extends: default\nmodel: {dropout: 4}", "dropout must be"),
        ("extends: default\ngeneration: {beams: 4}", "unknown key beams"),
        ("stages: [{epochs: 1, learning_rate: 0.1, epoch: 2}]", "stages.0.epoch"),
        ("stages: [{epochs: 1, learning_rate: 0.1, objective: rouge}]", "the ROUGE stage is gone.*delete this stage"),
        ("a: 1\nb: [", "mine.yaml:2: not valid YAML"),
        ("extends: forecast\nfreeze_vectors: true", "freeze_vectors is not for forecasting"),
        ("extends: best", "no such recipe"),
    ],
)
def test_a_bad_recipe_is_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Recipe.load(str(tmp_path / "mine.yaml"))


def test_training_says_what_it_cut_and_leaves_curves(run, corpus, tmp_path):
    (tmp_path / "recipe.json").write_text(tiny({"max_source_length": 8, "max_target_length": 4}).model_dump_json())
    options = "--recipe", tmp_path / "recipe.json", "--report-to", "tensorboard"
    _, _, log = run("train", "--data", corpus, "--output-dir", tmp_path, *options)
    assert "truncated: 380 articles to 8 tokens, 380 titles to 4" in log
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    history = json.loads((tmp_path / "training_log.json").read_text())
    board = EventAccumulator(str(tmp_path / "runs")).Reload().Scalars("rouge1")
    assert [(event.step, pytest.approx(event.value)) for event in board] == [(e["step"], e["rouge1"]) for e in history]


def test_the_token_cache_is_used_and_never_stale(bundled, tmp_path, monkeypatch):
    calls, encode = [], headline_examples._encode
    monkeypatch.setattr(cache, "_WORTH_KEEPING", 0)
    monkeypatch.setattr(headline_examples, "_encode", lambda *args: calls.append(1) or encode(*args))
    for seed, calls_so_far in ((11, 1), (11, 1), (12, 2)):
        rows = load_split(write_jsonl(tmp_path / "a.jsonl", made_up_matches(5, seed)))
        examples = headline_examples.tokenize(rows, bundled).examples
        assert [one.article.tolist() for one in examples] == bundled.tokenizer(rows["article"][:])["input_ids"]
        assert len(calls) == calls_so_far


def test_a_step_never_asks_the_device_for_a_value(make_model):
    """On the meta device, anything that would make a GPU wait raises."""
    objective = objectives.Likelihood(make_model(token_dropout=0.1, has_cuts=True)).to("meta").train()
    ids = torch.zeros(2, 16, dtype=torch.long, device="meta")
    cuts = {"cuts": ids[:, :6].reshape(2, 1, 2, 3), "weights": ids[:, 0].float(), "given": ids[:, 0].bool()}
    objective(ids, ids[:, :4], **cuts)["loss"].backward()
    assert all(parameter.grad.is_meta for parameter in objective.parameters())
