import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import made_up_soil
from huggingface_hub import ModelCard

from datasets_scripts.rows import ReadOptions
from modeling_bilstm_attn import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction, Forecaster
from modeling_bilstm_attn.evaluation.forecasts import backtest, errors
from modeling_bilstm_attn.training import loop
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train


def fit(table, folder, name="forecast", epochs=12):
    recipe = Recipe.load(name)
    recipe.model |= {"window": 4, "horizon": 3, "encoder_size": 12}
    changes = {"epochs": epochs, "min_steps": 1, "batch_size": 32, "validations": 2, "learning_rate": 0.01}
    recipe.stages = [recipe.stages[0].model_copy(update=changes)]
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "soil.csv", index=False)
    train([folder / "soil.csv"], folder / "model", recipe, options=ReadOptions(article_column="Moisture"))
    return Forecaster.from_pretrained(folder / "model")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    fit(made_up_soil(), folder := tmp_path_factory.mktemp("soil"))
    return folder


def test_errors_by_hand():
    found = errors(np.array([1, 3, np.nan]), np.array([2, 3, 9]))
    assert found == pytest.approx({"mse": 0.5, "rmse": 0.5**0.5, "mae": 0.5, "r2": 0.5})


def test_the_textbook_design_follows_its_equations():
    values = Recipe.load("forecast-textbook").model
    model = BiLstmAttnForPrediction(BiLstmAttnForecasterConfig(**values, columns=["a", "b"])).eval()
    model.fit_scaling(torch.tensor([[10, 0], [30, torch.nan], [20, 4]]), torch.zeros(1, 1))
    first, last = model.output[1], model.output[3]
    assert (model.lstm.hidden_size, first.out_features) == (27, 15)
    scaled = last(first(model.lstm(torch.tensor([[0, 0.25], [0.5, 0.25]]))[0][-1]).relu())
    output = model(torch.tensor([[[99, 99], [10, 1], [20, torch.nan]]]), torch.tensor([[25.0]]))
    torch.testing.assert_close(output.predictions[0], 10 + 20 * scaled)
    torch.testing.assert_close(output.loss, (scaled[0] - 0.75).abs())


def test_it_beats_the_last_value_on_the_part_that_it_never_saw(run, folder):
    options = "--model", folder / "model", "--data", folder / "soil.csv", "--json", "--plot", folder / "a.png"
    report = json.loads(run("evaluate", *options)[1])
    moisture = made_up_soil()["moisture"].to_numpy()
    assert report["windows"] == 298
    assert report["steps"][2]["last_value"]["mae"] == pytest.approx(np.abs(moisture[702:] - moisture[699:-3]).mean())
    assert report["steps"][0]["model"]["rmse"] < report["steps"][0]["last_value"]["rmse"] / 2
    assert (folder / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["forecast", "forecast-textbook"])
def test_nothing_after_the_training_part_reaches_the_model_nor_do_interruptions(tmp_path, monkeypatch, name):
    changed, save = made_up_soil(), loop.StageTrainer._save_state
    changed.loc[700:, ["moisture", "rain"]] *= 50
    with monkeypatch.context() as patch:
        patch.setattr(loop.StageTrainer, "_save_state", lambda self: save(self) or sys.exit())
        with pytest.raises(SystemExit):
            fit(changed, tmp_path / "b", name, 1)
    a, b = fit(made_up_soil(), tmp_path / "a", name, 1), fit(changed, tmp_path / "b", name, 1)
    torch.testing.assert_close(a.model.state_dict(), b.model.state_dict())
    assert a.model.centre[0] < changed["moisture"][:560].max()


def test_a_forecast_never_sees_later_rows_and_a_gap_is_as_blank_rows(folder, tmp_path):
    forecaster, table = Forecaster.from_pretrained(folder / "model"), made_up_soil()
    table.loc[[898, 899], ["moisture", "rain"]] = np.nan
    table.to_csv(tmp_path / "blanks.csv", index=False)
    table.dropna()[:899].sample(frac=1, random_state=0).to_csv(tmp_path / "gap.csv", index=False)
    windows = forecaster.read(tmp_path / "blanks.csv")
    test = backtest(forecaster, windows)
    (expected,) = test.forecasts[test.times == windows.series.times[900]]
    times, values = zip(*forecaster.predict(tmp_path / "gap.csv"), strict=True)
    assert (list(times), values) == (list(map(str, table["time"][901:904])), pytest.approx(expected, rel=1e-4))


def test_predict_prints_and_saves(run, folder, tmp_path):
    forecasts = Forecaster.from_pretrained(folder / "model").predict(folder / "soil.csv")
    command = "predict", "--model", folder / "model", folder / "soil.csv"
    printed = [line.split("\t") for line in run(*command)[1].splitlines()]
    assert [(time, pytest.approx(float(value), rel=1e-3)) for time, value in printed] == forecasts
    run(*command, "--output", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines() == ["time,moisture", *map(",".join, printed)]


def test_a_pushed_forecaster_works_without_the_package(hub, run, folder):
    assert run("push", folder / "model", "me/soil")[0] == 0
    card = ModelCard(hub.repos["model", "me/soil"].files["README.md"].decode())
    usage = re.search("```python(.*?)```", card.text, re.DOTALL)[1]
    code = f"import sys, torch; sys.modules['modeling_bilstm_attn'] = None; past_values = torch.ones(1, 4, 2){usage}"
    expected = Forecaster.from_pretrained("me/soil").model(torch.ones(1, 4, 2)).predictions
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(expected)


@pytest.mark.parametrize(
    ("change", "command", "message"),
    [
        (lambda table: table.drop(columns="rain"), "predict --model MODEL", "needs the numeric columns 'rain'"),
        (lambda table: table[::24], "predict --model MODEL", "86400 apart, and the model's were 3600"),
        (lambda table: table[:3], "predict --model MODEL", "needs 4 steps"),
        (lambda table: table[:500], "evaluate --model MODEL --data", "where training ended"),
        (lambda table: table, "train --recipe forecast --output-dir OUT --data", "--target-column"),
        (lambda table: table[:20], "train --recipe forecast --target-column rain --output-dir OUT --data", "too few"),
    ],
)
def test_a_file_that_does_not_fit_is_named(run, folder, tmp_path, change, command, message):
    change(made_up_soil()).to_csv(tmp_path / "a.csv", index=False)
    places = {"MODEL": folder / "model", "OUT": tmp_path / "out"}
    status, out, err = run(*(places.get(word, word) for word in command.split()), tmp_path / "a.csv")
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]
