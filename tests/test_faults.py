"""Whatever happens to a run, its work is not lost."""

import json
import os
import random
import shutil
import signal
import sys
import time

import child
import pytest
from conftest import ROOT, made_up_matches, tiny, write_jsonl
from safetensors.torch import load_file

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.hub import pulling
from modeling_bilstm_attn.training import checkpoint
from modeling_bilstm_attn.training.folder import CHECKPOINT, claim
from modeling_bilstm_attn.training.run import train

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


class Job:
    def __init__(self, corpus, folder, epochs):
        recipe = tiny({"dropout": 0.2, "token_dropout": 0.1}, epochs=epochs, decay_share=0.5, validations=4)
        recipe.stages.append(tiny(epochs=epochs / 2, learning_rate=0.001).stages[0])
        folder.mkdir(exist_ok=True)
        (folder / "recipe.json").write_text(recipe.model_dump_json())
        self.out, self.log = folder / "out", folder / "log"
        self.argv = ["train", "--data", corpus, "--output-dir", self.out, "--recipe", folder / "recipe.json"]

    def start(self, **options):
        return child.start(self.argv, self.log, **options)

    def wait_for(self, name, process):
        """Until the file is written anew."""
        path = self.out / name
        before = path.exists() and path.stat().st_mtime_ns
        while (path.exists() and path.stat().st_mtime_ns) == before:
            assert process.is_alive(), self.log.read_text()
            time.sleep(0.005)

    def finish(self):
        (process := self.start()).join()
        assert process.exitcode == 0, self.log.read_text()
        assert not (self.out / CHECKPOINT).exists()
        assert not list(self.out.glob(".saving-*"))
        history = json.loads((self.out / "training_log.json").read_text())
        return (self.out / "model.safetensors").read_bytes(), [entry["validation_loss"] for entry in history]

    def stopped(self, number=signal.SIGKILL):
        self.wait_for("config.json", process := self.start())
        os.kill(process.pid, number)
        process.join()
        return process.exitcode


def test_twenty_kills_change_nothing(corpus, tmp_path):
    expected = Job(corpus, tmp_path / "calm", 4).finish()
    job, rng = Job(corpus, tmp_path / "killed", 4), random.Random(0)
    for kill in range(20):
        process = job.start()
        # Spread over the run's 143 steps, and then a random part of a step, its checkpoint or its validation.
        while not process.exitcode and steps_done(job) < 6 * kill:
            job.wait_for(CHECKPOINT, process)
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL, job.log.read_text()
        if (job.out / "config.json").exists():
            HeadlineWriter.from_pretrained(job.out)
    assert job.finish() == expected
    assert all(f"of stage {stage}" in job.log.read_text() for stage in (1, 2))


def steps_done(job):
    if not (job.out / CHECKPOINT).exists():
        return -1
    data = (job.out / CHECKPOINT).read_bytes()
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    progress = json.loads(header["__metadata__"]["state"])["progress"]
    return progress["earlier_steps"] + progress["step"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first(corpus, tmp_path, number):
    job = Job(corpus, tmp_path, 2)
    assert job.stopped(number) == 128 + number
    assert job.log.read_text().endswith("stopped and saved; the same command resumes\n")
    step = steps_done(job)
    job.finish()
    assert f"resuming at step {step} of stage 1" in job.log.read_text()


def test_a_checkpoint_is_not_resumed_on_other_data_or_settings(run, corpus, tmp_path):
    job = Job(corpus, tmp_path, 2)
    job.stopped()
    before = (job.out / CHECKPOINT).read_bytes()
    other = write_jsonl(tmp_path / "other.jsonl", made_up_matches(50, seed=5))
    for option, message in ((("--seed", 1), "other seed"), (("--data", other), "other data")):
        status, _, err = run(*job.argv, *option)
        assert (status, message in err, (job.out / CHECKPOINT).read_bytes()) == (1, True, before)
    (job.out / CHECKPOINT).write_bytes(before[:-10])
    assert "cannot resume" in run(*job.argv)[2]
    assert run(*job.argv, "--overwrite", "--max-minutes", 0.01)[0] == 0


def test_a_checkpoint_of_format_1_resumes_with_its_own_recipe(run, corpus, tmp_path):
    shutil.copy(ROOT / "tests/saved/checkpoint-1" / CHECKPOINT, tmp_path)
    status, _, log = run("train", "--data", corpus, "--output-dir", tmp_path)
    assert (status, "resuming at step 24 of stage 1" in log) == (0, True)
    assert HeadlineWriter.from_pretrained(tmp_path).model.config.hidden_size == 4
    first, last = json.loads((tmp_path / "training_log.json").read_text())
    assert last["validation_loss"] < first["validation_loss"]


def test_a_checkpoint_in_its_rouge_stage_resumes_without_it(run, corpus, tmp_path):
    before = load_file(shutil.copy(ROOT / "tests/saved/checkpoint-2" / CHECKPOINT, tmp_path))
    status, _, log = run("train", "--data", corpus, "--output-dir", tmp_path)
    assert (status, "its ROUGE stage is left out" in log) == (0, True)
    model = HeadlineWriter.from_pretrained(tmp_path).model
    assert model.config.style == "free"
    assert all(weight.equal(before[f"judge.{name}"]) for name, weight in model.state_dict().items())
    assert not model.decoder.bridge.weight.equal(before["model.decoder.bridge.weight"])


def test_an_earlier_releases_fine_tuning_outlives_its_bundled_model(corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(pulling, "DEFAULT_MODEL", ROOT / "tests/saved/format-1")
        earlier.setattr(checkpoint, "FORMAT_VERSION", 2)
        earlier.setattr(checkpoint.Checkpoint, "remove", lambda self: sys.exit())
        with pytest.raises(SystemExit):
            train([corpus], tmp_path, tiny(), start_from="bundled")
    before = (tmp_path / "model.safetensors").read_bytes()
    train([corpus], tmp_path, tiny(), start_from="bundled")
    assert (tmp_path / "model.safetensors").read_bytes() == before
    assert not (tmp_path / CHECKPOINT).exists()


def test_a_full_disk_leaves_the_best_model_whole(corpus, tmp_path):
    job = Job(corpus, tmp_path, 2)
    job.stopped()
    before = (job.out / "model.safetensors").read_bytes()
    (process := job.start(largest_file=len(before) // 2)).join()
    assert process.exitcode == 1
    assert "cannot save" in job.log.read_text().splitlines()[-1]
    assert "Traceback" not in job.log.read_text()
    assert (job.out / "model.safetensors").read_bytes() == before
    job.finish()


def test_a_second_run_in_the_folder_is_refused(run, corpus, tmp_path):
    job = Job(corpus, tmp_path, 1)
    with claim(job.out, overwrite=False):
        status, _, err = run(*job.argv, "--overwrite")
    assert (status, "another run is training here" in err) == (1, True)


def test_a_loss_that_is_not_a_number_leaves_the_best_model_whole(corpus, tmp_path):
    train([corpus], tmp_path / "good", tiny())
    with pytest.raises(ValueError, match="no longer a number"):
        train([corpus], tmp_path / "bad", tiny(learning_rate=1e30), start_from=tmp_path / "good")
    good, bad = ((tmp_path / name / "model.safetensors").read_bytes() for name in ("good", "bad"))
    assert good == bad
