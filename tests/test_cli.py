import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, SIZES, made_up_matches, write_jsonl

from bilstm_attn_cli.main import main
from modeling_bilstm_attn import HeadlineWriter


def test_train_evaluate_generate(tmp_path):
    def command(*argv):
        return subprocess.run([sys.executable, *argv], cwd=ROOT, capture_output=True, text=True, check=True)

    write_jsonl(tmp_path / "train.jsonl", made_up_matches(400))
    test = write_jsonl(tmp_path / "test.jsonl", made_up_matches(20, seed=1))
    stages = [{"epochs": 10, "learning_rate": 0.01, "batch_size": 16, "validations": 2}]
    (tmp_path / "tiny.yaml").write_text(json.dumps({"extends": "default", "model": SIZES, "stages": stages}))
    model = tmp_path / "model"

    trained = command("train.py", "--data", tmp_path, "--output-dir", model, "--recipe", tmp_path / "tiny.yaml")
    assert all(part in trained.stderr for part in ("kept 400 of 400", "100%", "rouge1", "(editor: "))
    report = json.loads(command("evaluate.py", "--model", model, "--data", tmp_path, "--json").stdout)
    assert (report["articles"], report["unit"]) == (20, "char")
    assert report["rougeL"] > 80 > report["lead"]["rougeL"]

    generated = subprocess.check_output(
        [shutil.which("bilstm-attn", path=sys.prefix + "/bin"), "generate", "--model", model, test]
    )
    (tmp_path / "headlines.txt").write_bytes(generated)
    scored = command("evaluate.py", "--predictions", tmp_path / "headlines.txt", "--data", test, "--json")
    assert json.loads(scored.stdout) == report


def test_generate_prints_the_headlines_in_order(run, bundled, articles):
    status, out, _ = run("generate", ROOT / "examples/articles.jsonl", ROOT / "examples/football.txt")
    assert (status, out.splitlines()) == (0, bundled.write(articles[:5]))


def test_standard_input_and_the_editors_options(run, bundled, articles, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(articles[4].encode("gbk"))))
    _, out, _ = run("generate", "--num", 3, "--max-chars", 20, "--prefix", "英超-")
    (expected,) = bundled.suggest(articles[4:5], 3, 20, "英超-")
    assert out.strip().splitlines() == [f"{score:.3f}\t{headline}" for headline, score in expected]


def test_evaluate_prints_a_table(run):
    status, out, _ = run("evaluate", "--data", ROOT / "examples/articles.jsonl", "--unit", "word")
    assert status == 0
    assert all(part in out for part in ("unit: word", "ROUGE-L", "95% interval", "first 40 characters", "editors"))


def test_from_the_bundled_model(run, bundled, tmp_path):
    data = ROOT / "examples/articles.jsonl"
    assert run("train", "--from", "bundled", "--data", data, "--output-dir", tmp_path, "--max-minutes", 0.05)[0] == 0
    assert HeadlineWriter.from_pretrained(tmp_path).tokenizer.get_vocab() == bundled.tokenizer.get_vocab()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("generate nowhere.txt", "nowhere.txt: No such file"),
        ("generate good.txt nowhere.txt", "nowhere.txt: No such file"),
        ("generate english.txt", "english.txt: the article is not in the model's language (Chinese)"),
        ("generate rows.jsonl --output rows.jsonl", "this is an input"),
        ("generate good.txt --output nowhere/a.csv", "a folder that exists"),
        ("embeddings 🧿", "not in the vocabulary"),
        ("explain rows.jsonl --output a.png", "too many articles"),
        ("generate empty.txt", "empty.txt: the article is empty"),
        ("generate good.txt --model nowhere", "nowhere: no such model folder"),
        ("generate good.txt --model .", "not a model folder"),
        ("train --data rows.jsonl --output-dir out", "rows.jsonl: no usable row"),
        ("train --data folder --output-dir out", "no splits, such as train.jsonl"),
        ("train --data pair.tsv --output-dir out", "two or more"),
        ("train --data pair.tsv --output-dir out --recipe best", "no such recipe"),
        ("evaluate --data pair.tsv --predictions two.txt", "2 headlines for 1 articles"),
    ],
)
def test_bad_input_gets_one_line(run, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    files = {
        "empty.txt": "新浪体育讯　\n",
        "english.txt": "The home side won again last night.",
        "good.txt": "国足赢了。",
        "pair.tsv": "赢了\t国足赢了。",
        "two.txt": "赢了\n输了\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    write_jsonl(tmp_path / "rows.jsonl", [{"article": "国足赢了。"}, {"title": "赢了"}])
    status, out, err = run(*command.split())
    (error,) = [line for line in err.splitlines() if ": kept " not in line]
    assert (status, out.strip()) == (1, "")
    assert message in error
    assert not (tmp_path / "out").exists()


def test_a_wheel_works_outside_the_checkout(tmp_path, bundled, articles):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
    )
    build = "from setuptools import build_meta; print(build_meta.build_wheel('..'))"
    name = subprocess.check_output([sys.executable, "-c", build], cwd=source, text=True).split()[-1]
    with zipfile.ZipFile(tmp_path / name) as wheel:
        assert {
            "modeling_bilstm_attn/training/recipes/default.yaml",
            "modeling_bilstm_attn/views/templates/page.html",
        } < set(wheel.namelist())
        assert "evaluate.py" not in wheel.namelist()
        wheel.extractall(tmp_path / "site")
    code = "import bilstm_attn_cli.main as cli; print(cli.__file__); cli.main(['generate'])"
    out = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site", input=articles[0], text=True)
    assert out.splitlines() == [str(tmp_path / "site/bilstm_attn_cli/main.py"), *bundled.write(articles[:1])]


@pytest.mark.parametrize("argv", [["--help"], ["generate", "--num", "0"], ["generate", "nowhere.txt"]])
def test_help_and_refusals_do_not_wait_for_torch(argv):
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "bilstm_attn_cli", *argv], capture_output=True)
    assert b"argparse" in done.stderr
    assert b"torch" not in done.stderr


@pytest.mark.parametrize(
    ("encoding", "is_terminal", "expected"),
    [("gbk", True, "gbk"), ("ascii", True, "utf-8"), ("cp1252", False, "utf-8")],
)
def test_only_a_terminal_keeps_its_encoding(bundled, articles, monkeypatch, encoding, is_terminal, expected):
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding))
    monkeypatch.setattr(terminal, "isatty", lambda: is_terminal)
    assert main(["generate", "--prefix", "😀", str(ROOT / "examples/football.txt")]) == 0
    assert terminal.buffer.getvalue() == f"{bundled.write(articles[4:5], prefix='😀')[0]}\n".encode(expected, "replace")


def test_a_closed_pipe_is_no_crash():
    command = [sys.executable, "-m", "bilstm_attn_cli", "generate", ROOT / "examples/articles.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
