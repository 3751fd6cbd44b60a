import html
import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from conftest import ROOT, made_up_matches, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import evaluate
from modeling_bilstm_attn import DEFAULT_MODEL, ROUGE
from modeling_bilstm_attn.core.text_words import cut
from modeling_bilstm_attn.evaluation.chinese_rouge import ChineseRouge
from modeling_bilstm_attn.evaluation.report import build_report
from modeling_bilstm_attn.evaluation.rouge import KINDS, rouge_scores


def report_of(headlines, titles, articles):
    return build_report(rouge_scores(headlines, titles), headlines, titles, articles)


@pytest.mark.parametrize(
    ("prediction", "unit", "expected"),
    [
        ("央行降息", "char", [100, 100, 100]),
        ("央行 降息", "word", [100, 100, 100]),
        ("", "char", [0, 0, 0]),
        ("。", "word", [0, 0, 0]),
        ("降息央行了", "char", [800 / 9, 400 / 7, 400 / 9]),  # 4 characters, 2 pairs and a run of 2 are shared
        ("央行加息", "word", [50, 0, 50]),
    ],
)
def test_rouge_against_worked_values(prediction, unit, expected):
    result = ChineseRouge().compute(predictions=[prediction], references=["央行降息"], unit=unit)
    assert [result[kind] for kind in ("rouge1", "rouge2", "rougeL")] == pytest.approx(expected)
    assert result["unit"] == unit


def test_report():
    report = report_of(["央行降息", "股指涨了8点"] * 50, ["央行降息"] * 100, ["本报讯 央行降息。"] * 100)
    assert report["rouge1"] == 50
    assert report["interval"]["rouge1"] == pytest.approx([50 - 1.96 * 5, 50 + 1.96 * 5], abs=1.5)
    assert report["lead"]["rouge1"] == pytest.approx(800 / 9)
    assert {fault: n for fault, n in report["faults"].items() if n} == {"figure": 50}
    assert not any(report["editors_faults"].values())


def test_the_script_does_not_hide_the_library():
    code = "import evaluate; from evaluate.module import Metric; print(evaluate.Metric is Metric)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "True"


@given(*[st.text("央行降息 了a。", max_size=12)] * 2, st.sampled_from(["char", "word"]))
def test_rouge_equals_googles_scorer(prediction, reference, unit):
    split = list if unit == "char" else cut
    units = SimpleNamespace(tokenize=lambda text: [token for token in split(text) if token != " "])
    expected = RougeScorer(KINDS, tokenizer=units).score(reference, prediction)
    assert rouge_scores([prediction], [reference], unit)[0] == pytest.approx(
        [100 * expected[k].fmeasure for k in KINDS]
    )


def test_it_loads_and_combines_as_any_metric():
    texts = {"predictions": ["央行降息"], "references": ["央行加息"]}
    assert evaluate.load(ROUGE).compute(**texts)["rouge1"] == 75
    both = evaluate.combine({"loaded": evaluate.load(ROUGE), "built": ChineseRouge()}).compute(**texts)
    assert both["loaded_rouge1"] == both["built_rouge1"] == 75


def test_scores_by_length():
    report = report_of(["央行降息", "天气"], ["央行降息"] * 2, ["央行降息。", "央行降息。" * 60])
    assert [(one["characters"], one["articles"], one["rouge1"]) for one in report["by_length"]] == [
        ("0-249", 1, 100),
        ("250-499", 1, 0),
    ]


@pytest.fixture
def page_of(run, tmp_path, monkeypatch):
    """The text of the page that `evaluate --report` writes."""
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "a.jsonl", made_up_matches(2))

    def page_of(*options):
        assert run("evaluate", "--data", "a.jsonl", *options, "--report", "report.html")[0] == 0
        return " ".join(html.unescape(re.sub("<[^>]*>", "", (tmp_path / "report.html").read_text("utf-8"))).split())

    return page_of


def test_the_page_says_what_was_scored_and_what_was_not(page_of, tmp_path):
    (tmp_path / "news").mkdir()
    odd = [{"title": "", "article": "国足赢了。"}] * 3 + [{"title": "A win", "article": "Only English."}]
    write_jsonl(tmp_path / "news/train.jsonl", made_up_matches(1))
    write_jsonl(tmp_path / "news/test.jsonl", made_up_matches(4) + odd)
    page = page_of("--data", "news", "--style", "free", "--unit", "word")
    assert "Written by the bundled model, in the free style. It could not read 1 of the articles" in page
    assert "a.jsonl: 2 scored, none skipped" in page
    assert re.search("news, the test split: 5 scored. 3 of 8 rows were skipped.* 3: no title", page)
    assert "ROUGE-1 counts single words" in page
    assert "The rules are forced on the model" in page


def test_the_page_claims_no_rules_that_were_not_forced(page_of, tmp_path):
    (tmp_path / "theirs.txt").write_text("一队获胜\n二队获胜\n", "utf-8")
    settings = shutil.copytree(DEFAULT_MODEL, tmp_path / "loose") / "generation_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"guarantees": False, "num_beams": 1}))
    theirs, loose = page_of("--predictions", "theirs.txt"), page_of("--model", "loose", "--style", "free")
    assert "Read from theirs.txt" in theirs
    assert re.search("Written by the model loose.*rules turned off", loose)
    assert "forced on the model" not in theirs + loose
