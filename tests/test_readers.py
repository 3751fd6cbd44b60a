import bz2
import csv
import gzip
import io
import json
import logging
import lzma

import pytest
from conftest import made_up_matches, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from datasets_scripts.corpus import load_corpus, load_file, load_split
from datasets_scripts.files import InputError
from datasets_scripts.formats import read_articles, read_predictions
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
    "cnews.txt": "".join(f"体育\t{row['title']}新浪体育讯{row['article']}\n" for row in ROWS),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(FILES[name], encoding, newline=newline)
    assert load_file(tmp_path / name).to_list() == ROWS


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed(tmp_path, suffix, module):
    path = tmp_path / f"a.tsv{suffix}"
    path.write_bytes(module.compress(RAW_TSV.encode()))
    assert load_file(path).to_list() == ROWS
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=path.name):
        load_file(path)


cells = st.text('夺冠,;"\n a1', min_size=1).map(lambda text: f"队{text}胜")


@given(st.lists(st.fixed_dictionaries({"article": cells, "title": cells}), min_size=1), st.sampled_from("\t,;"))
def test_tables_as_a_spreadsheet_writes_them(tmp_path, rows, separator):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "article", "title"], delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    assert load_file(tmp_path / "a.csv").to_list() == rows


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
    for part in ("kept 1 of 4", "not sports (first on line 2)", "no 新浪体育讯 (first on line 3)", 'no "title"'):
        assert part in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"title": "a", "article": "b"}\n{"title": ', "a.jsonl:2: not valid JSON"),
        ("a.jsonl", b'{"title": 3, "article": "b"}', 'a.jsonl:1: "title" must be a string'),
        ("a.jsonl", b'{"title": "\\ud83d", "article": "b"}', "a.jsonl:1: .*surrogate"),
        ("a.jsonl", b'{"headline": "a", "article": "b"}', 'no usable row; 1 skipped: no "title"'),
        ("a.tsv", b"a\tb\nc\td\te\n", "a.tsv:2: found 3 column"),
        ("a.tsv", b"a long article\ta title\n", "put the title first"),
        ("a.tsv", b"title\ttext\tbody\na\tb\tc\n", "a.tsv:1: more than one column"),
        ("a.tsv", b"", "no usable row"),
        ("a.tsv", b"\x89PNG\x00\xff\xff\x00", "not text"),
    ],
)
def test_bad_input_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_file(tmp_path / name)


def test_missing_validation_is_split_off_by_seed(tmp_path):
    path = write_jsonl(tmp_path / "all.jsonl", made_up_matches(100) * 2)
    corpus = load_corpus([path, path], seed=1)
    assert (len(corpus["train"]), len(corpus["validation"])) == (380, 10)
    assert not set(corpus["train"]["article"]) & set(corpus["validation"]["article"])
    assert load_corpus([path], 1)["validation"][:] == corpus["validation"][:] != load_corpus([path], 2)["validation"][:]


def test_a_folder_of_splits_never_trains_on_the_others(tmp_path):
    for name, count in {"cnews.train.jsonl": 7, "Dev.jsonl": 3, "test.jsonl": 2, "latest.jsonl": 50}.items():
        write_jsonl(tmp_path / name, made_up_matches(count))
    assert load_corpus([tmp_path]).num_rows == {"train": 7, "validation": 3}


def test_a_changed_file_is_read_again(tmp_path):
    for seed in (1, 2):
        rows = made_up_matches(3, seed)
        assert load_file(write_jsonl(tmp_path / "a.jsonl", rows)).to_list() == rows


def test_a_text_file_is_one_article_and_json_lines_are_many(tmp_path):
    (tmp_path / "one.txt").write_text("第一段。\n第二段。\n", "gbk")
    assert [text for _, text in read_articles(tmp_path / "one.txt")] == ["第一段。\n第二段。\n"]
    assert [text for _, text in read_articles(write_jsonl(tmp_path / "many.txt", ROWS))] == [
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
