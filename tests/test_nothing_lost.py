"""No command destroys what it did not write, or passes off a worthless result as a good one."""

import json
import shutil
import sys

import pytest
import torch
from conftest import ROOT, made_up_reviews, tiny, write_jsonl
from safetensors.torch import save

from datasets_scripts.files import InputError
from datasets_scripts.output import write_rows
from modeling_bilstm_attn import Classifier
from modeling_bilstm_attn.training import checkpoint, loop
from modeling_bilstm_attn.training.folder import CHECKPOINT, UNFINISHED, check_room_for
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks.classification import ClassificationTask
from modeling_bilstm_attn.training.tasks.task import Baseline
from modeling_bilstm_attn.training.validation import announce


def small(epochs=1, learning_rate=0.02):
    stage = {"epochs": epochs, "learning_rate": learning_rate, "validations": 2, "batch_size": 32}
    sizes = {"embedding_size": 12, "encoder_size": 8}
    return Recipe(task="classification", model=sizes, mixed_precision=False, stages=[stage])


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rows = [row | {"text": row["text"] + ", 👍!"} for row in made_up_reviews(300)]
    return write_jsonl(tmp_path_factory.mktemp("reviews") / "reviews.jsonl", [*rows, {"text": "hapax", "label": "bad"}])


@pytest.fixture(scope="module")
def trained(data):
    train([data], data.parent / "model", small(5))
    return data.parent / "model"


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "model")


def killed(monkeypatch, *args, **options):
    """Train until the checkpoint after the first validation."""
    save_state = loop.StageTrainer._save_state
    with monkeypatch.context() as patch:
        patch.setattr(loop.StageTrainer, "_save_state", lambda self: save_state(self) or sys.exit())
        with pytest.raises(SystemExit):
            train(*args, **options)


def test_the_old_model_stays_until_the_new_run_ends(data, folder, tmp_path, monkeypatch):
    for name in ("notes.txt", "search_cut.py", ".lock"):  # a classifier has no search.py
        (folder / name).write_text("mine")
    before = contents(folder)
    for seed in (1, 2):  # the second run starts afresh, over the first one's checkpoint
        killed(monkeypatch, [data], folder, small(), seed=seed, overwrite=True)
        assert contents(folder) == before | {CHECKPOINT: (folder / CHECKPOINT).read_bytes()}
        assert Classifier.from_pretrained(folder / UNFINISHED).model.config.training_runs[0]["seed"] == seed
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", checkpoint.FORMAT_VERSION + 1)
        assert checkpoint.earlier_run(folder).model_folder == folder / UNFINISHED

    history = train([data], folder, small(), seed=2)
    train([data], tmp_path / "calm", small(), seed=2)
    after = contents(folder)
    assert after["model.safetensors"] == contents(tmp_path / "calm")["model.safetensors"] != before["model.safetensors"]
    assert json.loads(after["training_log.json"]) == history
    assert after["curves.png"] != before["curves.png"]
    assert (after.keys(), (folder / UNFINISHED).exists()) == (before.keys(), False)
    assert {(folder / name).read_text() for name in ("notes.txt", "search_cut.py", ".lock")} == {"mine"}


@pytest.mark.parametrize(
    "name", ["config.json", "tokenizer_config.json", "training_log.json", "curves.png", "layers.py", CHECKPOINT]
)
def test_training_never_replaces_a_file_of_the_users(data, tmp_path, name):
    mine = save({"weight": torch.ones(1)}) if name == CHECKPOINT else b'{"model_type": "bert"}'
    (tmp_path / name).write_bytes(mine)
    with pytest.raises(ValueError, match=f"{name}: training writes a file of this name"):
        train([data], tmp_path, small(), overwrite=True)
    assert contents(tmp_path) == {name: mine}


def test_the_users_code_beside_a_model_is_told_from_the_models(corpus, folder, tmp_path, bundled):
    (folder / "search_cut.py").write_text("mine")
    before = contents(folder)
    with pytest.raises(ValueError, match=r"search_cut\.py: training writes"):
        train([corpus], folder, tiny(), overwrite=True)
    assert contents(folder) == before

    bundled.save_pretrained(older := tmp_path / "older")
    for file in older.glob("*.py"):
        file.write_bytes(file.read_bytes() + b"# as another release had it\n")
    check_room_for(bundled, older)


def test_a_finished_or_read_only_model_is_not_replaced(data, folder):
    before = contents(folder)
    with pytest.raises(ValueError, match="already holds a model"):
        train([data], folder, small())
    (folder / "tokenizer.json").chmod(0o444)
    with pytest.raises(ValueError, match=r"tokenizer\.json: this file is read-only"):
        train([data], folder, small(), overwrite=True)
    assert contents(folder) == before


def test_a_read_only_output_is_not_replaced(run, tmp_path):
    (output := tmp_path / "out.csv").write_text("good")
    output.chmod(0o444)
    status, _, err = run("generate", ROOT / "examples/football.txt", "--output", output)
    assert (status, "out.csv: this file is read-only" in err) == (1, True)
    with pytest.raises(InputError, match="read-only"):
        write_rows(output, [{"a": 1}])
    assert output.read_text() == "good"


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".txt"])
def test_a_run_in_which_every_row_fails_writes_nothing(run, trained, tmp_path, suffix):
    source = write_jsonl(tmp_path / "in.jsonl", [{"text": ""}, {"text": "zzz"}])
    (output := tmp_path / f"out{suffix}").write_text("good")
    status, _, err = run("predict", "--model", trained, source, "--output", output)
    assert (status, err.splitlines()[-1]) == (1, f"bilstm-attn: no row has a label, so {output} was not written")
    assert (output.read_text(), {*tmp_path.iterdir()}) == ("good", {source, output})


def test_a_run_that_learnt_nothing_says_so(data, tmp_path, caplog):
    caplog.set_level("INFO")
    train([data], tmp_path, small(3, learning_rate=1e-9), max_minutes=1e-6)
    assert "--max-minutes left time for 1 of 27 steps" in caplog.text
    assert "no better than always answering" in caplog.messages[-1]
    assert "best model" not in caplog.text


def test_a_good_run_beats_the_baseline_and_a_ruinous_one_changes_nothing(data, trained, tmp_path, caplog):
    caplog.set_level("INFO")
    train([data], tmp_path, small(learning_rate=5), start_from=trained)
    assert "did not improve on the model that it started from" in caplog.text
    assert caplog.messages[-1].startswith("it beats always answering")
    assert "--max-minutes" not in caplog.text


@pytest.mark.parametrize(("rmse", "beats"), [(0.3, True), (0.333333, False), (0.4, False)])
def test_an_error_must_be_below_the_baselines(tmp_path, caplog, monkeypatch, rmse, beats):
    task = object.__new__(ClassificationTask)
    monkeypatch.setattr(task, "baseline", lambda: Baseline("the last value", "rmse", 1 / 3, lower_is_better=True))
    announce(task, checkpoint.Progress(best={"stage": 1, "validation_loss": 1, "rmse": rmse}), tmp_path)
    assert ("no better than the last value" not in caplog.text) == beats


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_text_of_unknown_words_is_like_an_empty_one(trained, side):
    classifier = Classifier.from_pretrained(trained)
    classifier.model.config.truncation_side = side
    cut_in_a_word = "z" * 44 + " thermal scathe " + "z" * 44  # either end's 48 characters hold "the"
    for text in ("Привет, мир!", "hapax", "!", "<br />", "<e1></e1>", cut_in_a_word):
        with pytest.raises(ValueError, match="text 1: the model knows no word"):
            classifier.predict(["lovely", text])
    for text in ("LOVELY", "👍", "很精彩", "zzz " * 30 + "boring" + " zzz" * 30):
        assert not classifier.objection(text)
    assert bool(classifier.objection("lovely" + " zzz" * 600)) == (side == "left")


def test_a_text_of_unknown_words_keeps_its_place(run, trained, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": "Привет, мир!"}, {"text": "the film was so boring"}])
    status, out, err = run("predict", "--model", trained, source)
    assert (status, [line.split("\t")[0] for line in out.splitlines()]) == (1, ["", "bad"])
    assert "a.jsonl:1: the model knows no word" in err
