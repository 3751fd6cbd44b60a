import json
import shutil
import subprocess
import sys
import time
from importlib.metadata import version

import pytest
import torch
import yaml
from conftest import ROOT, call, made_up_matches, tiny, write_jsonl
from fake_hub import TOKEN, Repository
from huggingface_hub import ModelCard, RepoCard, constants

from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import DEFAULT_MODEL, Classifier, HeadlineWriter
from modeling_bilstm_attn.core.card import model_card, weights_digest
from modeling_bilstm_attn.hub.pushing import push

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
    best = max(
        history, key=lambda entry: (entry["rouge1"] + entry["rouge2"] + entry["rougeL"]) / 3 + entry["free_rougeL"]
    )
    results = ModelCard(repo.files["README.md"].decode()).data.eval_results
    assert [(one.dataset_name, one.metric_value) for one in results] == [
        ("matches.jsonl", best[kind]) for kind in ("rouge1", "rouge2", "rougeL", "free_rougeL")
    ]

    changed = HeadlineWriter.from_pretrained("me/tiny").model
    torch.nn.init.zeros_(changed.decoder.bridge.weight)
    changed.push_to_hub("me/tiny")
    assert not ModelCard(repo.files["README.md"].decode()).data.eval_results


THEIRS = """---
license: cc-by-nc-4.0
language: [en, zh]
tags: [mine]
extra_gated_prompt: 仅供研究
model-index:
- name: Mine
  results:
  - task: {type: text-classification}
    dataset: {name: Ours, type: custom, split: validation}
    metrics: [{type: f1, value: 12.5}]
---
# 我们的模型

Written with care.
"""
PUSHES = {"command": push, "python": lambda classifier, repo: classifier.model.push_to_hub(repo)}


def scored(accuracy):
    classifier = Classifier.from_pretrained(ROOT / "tests/saved/classifier-1")
    record = {"data": {"a.csv": 1}, "validation": {"accuracy": accuracy, "texts": 9}}
    classifier.model.config.training_runs = [record | {"weights": weights_digest(classifier.model)}]
    return classifier


def with_readme(hub, text, kind="model"):
    repo = hub.repos.setdefault((kind, "me/mine"), Repository(private=True))
    repo.commit(repo.files | {"README.md": text.encode()})
    return repo


def readme(repo):
    return repo.files["README.md"].decode()


def scores(repo):
    return [one.metric_value for one in ModelCard(readme(repo)).data.eval_results]


@pytest.mark.parametrize("way", PUSHES)
def test_a_push_keeps_their_readme_and_renews_its_own_part(hub, way):
    repo = with_readme(hub, THEIRS)
    PUSHES[way](scored(61.5), "me/mine")
    with_readme(hub, (readme(repo) + "\nCite us.\n").replace("\n", "\r\n"))
    PUSHES[way](scored(72.5), "me/mine")
    card, theirs = RepoCard(readme(repo)), RepoCard(THEIRS)
    assert card.text.startswith(theirs.text)
    assert card.text.endswith("\nCite us.\n")
    assert all(card.data[key] == theirs.data[key] for key in ("license", "language", "extra_gated_prompt"))
    assert card.data["tags"] == ["mine", "bilstm-attn", "custom_code"]
    assert (scores(repo), "72.5" in card.text, "61.5" in card.text) == ([12.5, 72.5], True, False)

    with_readme(hub, readme(repo).replace("## Scores", "## Scores, which we doubt"))
    for accuracy in (83.5, 94.5):
        PUSHES[way](scored(accuracy), "me/mine")
    assert ("which we doubt" in readme(repo), "83.5" in readme(repo), scores(repo)) == (True, False, [12.5, 94.5])


def test_an_unmarked_card_of_an_earlier_release_is_renewed(hub):
    model = scored(61.5).model
    metadata, text = model_card(model, model.blurb(), "me/mine", [])
    del metadata["model-index"][0]["results"][0]["dataset"]["config"]
    metadata |= {"license": "mit", "pipeline_tag": "summarization"}
    repo = with_readme(hub, f"---\n{yaml.safe_dump(metadata)}---\n{text}Cite us.\n")
    push(scored(72.5), "me/mine")
    card = ModelCard(readme(repo))
    assert (card.data.license, card.data.pipeline_tag, scores(repo)) == ("mit", "text-classification", [72.5])
    assert ("61.5" in card.text, "Cite us." in card.text) == (False, True)


def test_the_empty_form_of_transformers_is_not_kept(hub):
    (classifier := scored(61.5)).tokenizer.push_to_hub("me/mine")
    assert "More Information Needed" in readme(repo := hub.repos["model", "me/mine"])
    classifier.model.push_to_hub("me/mine", tags=["asked-for"])
    assert "More Information Needed" not in readme(repo)
    assert "asked-for" in ModelCard(readme(repo)).data.tags


@pytest.mark.parametrize(("text", "drops"), [(THEIRS, "README.md"), ("---\nlicense: [\n---\nMine.", "")])
def test_nothing_is_pushed_over_a_readme_that_cannot_be_read(hub, no_waiting, text, drops):
    repo, hub.drops = with_readme(hub, text), drops
    with pytest.raises(ValueError, match=r"request failed|README\.md cannot be read"):
        push(scored(61.5), "me/mine")
    assert repo.files == {"README.md": text.encode()}


def test_a_space_keeps_its_readme(hub, bundled):
    space = with_readme(hub, "---\ntitle: 标题\nlicense: mit\nsdk_version: 1.0.0\n---\nHow to use it.\n", "space")
    push(bundled, "me/mine", space=True)
    card = RepoCard(readme(space))
    assert (card.data["title"], card.data["license"], card.text) == ("标题", "mit", "How to use it.\n")
    assert card.data["sdk_version"] == version("gradio")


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
