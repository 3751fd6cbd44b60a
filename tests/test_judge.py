import importlib.util
import json
import sys

import pytest
from conftest import ROOT

spec = importlib.util.spec_from_file_location("judge", ROOT / "benchmarks/judge.py")
spec.loader.exec_module(judge := importlib.util.module_from_spec(spec))


def command(monkeypatch, *argv):
    monkeypatch.setattr(sys, "argv", ["judge.py", *map(str, argv)])
    judge.main()


def test_sheets_are_blind_and_labels_come_back_to_their_systems(tmp_path, monkeypatch, capsys):
    folder, group = tmp_path / "round", f"examples={ROOT / 'examples/articles.jsonl'}"
    command(monkeypatch, "sheets", folder, "--group", group, "--system", "ours=bundled,num=3", "--each", 3)
    sheets = "".join(path.read_text("utf-8") for path in sorted(folder.glob("sheet-*")))
    assert sheets.count("\n# ") == 4
    assert "ours" not in sheets
    assert "editors" not in sheets

    lines = []
    for number, item in enumerate(json.loads((folder / "key.json").read_text("utf-8")), 1):
        labels = {item["systems"]["ours"][0][0]: "f" if number == 1 else "u"}
        assert all(f"{letter}. {text}\n" in sheets for letter, text in item["letters"].items())
        lines.append(f"{number} " + " ".join(f"{a}:{labels.get(text, 'w')}" for a, text in item["letters"].items()))
    (folder / "labels-01.txt").write_text("\r\n".join(lines), "utf-8-sig")
    command(monkeypatch, "score", folder)
    assert "ours: usable 75 (30-95); false 25 (5-70); broken 0 (0-49)" in capsys.readouterr().out

    (folder / "labels-02.txt").write_text("\n2 A:u\n")
    with pytest.raises(SystemExit, match=r"labels-02\.txt:2"):
        command(monkeypatch, "score", folder)
