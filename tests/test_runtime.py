"""ONNX Runtime against torch, and graphs that must never be stale."""

import copy
import json
import shutil

import pytest
import torch
from conftest import DATA, ROOT, load_pairs, needs_data
from safetensors.torch import load_file, save_file

from bilstm_attn_cli.main import main
from modeling_bilstm_attn import DEFAULT_MODEL, HeadlineWriter

OPTIONS = [{}, {"max_chars": 14}, {"prefix": "快讯："}, {"prefix": "萨卡", "max_chars": 20}]


def both(folder):
    writer = HeadlineWriter.from_pretrained(folder)
    assert not writer.runs_on_torch
    return writer, writer.on_torch


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", str(folder / "float32")]) == main(["export", "--int8", str(folder / "int8")]) == 0
    return folder


@pytest.mark.parametrize("style", ["cut", "free"])
@pytest.mark.parametrize("graphs", ["committed", "new"])
def test_it_gives_torchs_headlines(exported, articles, style, graphs):
    onnx, reference = both(DEFAULT_MODEL if graphs == "committed" else exported / "float32")
    texts = [*articles, "赢", "。", articles[0] * 9, "王龑😀" * 300]
    for options in OPTIONS:
        options = options | {"style": style, "check": False}
        assert onnx.write(texts, **options) == reference.write(texts, **options)
    ours, theirs = (
        [one for some in writer.suggest(articles, 3, style=style) for one in some] for writer in (onnx, reference)
    )
    assert ours == [(headline, pytest.approx(score, abs=1e-4)) for headline, score in theirs]
    assert not onnx.runs_on_torch


@needs_data
def test_and_on_real_articles():
    articles = [article for _, article in load_pairs(DATA / "wide", "validation")][:100]
    onnx, reference = both(DEFAULT_MODEL)
    assert onnx.write(articles, check=False) == reference.write(articles, check=False)


def test_int8_is_near_and_no_headline_depends_on_its_batch(exported, articles):
    small, reference = both(exported / "int8")
    for style in ("cut", "free"):
        headlines = small.write(articles, style=style)
        assert headlines == [small.write([article], style=style)[0] for article in articles]
        assert sum(map(str.__eq__, headlines, reference.write(articles, style=style))) >= 3
    assert small.suggest(articles[:1], 1) != both(exported / "float32")[0].suggest(articles[:1], 1)


@pytest.mark.parametrize("design", [{"attention_type": "additive", "has_cuts": True, "style": "cut"}, {}])
def test_other_shapes_export(run, make_model, tokenizer, articles, tmp_path, design):
    HeadlineWriter(make_model(**design), tokenizer).save_pretrained(tmp_path / "model")
    assert HeadlineWriter.from_pretrained(tmp_path / "model").runs_on_torch
    assert run("export", "--model", tmp_path / "model", tmp_path / "out")[0] == 0
    onnx, reference = both(tmp_path / "out")
    assert onnx.write(articles, check=False) == reference.write(articles, check=False)


def test_a_model_of_the_first_format_exports(run, tmp_path):
    expected = json.loads((ROOT / "tests/saved/format-1/expected.json").read_text("utf-8"))
    run("export", "--model", ROOT / "tests/saved/format-1", tmp_path)
    assert both(tmp_path)[0].write(expected) == list(expected.values())


def test_weights_changed_in_memory_are_followed(articles):
    writer = HeadlineWriter.from_pretrained()
    before = writer.write(articles)
    torch.nn.init.normal_(writer.model.get_input_embeddings().weight)
    assert writer.write(articles) != before


@pytest.mark.parametrize("kind", ["float32", "int8"])
def test_weights_changed_on_disk_are_followed(exported, articles, tmp_path, caplog, kind):
    folder = shutil.copytree(exported / kind, tmp_path / kind)
    weights = load_file(folder / "model.safetensors")
    weights["encoder.embeddings.weight"] = weights["encoder.embeddings.weight"].flip(0)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    onnx, reference = both(folder)
    assert onnx.write(articles) == reference.write(articles) != both(exported / kind)[0].write(articles)
    assert ("not used" in caplog.text) == (kind == "int8")


def test_what_needs_torch_is_left_to_it_and_not_exported(run, bundled, articles, tmp_path):
    model = copy.deepcopy(bundled.model)
    model.generation_config.repetition_penalty = 1.5
    HeadlineWriter(model, bundled.tokenizer).save_pretrained(tmp_path / "model")
    assert HeadlineWriter.from_pretrained(tmp_path / "model").runs_on_torch
    status, _, err = run("export", "--model", tmp_path / "model", tmp_path / "out")
    assert (status, "repetition_penalty" in err, sorted(tmp_path.iterdir())) == (1, True, [tmp_path / "model"])


def test_export_replaces_nothing(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    status, _, err = run("export", tmp_path)
    assert (status, "already exists" in err, len(list(tmp_path.iterdir()))) == (1, True, 1)


def test_a_damaged_graph_gets_one_line(run, exported, tmp_path):
    folder = shutil.copytree(exported / "float32", tmp_path / "model")
    (folder / "onnx/step_cuts.onnx").write_bytes(b"half")
    status, _, err = run("generate", "--model", folder, ROOT / "examples/football.txt")
    assert (status, "export the model again" in err) == (1, True)


def test_the_graphs_go_to_the_hub_and_back(hub, run, exported, articles):
    assert run("push", exported / "int8", "me/small")[0] == 0
    assert both("me/small")[0].suggest(articles, 1) == both(exported / "int8")[0].suggest(articles, 1)
