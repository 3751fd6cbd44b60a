import json
import sys

import pytest
from conftest import made_up_matches, made_up_reviews, made_up_soil, tiny, two_processes, write_jsonl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")

# The command line, with a note from each process of how many there were, what it wrote for, and its last weights.
WATCHED = """
import json, os, pathlib, sys, torch
from bilstm_attn_cli.main import main
from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.core.card import weights_digest

note, write = {"articles": []}, HeadlineWriter.write

def watched(self, articles, **options):
    note["articles"] += articles
    note["weights"] = weights_digest(self.model)
    return write(self, articles, **options)

HeadlineWriter.write = watched
for argv in json.loads(sys.argv[1]):
    assert main(argv) == 0
note["processes"] = torch.distributed.get_world_size()
pathlib.Path(__file__).with_name(f"{os.environ['RANK']}.json").write_text(json.dumps(note))
"""


def launch(folder, *commands):
    (folder / "watched.py").write_text(WATCHED)
    out = two_processes(folder / "watched.py", json.dumps(commands, default=str))
    notes = [json.loads((folder / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert [note["processes"] for note in notes] == [2, 2]
    return out, notes


def test_training_agrees_on_the_weights_and_on_when_to_stop(corpus, tmp_path):
    recipe = tiny(epochs=2)
    recipe.stages.append(tiny(epochs=1e5, patience=99).stages[0])  # ended by the clock
    (tmp_path / "recipe.json").write_text(recipe.model_dump_json())
    options = "--output-dir", tmp_path / "out", "--recipe", tmp_path / "recipe.json", "--max-minutes", "0.2"
    _, notes = launch(tmp_path, ["train", "--data", corpus, *options])
    assert notes[0]["weights"] == notes[1]["weights"]
    history = json.loads((tmp_path / "out/training_log.json").read_text())
    assert max(entry["step"] for entry in history if entry["stage"] == 1) <= 24  # one process would take 48
    assert history[-1]["stage"] == 2


def test_the_other_tasks_train_and_every_text_is_labelled_once(run, tmp_path):
    texts = write_jsonl(tmp_path / "a.jsonl", made_up_reviews(61))
    made_up_soil().to_csv(soil := tmp_path / "soil.csv")
    training = "train", "--max-minutes", "0.01", "--output-dir"
    predicting = "predict", "--model", tmp_path / "labels", texts
    out, _ = launch(
        tmp_path,
        [*training, tmp_path / "labels", "--recipe", "sentiment", "--data", texts],
        [*training, tmp_path / "series", "--recipe", "forecast", "--data", soil, "--target-column", "moisture"],
        predicting,
    )
    assert out == run(*predicting)[1]
    assert json.loads((tmp_path / "series/config.json").read_text())["training_runs"][0]["processes"] == 2


def test_every_article_is_written_and_scored_once_and_in_order(run, tmp_path):
    rows = made_up_matches(13)
    data = write_jsonl(tmp_path / "a.jsonl", rows)
    commands = ["generate", data], ["evaluate", "--data", data, "--json"]
    out, notes = launch(tmp_path, *commands)
    assert out == "".join(run(*command)[1] for command in commands)
    assert [len(note["articles"]) for note in notes] == [14, 12]
    assert sorted(notes[0]["articles"] + notes[1]["articles"]) == sorted(row["article"] for row in rows * 2)
