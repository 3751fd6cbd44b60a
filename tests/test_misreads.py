"""Ordinary files that are easy to misread: each gives the clean file's rows, or a refusal whose advice works."""

import logging
from dataclasses import replace
from datetime import datetime

import pandas as pd
import pytest
from conftest import load_pairs
from datasets import ClassLabel, Dataset
from openpyxl import Workbook

from datasets_scripts.files import InputError
from datasets_scripts.formats import read_file, read_rows
from datasets_scripts.predictions import read_predictions
from datasets_scripts.rows import ReadOptions

NEWS, LABELLED = ReadOptions(), ReadOptions(task="classification")
BANK = "央行今天宣布降息0.25个百分点，一年期利率降至3.1%。"
MATCH = "英超第28轮，阿森纳主场3-1逆转切尔西，取得5连胜。"
CRASH = "昨天一列火车在山区脱轨，造成3人受伤，线路已恢复通行。"
REVIEWS = [
    (label, f"这{thing}{verdict}")
    for thing in ("本书", "部电影", "家旅馆", "台电脑", "首歌", "家餐厅")
    for label, verdict in (("1", "很好，我很喜欢"), ("0", "太差，我很失望"))
]
REVIEWS_TSV = "".join(f"{label}\t{text}\n" for label, text in REVIEWS)


@pytest.fixture
def save(tmp_path, caplog):
    """Writes files by name, and gives the first."""
    caplog.set_level(logging.INFO)

    def write(files, encoding="utf-8"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / next(iter(files))

    return write


def texts(path, options=NEWS, split=None):
    return [row.article for row in read_rows(path, split, options)]


@pytest.mark.parametrize("header", ["label\ttext_a\n", "评论集\n\n标签\t留言\n", ""])
@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
def test_one_known_name_makes_a_header(save, name, header):
    assert load_pairs(save({name: header + REVIEWS_TSV}), options=LABELLED) == REVIEWS


@pytest.mark.parametrize("header", ["id,comment\n", ""])
def test_answers_are_not_a_line_late(save, header):
    path = save({"a.csv": header + "1,good great\n2,so bad awful\n"})
    assert texts(path, LABELLED) == ["good great", "so bad awful"]


@pytest.mark.parametrize(
    "names", [("polarity", "tweet"), ("情绪", "留言"), ("0", "1"), ("Happy?", "What did you think, and why?")]
)
def test_a_header_of_unknown_names_is_never_data(save, names):
    path = save({"a.tsv": "\t".join(names) + "\n" + REVIEWS_TSV})
    with pytest.raises(InputError, match=r"a.tsv:1: .*--text-column"):
        load_pairs(path, options=LABELLED)
    if names[0] != "0":
        assert load_pairs(path, options=replace(LABELLED, answer_column=names[0], article_column=names[1])) == REVIEWS


def test_a_pair_of_sentences_is_not_halved(save):
    with pytest.raises(InputError, match="among 'label', 'text_a', 'text_b'; name it with --text-column"):
        texts(save({"a.csv": "label,text_a,text_b\n1,good,fine\n"}), LABELLED)


@pytest.mark.parametrize("label", ["review", "id"])
def test_a_label_that_is_a_columns_name_is_no_header(save, label):
    rows = [("news", "Rates fell."), ("news", "Rates rose."), (label, "A dull film, and long.")]
    assert load_pairs(save({"a.tsv": "".join("\t".join(row) + "\n" for row in rows)}), options=LABELLED) == rows


@pytest.mark.parametrize(
    ("text", "columns"), [("pos,good\nneg,bad film\n", {}), ("7,good,pos\n8,bad film,neg\n", {"article_column": "2"})]
)
def test_the_advice_for_a_table_with_no_header_works(save, text, columns):
    with pytest.raises(InputError, match="--format headless"):
        texts(path := save({"a.csv": text}), LABELLED)
    assert texts(path, replace(LABELLED, format="headless", **columns)) == ["good", "bad film"]


def test_no_option_is_advised_that_cannot_help(save):
    with pytest.raises(InputError, match=r"no label column among 'id', 'text'; add one$"):
        load_pairs(save({"a.csv": "id,text\n1,good\n"}), options=LABELLED)
    with pytest.raises(InputError, match=r"looked for 'generated_headline', 'headline'$"):
        read_predictions(save({"b.csv": "id,guess\n1,good\n"}), 1)


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ([BANK, MATCH], NEWS),
        ([BANK + CRASH, MATCH + MATCH], NEWS),
        (["a good great film", "an awful boring film", "bad dull story"], LABELLED),
        ([text for _, text in REVIEWS], LABELLED),
    ],
)
def test_one_line_texts_are_not_merged(save, lines, options):
    with pytest.raises(InputError, match="--format lines"):
        texts(path := save({"a.txt": "\n".join(lines) + "\n"}), options)
    assert texts(path, replace(options, format="lines")) == lines


@pytest.mark.parametrize(
    "text",
    [
        f"　　{BANK}\n　　{CRASH}",
        f"{BANK}\n\n{CRASH}",
        f"央行宣布降息\n{BANK}",
        f"{BANK}\n此外，准备金率不变。",
        "<p>甲</p>\n<p>乙</p>",
    ],
)
def test_paragraphs_are_one_article(save, text):
    assert texts(save({"a.txt": text})) == [text]


@pytest.mark.parametrize(
    ("encoding", "found", "rows"),
    [
        ("cp1252", "cp1252", [("neg", "I don’t like it"), ("pos", "It’s great")]),
        ("big5", "big5", [("天氣", "颱風來襲，明天全台各地將有豪雨。"), ("體育", "中華隊今天擊敗日本隊")]),
        ("gbk", "gb18030", [("pos", "plain " * 60_000 + "end"), ("财经", BANK)]),
        (
            "gbk",
            "gb18030",
            [("正面", "It’s a great film and I would see it again"), ("负面", "Dull and far too long")] * 9,
        ),
        ("utf-16-le", "utf-16-le", [("pos", "It’s great"), ("neg", "Dull and far too long")]),
    ],
)
def test_other_encodings_are_read_and_logged(save, caplog, encoding, found, rows):
    path = save({"a.csv": "label,text\r\n" + "".join(",".join(row) + "\r\n" for row in rows)}, encoding)
    assert load_pairs(path, options=LABELLED) == rows
    assert f"read as {found}" in caplog.text


def test_a_folder_logs_each_encoding_once(save, tmp_path, caplog):
    text = "颱風警報發布後，臺灣鐵路與高鐵調整營運，縣市政府陸續宣布停課。"
    save({"1.txt": text, "2.txt": text}, "big5")
    save({"3.txt": text, "4.txt": "plain"})
    assert texts(tmp_path) == [text, text, text, "plain"]
    assert caplog.text.count("read as") == 1


@pytest.mark.parametrize("name", ["train-crash.txt", "train.txt", "train-test.txt", "train/1.txt"])
def test_an_article_about_a_train_is_no_split(save, tmp_path, name):
    save({"arsenal.txt": MATCH, "bank/1.txt": BANK, name: CRASH})
    assert texts(tmp_path) == [MATCH, BANK, CRASH]


@pytest.mark.parametrize("under", ["", "train/"])
def test_a_class_called_train_is_no_split(save, tmp_path, under):
    rides = {f"{under}{kind}/{n}.txt": (kind, f"{kind} ride {n}") for kind in ("bus", "car", "train") for n in (1, 2)}
    save({name: text for name, (_, text) in rides.items()})
    assert load_pairs(tmp_path, "train", LABELLED) == list(rides.values())


def test_folders_of_texts_and_of_shards_are_splits(save, tmp_path):
    save({"train/1.txt": BANK, "test/part-0.csv": f"text\n{MATCH}\n", "test/part-1.csv": f"text\n{CRASH}\n"})
    save({"extra/1.txt": CRASH})
    assert (texts(tmp_path, split="train"), texts(tmp_path, split="test")) == ([BANK], [MATCH, CRASH])


@pytest.mark.parametrize("kept", ["a.txt", "test.csv"])
def test_what_a_folder_leaves_out_is_named(save, tmp_path, caplog, kept):
    save({kept: f"text\n{BANK}" if kept == "test.csv" else BANK, "b.docx": "?", "more.csv": "?", "deep/er/c.txt": "?"})
    assert texts(tmp_path) == [BANK]
    assert all(part in caplog.text for part in ("3 left out", "b.docx", "more.csv", "deep"))


@pytest.mark.parametrize(
    "names", [("train.src", "train.tgt"), ("src-train.txt", "tgt-train.txt"), ("train.source", "train.target")]
)
def test_parallel_files(save, tmp_path, caplog, names):
    source = save(dict(zip(names, [f"{BANK}\n{CRASH}\n{MATCH}\n", "央行降息\n\n阿森纳逆转\n\n"], strict=True)))
    assert load_pairs(tmp_path, "train") == load_pairs(source) == [("央行降息", BANK), ("阿森纳逆转", MATCH)]
    assert "left out" not in caplog.text
    save({names[1]: "央行降息\n阿森纳逆转\n"})
    with pytest.raises(InputError, match=f":3: {names[1]} ends before"):
        load_pairs(source)


def test_a_source_alone_has_articles_but_no_titles(save):
    path = save({"test.src": f"{BANK}\n{MATCH}\n"})
    assert texts(path) == [BANK, MATCH]
    with pytest.raises(InputError, match=r"no \.tgt"):
        load_pairs(path)


def test_toutiao(save):
    rows = [("news_sports", "白石队主场两球取胜"), ("news_finance", '"青川"银行,下调存款利率')] * 2
    lines = [f"900{n}_!_103_!_{label}_!_{text}_!_{'足球,联赛' * (n % 2)}\n" for n, (label, text) in enumerate(rows)]
    assert load_pairs(save({"a.txt": "".join(lines)}), options=LABELLED) == rows
    with pytest.raises(InputError, match=r"a\.txt:2: expected id_!_"):
        load_pairs(save({"a.txt": lines[0] + "9001_!_103\n"}), options=LABELLED)


def test_parquets_classes_are_read_by_name(tmp_path):
    rows = Dataset.from_dict({"label": [0, 1, -1], "text": ["a", "b", "c"]})
    rows.cast_column("label", ClassLabel(names=["neg", "pos"])).to_parquet(tmp_path / "a.parquet")
    assert load_pairs(tmp_path / "a.parquet", options=LABELLED) == [("neg", "a"), ("pos", "b")]


@pytest.mark.parametrize(
    ("index", "column", "expected"),
    [
        (
            pd.period_range("2024-03-11", periods=2, freq="D", name="t"),
            "t",
            [datetime(2024, 3, 11), datetime(2024, 3, 12)],
        ),
        (pd.period_range("2024-12", periods=2, freq="M", name="t"), "t", [datetime(2024, 12, 1), datetime(2025, 1, 1)]),
        (pd.RangeIndex(2023, 2025, name="year"), "year", [2023, 2024]),
        (pd.Index([7, 2]), "flow", [1.5, 2.5]),
    ],
)
def test_parquets_periods_and_index(tmp_path, index, column, expected):
    pd.DataFrame({"flow": [1.5, 2.5]}, index).to_parquet(tmp_path / "a.parquet", index=None if index.name else True)
    rows = [row.fields for row in read_file(tmp_path / "a.parquet", NEWS, False)]
    assert rows == [{"flow": flow, column: value} for flow, value in zip([1.5, 2.5], expected, strict=True)]


def test_a_sheet_is_read_as_it_shows(tmp_path):
    sheet = (book := Workbook()).active
    rows = [[123, "pos", "good one"], [45, None, "good two"], [5550123, "neg", "bad one"], [7, None, "bad two"]]
    for cells in [["text"], ["id", "label", "text"], *rows, [8, None, "unlabelled"]]:
        sheet.append(cells)
    for area in ("A1:C1", "B3:B4", "B5:B6"):
        sheet.merge_cells(area)
    for cell, pattern in {"A3": "000000", "A4": "000000;@", "A5": r"0000\-0000"}.items():
        sheet[cell].number_format = pattern
    book.save(tmp_path / "a.xlsx")
    found = [(row.fields["id"], row.fields["label"]) for row in read_rows(tmp_path / "a.xlsx", options=LABELLED)]
    assert found == [("000123", "pos"), ("000045", "pos"), ("0555-0123", "neg"), (7, "neg"), (8, "")]
