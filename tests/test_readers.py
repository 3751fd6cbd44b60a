import bz2
import csv
import gzip
import io
import json
import logging
import lzma

import pytest
from conftest import made_up_matches, write_jsonl
from datasets import Dataset, DatasetDict
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from datasets_scripts import files
from datasets_scripts.corpus import load_corpus, load_split
from datasets_scripts.files import InputError
from datasets_scripts.formats import read_rows
from datasets_scripts.predictions import read_predictions
from datasets_scripts.rows import ReadOptions
from datasets_scripts.vectors import read_vectors

ROWS = [
    {"title": '"青川"队 夺冠', "article": "青川队夺冠，\u2028全城欢庆。"},
    {"title": "NA", "article": "主帅宣布退役。"},
]
RAW_TSV = "".join(f"{row['title']}\t{row['article']}\n" for row in ROWS)
FILES = {
    "a.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n\n" for row in ROWS),
    "headless.tsv": RAW_TSV,
    "titled.tsv": "体育稿件\n\nTitle\tARTICLE\n" + RAW_TSV,
    "chinese.tsv": "标题\t正文\n" + RAW_TSV,
    "list.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"data": ROWS}, ensure_ascii=False),
    "excel.csv": "稿件;;\n;;\nID;Summary;Content\n"
    '1;"""青川""队 夺冠";青川队夺冠，\u2028全城欢庆。\n;;\n2;NA;主帅宣布退役。\n',
    "lcsts.txt": "".join(
        f"<doc id=1>\n <human_label>{label}</human_label>\n <summary>\n  {row['title']}\n </summary>\n"
        f" <short_text>\n  {row['article']}\n </short_text>\n</doc>\n"
        for row, label in zip(ROWS * 2, "5321", strict=True)
    ),
    "cnews.csv": "".join(f"体育,{row['title']}新浪体育讯{row['article']},\n" for row in ROWS),
    "trailing.tsv": RAW_TSV.replace("\n", "\t\n"),
    "cnews.txt": "".join(f"体育\t{row['title']}新浪体育讯{row['article']}\n" for row in ROWS),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FILES[name], encoding, newline=newline)
    assert load_split(tmp_path / name).to_list() == ROWS


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed(tmp_path, suffix, module):
    path = tmp_path / f"a.tsv{suffix}"
    path.write_bytes(module.compress(RAW_TSV.encode()))
    assert load_split(path).to_list() == ROWS
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=path.name):
        load_split(path)


cells = st.text('夺冠,;"\n\x85\u2028 a1', min_size=1).map(lambda text: f"队{text}胜")


@given(st.lists(st.fixed_dictionaries({"article": cells, "title": cells}), min_size=1), st.sampled_from("\t,;"))
def test_tables_as_a_spreadsheet_writes_them(tmp_path, monkeypatch, rows, separator):
    monkeypatch.setattr(files, "_BLOCK", 64)  # so that rows and characters straddle blocks
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "article", "title"], delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    assert load_split(tmp_path / "a.csv").to_list() == rows


def test_cnews_says_what_it_skipped(tmp_path, caplog):
    lines = [
        "体育\t青川 夺冠新浪体育讯正文。新浪体育讯后记",
        "娱乐\t新片新浪娱乐讯正文",
        "体育\t记者报道",
        "体育\t新浪体育讯正文",
    ]
    (tmp_path / "cnews.test.txt").write_text("\n".join(lines), "utf-8")
    with caplog.at_level(logging.INFO):
        assert load_split(tmp_path, "test").to_list() == [{"title": "青川 夺冠", "article": "正文。新浪体育讯后记"}]
    for part in ("kept 1 of 4", "--category) (first at", "txt:2)", "no marker", "txt:3)", "no title"):
        assert part in caplog.text
    assert load_split(tmp_path, "test", ReadOptions(categories=("娱乐",)))[0] == {"title": "新片", "article": "正文"}
    assert len(load_split(tmp_path, "test", ReadOptions(categories=("all",)))) == 2
    assert len(list(read_rows(tmp_path))) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"title": "a", "article": "b"}\n{"title": ', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", b'{"title": [], "article": "b"}', 'a.jsonl:1: "title" must be text'),
        ("a.jsonl", b'{"title": "\\ud83d", "article": "b"}', "a.jsonl:1: .*surrogate"),
        ("a.jsonl", b'{"name": "a", "article": "b"}', "a.jsonl:1: no title column among 'name', 'article'"),
        ("a.tsv", b"a\tb\nc\td\te\n", "a.tsv:2: found 3 column"),
        ("a.tsv", b"a long article\ta title\n", "put the title first"),
        ("a.tsv", b"title\ttext\tbody\na\tb\tc\n", "'text', 'body' could each be the article"),
        ("a.csv", b"id,name,story\n1,a,b\n", "a.csv:2: no article column among 'id', 'name', 'story'"),
        ("a.tsv", b"name\tstory\na\t" + b"long " * 9, "no article column among 'name', 'story'"),
        ("a.tsv", b"a\tb\nc\td\xff\n", "a.tsv:2: not text"),
        ("a.json", b'[\n{"title": "a",\n}]', "a.json:3: not valid JSON"),
        ("a.txt", b"<doc id=0>\n<summary>a</summary>", "a.txt:1: expected <doc"),
        ("a.xlsx", b"PK", "a.xlsx: "),
        ("a.parquet", b"PAR1", "a.parquet: "),
        pytest.param("a.csv", b"title,text" + b"," * 20000, "a.csv:1: over the limit of 16,384 columns", id="wide"),
        pytest.param("a.tsv", b"a\t" + b"b" * 2_000_001, "a.tsv:1: the article is over the limit", id="long"),
        ("a.tsv", b"", "no usable row"),
        ("a.tsv", b"\x89PNG\x00\xff\xff\x00", "not text"),
    ],
)
def test_bad_input_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_split(tmp_path / name)


def test_missing_validation_is_split_off_by_seed(tmp_path):
    path = write_jsonl(tmp_path / "all.jsonl", made_up_matches(100) * 2)
    corpus = load_corpus([path, path], seed=1)
    assert (len(corpus["train"]), len(corpus["validation"])) == (380, 10)
    assert not set(corpus["train"]["article"]) & set(corpus["validation"]["article"])
    assert load_corpus([path], 1)["validation"][:] == corpus["validation"][:] != load_corpus([path], 2)["validation"][:]


def test_a_folder_of_splits_never_trains_on_the_others(tmp_path):
    for name, count in {"cnews.train.jsonl": 7, "Dev.jsonl": 3, "test.jsonl": 2, "latest.jsonl": 50}.items():
        write_jsonl(tmp_path / name, made_up_matches(count, seed=count))
    assert load_corpus([tmp_path]).num_rows == {"train": 7, "validation": 3}


def test_a_changed_file_is_read_again(tmp_path):
    for seed in (1, 2):
        rows = made_up_matches(3, seed)
        assert load_split(write_jsonl(tmp_path / "a.jsonl", rows)).to_list() == rows


def test_a_text_file_is_one_article_and_json_lines_are_many(tmp_path):
    (tmp_path / "one.txt").write_text("第一段。\n\n第二段。\n", "gbk")
    assert [row.article for row in read_rows(tmp_path / "one.txt")] == ["第一段。\n\n第二段。\n"]
    assert [row.article for row in read_rows(write_jsonl(tmp_path / "many.txt", ROWS))] == [
        row["article"] for row in ROWS
    ]


@pytest.mark.parametrize("header", [b"", b"\xef\xbb\xbf5 2\r\n"])
def test_vectors(tmp_path, header):
    body = "比赛 1 2 \n\u3000 3 4\n. . 9 9\n其他 7 8\n".encode() + b"\xe6\xaf 5 6\n"
    (tmp_path / "v.bz2").write_bytes(bz2.compress(header + body))
    vectors = read_vectors(tmp_path / "v.bz2", ["比赛", "\u3000", ".", "没有"])
    assert {word: vector.tolist() for word, vector in vectors.items()} == {"比赛": [1, 2], "\u3000": [3, 4]}


@pytest.mark.parametrize("line", ["比赛 1", "比赛 1 2 3", "比赛 1 x", "比赛 1 nan"])
def test_a_bad_vector_is_named(tmp_path, line):
    (tmp_path / "v.txt").write_text(f"其他 1 2\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=r"v.txt:2: expected"):
        read_vectors(tmp_path / "v.txt", ["比赛"])


def test_a_blank_prediction_keeps_its_place(tmp_path):
    (tmp_path / "headlines.txt").write_text("夺冠\n\n退役\n\n \n", "utf-8")
    assert read_predictions(tmp_path / "headlines.txt", 3) == ["夺冠", "", "退役"]


def save_excel(path, rows):
    book = Workbook()
    book.active.append(["说明"])
    sheet = book.create_sheet()
    for cells in (["正文"], [], ["标题", "正文"], *([row["title"], row["article"]] for row in rows)):
        sheet.append(cells)
    book.save(path)


def save_lcsts(path, rows):
    doc = "<doc id=0>\n<summary>\n{title}\n</summary>\n<short_text>\n{article}\n</short_text>\n</doc>\n"
    path.write_text("".join(doc.format(**row) for row in rows), "utf-8")


def save_folder(path, rows):
    (path / "体育").mkdir(parents=True)
    for number, row in enumerate(rows, 8):
        (path / f"体育/{number}.txt").write_text(f"{row['title']}\n　　{row['article']}\n", "utf-8")


SAVERS = {
    "a.xlsx": save_excel,
    "a.txt": save_lcsts,
    "THUCNews": save_folder,
    "a.jsonl": write_jsonl,
    "a.json": lambda path, rows: path.write_text(json.dumps(rows)),
    "a.parquet": lambda path, rows: Dataset.from_list(rows).to_parquet(path),
    "saved": lambda path, rows: Dataset.from_list(rows).save_to_disk(path),
    "splits": lambda path, rows: DatasetDict(test=Dataset.from_list(rows)).save_to_disk(path),
    "cnews.txt": lambda path, rows: path.write_text(
        "".join("体育\t{title}新浪体育讯{article}\n".format(**row).replace("\n", "") + "\n" for row in rows), "utf-8"
    ),
}
words = st.text('夺冠,;"<&\x85\u2028 a1😀').map(lambda text: f"队{text}胜")


@pytest.mark.parametrize("name", SAVERS)
@settings(max_examples=12)
@given(st.lists(st.fixed_dictionaries({"title": words, "article": words}), min_size=1, max_size=4))
def test_every_format_gives_back_its_rows(tmp_path_factory, name, rows):
    SAVERS[name](path := tmp_path_factory.mktemp("rows") / name, rows)
    assert load_split(path).to_list() == rows
    assert [row.article.strip() for row in read_rows(path)] == [row["article"] for row in rows]


@pytest.mark.parametrize("name", ["a.xlsx", "a.jsonl", "a.parquet"])
def test_a_title_that_is_a_number(tmp_path, name):
    SAVERS[name](tmp_path / name, [{"title": 2046, "article": "新片上映。"}])
    assert load_split(tmp_path / name)["title"] == ["2046"]


def test_options_name_the_columns_and_the_encoding(tmp_path):
    (tmp_path / "a.csv").write_text("題目,text,Story\n奪冠,無,青川隊奪冠。\n", "big5")
    options = ReadOptions(encoding="big5", answer_column="題目", article_column="story")
    assert load_split(tmp_path / "a.csv", options=options).to_list() == [{"title": "奪冠", "article": "青川隊奪冠。"}]


def test_one_column_keeps_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text('正文\n共1,200人;夺冠\n"第一段\n第二段"\n', "utf-8")
    assert [row.article for row in read_rows(tmp_path / "a.csv")] == ["共1,200人;夺冠", "第一段\n第二段"]


@pytest.mark.parametrize("lines", [["本报讯 夺冠。", "中新网1月2日电 降息。"], ["夺冠。"] * 400, ["夺冠。" * 200] * 3])
def test_many_articles_are_not_taken_for_one(tmp_path, lines):
    (path := tmp_path / "a.txt").write_text("\n".join(lines), "utf-8")
    with pytest.raises(InputError, match="--format lines"):
        list(read_rows(path))
    assert [row.article for row in read_rows(path, options=ReadOptions("lines"))] == lines
    assert len(list(read_rows(path, options=ReadOptions("text")))) == 1


def test_paragraphs_are_not_joined_in_silence(tmp_path, caplog):
    (tmp_path / "a.txt").write_text("　　夺冠。\n　　降息。", "utf-8")
    with caplog.at_level(logging.INFO):
        list(read_rows(tmp_path / "a.txt"))
    assert "2 lines read as one article" in caplog.text


def test_a_table_saved_as_txt_is_a_table(tmp_path):
    for text in (RAW_TSV, FILES["titled.tsv"]):
        (tmp_path / "a.txt").write_text(text, "utf-16")
        assert [row.article for row in read_rows(tmp_path / "a.txt")] == [row["article"] for row in ROWS]


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 64)
    monkeypatch.setattr(files, "MAX_LINE_CHARS", 200)
    (tmp_path / "a.tsv").write_text("a\tb\n" + "c" * 1000)
    with pytest.raises(InputError, match=r"a.tsv:2: over the limit"):
        load_split(tmp_path / "a.tsv")


def test_rows_that_are_also_in_validation_or_test_are_dropped(tmp_path, caplog):
    rows = made_up_matches(10)
    write_jsonl(tmp_path / "train.jsonl", rows)
    write_jsonl(tmp_path / "dev.jsonl", rows[:1])
    write_jsonl(tmp_path / "test.jsonl", [{"title": "另一个", "article": rows[1]["article"].replace("，", "， ")}])
    with caplog.at_level(logging.INFO):
        assert load_corpus([tmp_path])["train"].to_list() == rows[2:]
    assert "dropped 2 training rows" in caplog.text


def test_a_page_is_one_article_alone_or_in_a_folder(tmp_path):
    pages = {"1.html": "<p>夺冠。</p>\n" * 400, "2.HTM": "<td>甲</td>\t<td>乙</td>\n" * 3, "3.md": "[夺冠](/a)。"}
    for name, text in (pages | {"README.md": "说明"}).items():
        (tmp_path / name).write_text(text, "utf-8")
    assert [row.article for row in read_rows(tmp_path)] == list(pages.values())
    assert [row.article for name in pages for row in read_rows(tmp_path / name)] == list(pages.values())


def test_notes_beside_a_split_are_not_articles(tmp_path):
    write_jsonl(tmp_path / "test.jsonl", ROWS)
    for name in ("notes.md", "report.html"):
        (tmp_path / name).write_text("说明", "utf-8")
    assert [row.article for row in read_rows(tmp_path)] == [row["article"] for row in ROWS]


def test_nlpcc_calls_its_title_a_summarization(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"summarization": "夺冠", "article": "青川队夺冠。"}])
    assert load_split(tmp_path / "a.jsonl")["title"] == ["夺冠"]
