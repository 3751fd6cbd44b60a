import json
import shutil
import subprocess
import sys
import time

import pytest
import torch
import yaml
from conftest import call, made_up_matches, tiny, write_jsonl
from fake_hub import TOKEN, Repository
from huggingface_hub import ModelCard, constants

from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import DEFAULT_MODEL, HeadlineWriter

STRANGER = """
import json, sys
sys.modules.update(dict.fromkeys(["modeling_bilstm_attn", "datasets_scripts", "bilstm_attn_cli"]))  # not installed
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

name, articles, results = sys.argv[1], json.loads(sys.argv[2]), []
for name in (name, "again"):
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
    model = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=True)
    ids = model.generate(**tokenizer(articles, padding=True, truncation=True, return_tensors="pt"))
    results.append(tokenizer.batch_decode(ids, skip_special_tokens=True))
    write = pipeline("summarization", model=name, trust_remote_code=True)
    results.append([one["summary_text"] for one in write(articles)])
    if name != "again":
        model.save_pretrained("again")
        tokenizer.save_pretrained("again")
print(json.dumps(results))
"""


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)


def test_a_pushed_model_works_without_the_package_and_saves_its_code_again(hub, bundled, articles):
    bundled.model.push_to_hub("me/headlines")
    bundled.tokenizer.push_to_hub("me/headlines")
    assert b"pipeline_tag: summarization" in hub.repos["model", "me/headlines"].files["README.md"]
    out = subprocess.check_output([sys.executable, "-c", STRANGER, "me/headlines", json.dumps(articles)])
    assert json.loads(out) == [bundled.write(articles)] * 4


def test_an_unsupported_transformers_is_refused(bundled, tmp_path):
    bundled.save_pretrained(tmp_path / "model")
    (tmp_path / "transformers-6.1.0.dist-info").mkdir()
    (tmp_path / "transformers-6.1.0.dist-info/METADATA").write_text("Name: transformers\nVersion: 6.1.0\n")
    done = subprocess.run([sys.executable, "-c", STRANGER, "model", "[]"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode
    assert "bilstm-attn needs another release" in done.stderr


def test_training_pushes_a_private_repository_with_its_own_card(hub, run, corpus, tmp_path):
    (tmp_path / "recipe.json").write_text(tiny().model_dump_json())
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("private")
    options = "--recipe", "recipe.json", "--push-to-hub", "me/tiny"
    assert run("train", "--data", corpus, "--output-dir", tmp_path / "out", *options)[0] == 0
    repo = hub.repos["model", "me/tiny"]
    assert repo.private
    assert {name for name in repo.files if not name.endswith(".py")} == {
        *("README.md", "model.safetensors", "config.json", "generation_config.json"),
        *("tokenizer.json", "tokenizer_config.json"),
    }
    secrets = TOKEN, str(tmp_path), str(corpus.parent), *(row["article"] for row in made_up_matches(400))
    assert not [secret for secret in secrets for data in repo.files.values() if secret.encode() in data]
    history = json.loads((tmp_path / "out/training_log.json").read_text())
    best = max(history, key=lambda entry: entry["rouge1"] + entry["rouge2"] + entry["rougeL"])
    results = ModelCard(repo.files["README.md"].decode()).data.eval_results
    assert [(one.dataset_name, one.metric_value) for one in results] == [
        ("matches.jsonl", best[kind]) for kind in ("rouge1", "rouge2", "rougeL")
    ]

    changed = HeadlineWriter.from_pretrained("me/tiny").model
    torch.nn.init.zeros_(changed.decoder.bridge.weight)
    changed.push_to_hub("me/tiny")
    assert not ModelCard(repo.files["README.md"].decode()).data.eval_results


def test_pull_by_revision_and_offline(hub, run, bundled, make_model, tokenizer, articles, tmp_path, monkeypatch):
    assert run("push", "bundled", "me/model", "--public")[0] == 0
    repo = hub.repos["model", "me/model"]
    first = repo.head
    HeadlineWriter(make_model(), tokenizer).save_pretrained(tmp_path / "other")
    run("push", tmp_path / "other", "me/model")
    assert not repo.private

    (tmp_path / "a.txt").write_text(articles[0], "utf-8")
    expected = f"{bundled.write(articles[:1])[0]}\n"
    assert run("generate", "a.txt", "--model", "me/model", "--revision", first)[1] == expected
    latest = run("generate", "a.txt", "--model", "me/model")[1]
    assert latest != expected
    assert not [path for path in hub.requests if path.endswith(".py")]
    hub.drops = "/"
    assert run("generate", "a.txt", "--model", "me/model")[1] == latest
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert run("generate", "a.txt", "--model", "me/model", "--revision", first)[1] == expected
    write_jsonl(tmp_path / "few.jsonl", made_up_matches(9))
    assert (
        run("train", "--from", "me/model", "--data", "few.jsonl", "--output-dir", "out", "--max-minutes", 0.01)[0] == 0
    )


@pytest.mark.parametrize(
    ("command", "token", "drops", "message"),
    [
        ("embeddings 比赛 --model me/none", TOKEN, "", "no such repository"),
        ("embeddings 比赛 --model me/private", "", "", "hf auth login"),
        ("embeddings 比赛 --model me/private --revision v9", TOKEN, "", "no such revision"),
        ("embeddings 比赛 --model me/private", TOKEN, "/", "cannot be reached"),
        ("push bundled me/new", "", "", "needs a token"),
        ("push bundled me/new", "hf_wrong", "", "refused the token"),
        ("push bundled me/private", TOKEN, "/commit/", "request failed"),
        ("train --data none.jsonl --output-dir out --push-to-hub me/new", "", "", "needs a token"),
    ],
)
def test_what_goes_wrong_is_named(hub, run, monkeypatch, no_waiting, command, token, drops, message):
    hub.repos["model", "me/private"], hub.drops = Repository(private=True), drops
    monkeypatch.setenv("HF_TOKEN", token)
    status, _, err = run(*command.split())
    assert status == 1
    assert message in err.splitlines()[-1]
    assert not hub.repos["model", "me/private"].files


def test_a_mistyped_path_is_not_sent_to_the_hub(hub, run, tmp_path):
    (tmp_path / "runs").mkdir()
    assert "no such model folder" in run("embeddings", "比赛", "--model", "runs/mine")[2]
    for path in ("runs/corpus", "data/train.jsonl"):
        assert "No such file" in run("generate", path)[2]
    assert not hub.requests


def test_a_dataset_on_the_hub(hub, tmp_path):
    rows = made_up_matches(3)
    hub.repos["dataset", "me/matches"] = repo = Repository(private=False)
    repo.commit({"test.jsonl": write_jsonl(tmp_path / "a", rows).read_bytes()})
    assert load_split("me/matches").to_list() == rows


def test_a_space_holds_the_demo_and_the_model(hub, run, tmp_path, bundled, articles):
    shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    assert run("push", "model", "me/demo", "--space")[0] == 0
    space = hub.repos["space", "me/demo"]
    assert space.private
    assert yaml.safe_load(space.files["README.md"].split(b"---")[1])["sdk"] == "gradio"
    assert b"rjieba" in space.files["requirements.txt"]
    for name, data in space.files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with subprocess.Popen([sys.executable, "-u", "app.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as app:
        try:
            url = next(line for line in app.stdout if "http://127.0.0.1" in line).split()[-1]
            assert call(url, "headline", articles[0], None, "") == bundled.write(articles[:1])[0]
        finally:
            app.kill()
