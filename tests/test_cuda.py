"""A GPU against the CPU. The other tests train on it too, where there is one."""

import copy

import pytest
import torch
from conftest import made_up_matches, tiny

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.training import loop
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks.headline_objectives import Likelihood

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"style": "free"},
        {"style": "free", "num_beams": 1},
        {"max_chars": 16, "prefix": "快讯："},
        {"min_length": 9},
    ],
)
def test_headlines_equal_the_cpus(bundled, articles, options):
    on_gpu = HeadlineWriter(copy.deepcopy(bundled.model).cuda(), bundled.tokenizer)
    assert on_gpu.write(articles, **options) == bundled.write(articles, **options)


def test_gradients_equal_the_cpus_and_never_wait(make_model, batch):
    gradients = []
    for device in ("cpu", "cuda"):
        objective = Likelihood(make_model(dropout=0.0, has_cuts=True)).to(device).eval()
        objective.model.train()
        ids = batch["input_ids"].to(device)
        cuts = {"cuts": ids.new_tensor([[0, 0, 2], [0, 0, 0]]).expand(len(ids), 1, 2, 3), "given": ids[:, 0] > 0}
        cuts["weights"] = cuts["given"].float()
        torch.cuda.set_sync_debug_mode("error")
        try:
            objective(ids, ids[:, :4], **cuts)["loss"].backward()
        finally:
            torch.cuda.set_sync_debug_mode("default")
        gradients.append(torch.cat([one.grad.flatten().cpu() for one in objective.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 2e-3 * gradients[0].norm()


def test_mixed_precision_resumes_and_learns(corpus, tmp_path, monkeypatch, caplog):
    recipe = tiny(epochs=8, decay_share=0.5, validations=4).model_copy(update={"mixed_precision": True})
    save = loop.StageTrainer._save_state

    def save_and_die(self):
        save(self)
        assert self.accelerator.scaler
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop.StageTrainer, "_save_state", save_and_die)
        with pytest.raises(KeyboardInterrupt):
            train([corpus], tmp_path, recipe)
    with caplog.at_level("INFO"):
        train([corpus], tmp_path, recipe)
    assert "resuming at step 48" in caplog.text
    rows = made_up_matches(50, seed=1)
    headlines = HeadlineWriter.from_pretrained(tmp_path).write([row["article"] for row in rows], guarantees=False)
    assert sum(headline == row["title"] for headline, row in zip(headlines, rows, strict=True)) >= 45
