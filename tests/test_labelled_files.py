import pytest
from conftest import load_pairs
from datasets import ClassLabel, Dataset

from datasets_scripts.files import InputError
from datasets_scripts.rows import ReadOptions

LABELLED = ReadOptions(task="classification")
PAIRS = [("neg", "A dull film, and long."), ("pos", "这部电影非常精彩，值得一看。")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Reviews\r\n\r\nReview;Sentiment\r\n{0[1]};{0[0]}\r\n;\r\n{1[1]};{1[0]}\r\n"),
        ("a.tsv", "{0[0]}\t{0[1]}\n{1[0]}\t{1[1]}\n"),
        ("a.txt", "{0[1]}\t{0[0]}\n{1[1]}\t{1[0]}\n"),
        ("a.jsonl", '{{"文本": "{0[1]}", "标签": "{0[0]}"}}\n{{"文本": "{1[1]}", "标签": "{1[0]}"}}\n'),
    ],
)
def test_tables(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.format(*PAIRS).encode("gbk"))
    assert load_pairs(tmp_path / name, options=LABELLED) == PAIRS


def test_acl_imdb_folders(tmp_path):
    files = {f"train/{label}/0_3.txt": text for label, text in PAIRS}
    for name, text in (files | {"train/unsup/0_0.txt": "?", "train/urls_pos.txt": "?", "imdbEr.txt": "0"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    assert load_pairs(tmp_path, "train", LABELLED) == PAIRS


def test_utf_8_with_a_stray_control_character_is_not_taken_for_gbk(tmp_path):
    (tmp_path / "pos").mkdir()
    (tmp_path / "pos/1.txt").write_text(text := "In conclusion \x96 good, bad or just plain odd.", "utf-8")
    assert load_pairs(tmp_path, options=LABELLED) == [("pos", text)]


def test_a_datasets_classes_are_read_by_name(tmp_path):
    rows = Dataset.from_dict({"text": [*(text for _, text in PAIRS), "?"], "label": [0, 1, -1]})
    rows.cast_column("label", ClassLabel(names=["neg", "pos"])).save_to_disk(tmp_path)
    assert load_pairs(tmp_path, options=LABELLED) == PAIRS


def test_cnews_keeps_every_category_and_loses_the_marker(tmp_path):
    (tmp_path / "a.txt").write_text("体育\t大胜新浪体育讯主队赢了\n房产\t房价持平\n", "utf-8")
    assert load_pairs(tmp_path / "a.txt", options=LABELLED) == [("体育", "大胜 主队赢了"), ("房产", "房价持平")]


def test_a_broken_semeval_file_is_named(tmp_path):
    (tmp_path / "a.txt").write_text('1\t"<e1>a</e1> <e2>b</e2>"\nOther\nComment:\n\n2 <e1>c</e1>\nOther\n')
    with pytest.raises(InputError, match=r"a\.txt:5: expected id"):
        load_pairs(tmp_path / "a.txt", options=LABELLED)
