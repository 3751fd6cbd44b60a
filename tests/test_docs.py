"""Runs each page's `python` blocks, and the commands in its `sh` blocks."""

import re
import shutil

import pandas
import pytest
from conftest import (
    ROOT,
    has_chinese_font,
    made_up_matches,
    made_up_relations,
    made_up_reviews,
    made_up_soil,
    write_jsonl,
)

PAGES = {page.name: page.read_text("utf-8") for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}


def blocks(text, language):
    return "".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if blocks(text, "(?:python|sh)")])
def test_the_examples_run(page, hub, run, tmp_path, capsys):
    shutil.copy(ROOT / "examples/football.txt", "article.txt")
    (tmp_path / "my_corpus").mkdir()
    for seed, name in enumerate(["my_news.jsonl", "my_test.jsonl", "my_corpus/train.jsonl"]):
        write_jsonl(tmp_path / name, made_up_matches(8, seed))
    (tmp_path / "review.txt").write_text("The film was lovely.")
    (tmp_path / "cnews").mkdir()
    for seed, name in enumerate(["train", "val", "test"]):
        lines = (f"体育\t{row['title']}新浪体育讯{row['article']}\n" for row in made_up_matches(16, seed))
        (tmp_path / f"cnews/cnews.{name}.txt").write_text("".join(lines), "utf-8")
    (tmp_path / "zh.300d.txt").write_text("2 2\n比赛 1 0\n获胜 0 1\n", "utf-8")
    (tmp_path / "vectors.txt").write_text("king 1 1\nman 0 1\nwoman 0 -1\nqueen 1 -1\n")
    for seed, name in enumerate(["reviews.csv", "test.csv"]):
        pandas.DataFrame(made_up_reviews(20, seed)).to_csv(name, index=False)
    made_up_soil().to_csv("soil.csv", index=False)
    (tmp_path / "semeval").mkdir()
    for seed, name in enumerate(["TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT"]):
        (tmp_path / "semeval" / name).write_text(made_up_relations(20, seed))

    for line in blocks(PAGES[page], "sh").splitlines():
        program, *argv = line.partition("#")[0].split()
        assert program == "bilstm-attn"
        if ".png" not in line or has_chinese_font():
            status, _, err = run(*argv, *["--max-minutes", "0.01"] * (argv[0] == "train"))
            assert status == 0, err
    if code := blocks(PAGES[page], "python"):
        exec(code, {})
        assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page.name]):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert anchor in [name.lower().replace(" ", "-") for name in re.findall("## (.*)", PAGES[target.name])]
