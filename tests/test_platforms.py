"""What would go wrong on a GPU or a Mac, simulated on the CPU."""

import json
import sys

import pytest
import torch
from conftest import ROOT, made_up_soil, tiny
from safetensors import safe_open

from modeling_bilstm_attn import Forecaster
from modeling_bilstm_attn.core import batching
from modeling_bilstm_attn.training import hardware, loop
from modeling_bilstm_attn.training.folder import CHECKPOINT
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks import headline_examples, headlines


def stages_of(monkeypatch, *args):
    seen, run = [], loop.StageTrainer.train
    monkeypatch.setattr(
        loop.StageTrainer, "train", lambda self: seen.append((self, self.accelerator.mixed_precision)) or run(self)
    )
    train(*args)
    return seen


def test_one_process_uses_one_device_at_the_recipes_precision(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    monkeypatch.setenv("WORLD_SIZE", "4")  # as a batch system sets it
    ((trainer, precision),) = stages_of(monkeypatch, [corpus], tmp_path, tiny(epochs=0.1, validations=1))
    assert (precision, trainer._model) == ("no", trainer._objective)
    assert [hardware.precision_for(torch.device("cuda"), mixed) for mixed in (True, False)] == ["fp16", "no"]


def test_a_checkpoint_from_the_cpu_resumes_with_a_loss_scale_and_its_own_batches(corpus, tmp_path, monkeypatch):
    recipe, save, begin = tiny(epochs=1, cuda_batch_size=128), loop.StageTrainer._save_state, loop.StageTrainer.__init__
    with monkeypatch.context() as patch:
        patch.setattr(loop.StageTrainer, "_save_state", lambda self: save(self) or sys.exit())
        with pytest.raises(SystemExit):
            train([corpus], tmp_path, recipe)
    with safe_open(tmp_path / CHECKPOINT, "pt") as file:
        assert json.loads(file.metadata()["state"])["progress"]["batch_size"] == 16

    def with_a_scaler(self, run, *args):
        run.accelerator.scaler = torch.amp.GradScaler("cpu")
        begin(self, run, *args)

    monkeypatch.setattr(loop.StageTrainer, "__init__", with_a_scaler)
    assert [entry["step"] for entry in train([corpus], tmp_path, recipe)] == [12, 24]


def test_validation_sends_ids_to_the_models_device(corpus, tmp_path, monkeypatch):
    for module in (headlines, headline_examples):
        monkeypatch.setattr(module, "device", lambda: torch.device("meta"), raising=False)
    assert train([corpus], tmp_path, tiny(epochs=0.1, validations=1))[0]["validation_loss"] > 0


def test_cudnn_keeps_to_float32_while_we_run_and_no_longer():
    def precision(batch):
        return [torch.backends.cudnn.rnn.fp32_precision]

    assert batching.in_batches([0], [1], torch.device("cuda"), precision) == ["ieee"]
    assert precision(None) == ["tf32"]


def test_the_forecaster_gives_its_device_no_float64(tmp_path):
    forecaster, types = Forecaster.from_pretrained(ROOT / "tests/saved/forecaster-1"), []
    forecaster.model.register_forward_pre_hook(lambda _, inputs: types.append(inputs[0].dtype))
    made_up_soil(100).to_csv(tmp_path / "soil.csv", index=False)
    forecaster.predict(tmp_path / "soil.csv")
    assert types == [torch.float32]


def test_running_out_of_memory_gets_one_line(run, corpus, tmp_path, monkeypatch):
    def fail(*args):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")

    monkeypatch.setattr(loop.StageTrainer, "_step", fail)
    status, _, err = run("train", "--data", corpus, "--output-dir", tmp_path)
    assert (status, "out of memory; lower the recipe's batch_size" in err) == (1, True)


def test_a_loaded_models_loss_can_run_backward_under_cudnn(make_model, batch, monkeypatch):
    """cuDNN keeps what a backward pass needs only if it is told that this is training."""
    told, lstm = [], torch._VF.lstm
    monkeypatch.setattr(torch._VF, "lstm", lambda *args: told.append(args[6]) or lstm(*args))
    make_model().eval()(**batch, labels=batch["input_ids"][:, :4])
    assert told == [True] * 3
