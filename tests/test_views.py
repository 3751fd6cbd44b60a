import re
from pathlib import Path

import pytest
import torch
from conftest import ROOT, has_chinese_font, write_jsonl
from matplotlib import font_manager

from modeling_bilstm_attn import BiLstmAttnClassifierConfig, BiLstmAttnForSequenceClassification, Classifier
from modeling_bilstm_attn.core.rules import FAULTS
from modeling_bilstm_attn.predictors.labels import new_tokenizer
from modeling_bilstm_attn.views.explanation import explain
from modeling_bilstm_attn.views.faults import MEANINGS
from modeling_bilstm_attn.views.pages import render
from modeling_bilstm_attn.views.plots import _legible

FOOTBALL = ROOT / "examples/football.txt"
HOSTILE = "<script>alert(1)</script>青川队昨晚主场3-0战胜白岩队<img src=x onerror=alert(2)>，王龑梅开二度😀。"


needs_font = pytest.mark.skipif(not has_chinese_font(), reason="no Chinese font is installed")


def test_a_copied_name_points_at_its_place(bundled):
    article = f"新浪体育讯　{HOSTILE}" + "比赛结束。" * 300
    explanation = explain(bundled, article, "王龑梅开二度")
    assert "".join(explanation.pieces) + explanation.unread == article
    assert explanation.unread
    word = next(word for word in explanation.words if "龑" in word.text)
    assert explanation.pieces[torch.tensor(word.attention).argmax()] in "王龑"
    assert word.copied > 0.9
    assert sum(word.attention) == pytest.approx(1, abs=0.05)
    assert explain(bundled, article, "官方").words[0].copied == 0


def test_the_page_says_what_its_shading_means(bundled, articles):
    cut = render("explanation.html", explanation=explain(bundled, articles[4], bundled.write(articles[4:5])[0]))
    replayed = render("explanation.html", explanation=explain(bundled, "国足赢了。\n", "官方"))
    assert ("cut from" in cut, "model looked" in cut) == (True, False)
    assert ("cut from" in replayed, "model looked" in replayed) == (False, True)
    assert "did not read" not in replayed


def test_every_fault_has_a_meaning():
    assert MEANINGS.keys() == {*FAULTS}


def test_pages_stand_alone_and_text_stays_text(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(Path("a.jsonl"), [{"title": "<b>青川队获胜", "article": HOSTILE}])
    assert [run("explain", "a.jsonl")[1] for _ in range(2)] == ["explanation.html\n", "explanation-2.html\n"]
    assert run("evaluate", "--data", "a.jsonl", "--report", "report.html")[0] == 0
    for name in ("explanation.html", "report.html"):
        page = Path(name).read_text("utf-8")
        assert "&lt;script&gt;" in re.sub("</?span[^>]*>", "", page)
        assert not re.search("<script|<img|<link|https?:|<b>青", page)
    assert all(part in page for part in ("By the article's length", "The best", "The worst", "&lt;b&gt;青川队获胜"))


@needs_font
@pytest.mark.filterwarnings("error:Glyph")
def test_pictures_have_every_glyph(run, tmp_path):
    assert run("explain", FOOTBALL, "--headline", "$阿森纳$🧿", "--output", tmp_path / "a.png")[0] == 0
    assert run("embeddings", "曼联", "湖人", "比赛", "--plot", tmp_path / "b.png")[0] == 0
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in ("a.png", "b.png"))


def test_with_no_chinese_font_a_picture_is_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    status, _, err = run("explain", FOOTBALL, "--output", tmp_path / "a.png")
    assert (status, "fonts-noto-cjk" in err, list(tmp_path.iterdir())) == (1, True, [])
    assert _legible(["king🧿"])[1] == ["kingU+1F9FF"]


def test_nearest_words_and_analogies(run, tmp_path):
    (tmp_path / "v.txt").write_text("king 1 1 0\nqueen 1 0 1\nman 0 1 0\nwoman 0 0 1\nboy 0 2 0.1\n")
    vectors = "embeddings", "--vectors", tmp_path / "v.txt", "--top", 1
    assert run(*vectors, "man")[1] == "0.999\tboy\n"
    assert run(*vectors, "king", "man", "woman", "--analogy")[1].endswith("\tqueen\n")
    assert {"曼城", "切尔西", "利物浦", "阿森纳"} & set(run("embeddings", "曼联")[1].split())


def test_a_classifiers_embeddings(run, tmp_path):
    vectors = {"good": [1, 0], "fine": [4, 3], "bad": [-1, 0], "don't": [-3, -4], "精": [0, 2], "彩": [2, 0]}
    config = BiLstmAttnClassifierConfig(vocab_size=20, embedding_size=2, head="flat", punctuation=False)
    tokenizer, model = new_tokenizer([" ".join(vectors)] * 2, [], config), BiLstmAttnForSequenceClassification(config)
    for word, vector in vectors.items():
        model.embeddings.weight.data[tokenizer.convert_tokens_to_ids(word)] = torch.tensor(vector)
    Classifier(model, tokenizer).save_pretrained(tmp_path)
    nearest = "embeddings", "--model", tmp_path, "--top", 1
    assert run(*nearest, "Bad")[1] == "0.600\tdon't\n"
    assert run(*nearest, "精彩")[1] == "0.990\tfine\n"
    status, _, err = run(*nearest, "--analogy", "goof", "good", "精神")
    assert (status, "not in the vocabulary: goof, 精神" in err) == (1, True)


def test_a_forecaster_has_no_embeddings(run):
    status, _, err = run("embeddings", "rain", "--model", ROOT / "tests/saved/forecaster-1")
    assert (status, "this model is for forecasting" in err) == (1, True)
