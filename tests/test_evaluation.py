import subprocess
import sys

import pytest
from conftest import ROOT

from modeling_bilstm_attn.evaluation.metric import ChineseRouge
from modeling_bilstm_attn.evaluation.report import build_report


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
    report = build_report(["央行降息", "股指涨了8点"] * 50, ["央行降息"] * 100, ["本报讯 央行降息。"] * 100)
    assert report["rouge1"] == 50
    assert report["interval"]["rouge1"] == pytest.approx([50 - 1.96 * 5, 50 + 1.96 * 5], abs=1.5)
    assert report["lead"]["rouge1"] == pytest.approx(800 / 9)
    assert {fault: n for fault, n in report["faults"].items() if n} == {"figure": 50}
    assert not any(report["editors_faults"].values())


def test_the_script_does_not_hide_the_library():
    code = "import evaluate; from evaluate.module import Metric; print(evaluate.Metric is Metric)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "True"
