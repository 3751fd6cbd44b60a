import csv
import json

import pytest
from conftest import ROOT, write_jsonl
from openpyxl import load_workbook

from datasets_scripts.files import InputError
from datasets_scripts.formats import read_rows
from datasets_scripts.output import write_rows
from datasets_scripts.predictions import read_predictions
from modeling_bilstm_attn.predictors import streaming


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_rows_order_and_columns_are_kept(run, bundled, articles, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(streaming, "CHUNK", 2)
    texts = [articles[0], "", articles[4], "No Chinese here at all.", articles[2]]
    with (tmp_path / "in.csv").open("w", encoding="gb18030", newline="") as file:
        csv.writer(file).writerows(
            [["ID", "正文", "Headline"], *([f"00{i}", text, "NA"] for i, text in enumerate(texts))]
        )
    status, out, err = run("generate", tmp_path / "in.csv", "--output", output := tmp_path / f"out{suffix}")
    assert (status, out) == (1, "")
    assert all(part in err for part in ("in.csv:3: the article is empty", "language", "2 of 5 rows"))
    a, b, c = bundled.write(texts[::2])
    assert [row.fields for row in read_rows(output)] == [
        {"ID": f"00{i}", "正文": text, "Headline": "NA", "generated_headline": headline}
        for i, (text, headline) in enumerate(zip(texts, [a, "", b, "", c], strict=True))
    ]
    assert read_predictions(output, 5) == [a, "", b, "", c]


def test_a_bad_line_keeps_its_place_on_standard_output(run, bundled, articles, tmp_path):
    good = json.dumps({"text": articles[0]})
    (tmp_path / "a.jsonl").write_text(f'{{"id": 1}}\n{good}\n{{"text": \n{good}\n')
    status, out, err = run("generate", tmp_path / "a.jsonl")
    assert (status, out.splitlines()) == (1, ["", *bundled.write(articles[:1])] * 2)
    assert "a.jsonl:3: not valid JSON" in err


def test_suggestions_get_columns(run, bundled, articles, tmp_path):
    run("generate", ROOT / "examples/football.txt", "--num", 2, "--output", tmp_path / "a.jsonl")
    row = json.loads((tmp_path / "a.jsonl").read_text("utf-8"))
    assert [row["headline"], row["headline_2"]] == [one.headline for one in bundled.suggest(articles[4:5], 2)[0]]
    assert row["headline_score"] >= row["headline_2_score"]


ROWS = [
    {"=名": "=1+1", "n": -3.5, "list": ["甲"]},
    {"=名": "@SUM(A1)", "n": "-7", "late": "a\x0bb_x0041_", "id": 2**60},
]


def test_text_stays_text_in_a_csv(tmp_path):
    write_rows(tmp_path / "a.csv", ROWS)
    assert (tmp_path / "a.csv").read_bytes().decode().split("\r\n") == [
        "\ufeff'=名,n,list,late,id",
        '\'=1+1,-3.5,"[""甲""]",,',
        f"'@SUM(A1),-7,,a\x0bb_x0041_,{2**60}",
        "",
    ]


def test_text_stays_text_in_a_workbook(tmp_path):
    write_rows(tmp_path / "a.xlsx", ROWS)
    sheet = load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("=1+1", "s"), (-3.5, "n")]
    assert sheet["E3"].value == str(2**60)
    write_rows(tmp_path / "a.xlsx", [{"article": ROWS[1]["late"]}])
    assert next(read_rows(tmp_path / "a.xlsx")).article == ROWS[1]["late"]
    with pytest.raises(InputError, match=r"a.xlsx:2: an Excel cell holds"):
        write_rows(tmp_path / "a.xlsx", [{"article": "长" * 40_000}])


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_a_file_appears_whole_or_not_at_all(tmp_path, suffix):
    def interrupted():
        yield from ROWS
        raise KeyboardInterrupt

    (path := tmp_path / f"a{suffix}").write_text("before")
    with pytest.raises(KeyboardInterrupt):
        write_rows(path, interrupted())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "before")]


def test_the_input_is_never_replaced_under_another_name(run, examples, tmp_path):
    before = write_jsonl(tmp_path / "a.jsonl", examples).read_bytes()
    (tmp_path / "b.jsonl").symlink_to("a.jsonl")
    assert run("generate", tmp_path / "b.jsonl", "--output", tmp_path / "a.jsonl")[0] == 1
    assert (tmp_path / "a.jsonl").read_bytes() == before
