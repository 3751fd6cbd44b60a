import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import ROOT, made_up_soil
from huggingface_hub import ModelCard

from datasets_scripts.rows import ReadOptions
from modeling_bilstm_attn import BiLstmAttnForecasterConfig, BiLstmAttnForPrediction, Forecaster
from modeling_bilstm_attn.evaluation.forecasts import backtest, errors
from modeling_bilstm_attn.training import loop
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.training.tasks.forecast_fallback import network_shares


def fit(table, folder, name="forecast", epochs=12, start_from=None, **reading):
    recipe = Recipe.load(name)
    recipe.model |= {"window": 4, "horizon": 3, "encoder_size": 12}
    changes = {"epochs": epochs, "min_steps": 1, "batch_size": 32, "validations": 2, "learning_rate": 0.01}
    recipe.stages = [recipe.stages[0].model_copy(update=changes)]
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "soil.csv", index=False)
    options = ReadOptions(article_column="Moisture", **reading)
    train([folder / "soil.csv"], folder / "model", recipe, options=options, start_from=start_from)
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
    (expected,) = test.forecasts[test.times == windows.series.timeline.times[900]]
    times, values = zip(*forecaster.predict(tmp_path / "gap.csv"), strict=True)
    assert (list(times), values) == (list(map(str, table["time"][901:904])), pytest.approx(expected, rel=1e-4))


def test_the_network_gets_a_share_only_where_it_wins_clearly_and_in_most_folds():
    truths = np.tile([[1.0], [-1.0]], (25, 5))
    truths[:10, 3] *= 100
    network = truths * [1, 2, -1, 1, 0]
    network[10:, 3] *= -1  # right in one storm, and wrong ever after
    network[:, 4] = 0.1 * truths[:, 4] + np.tile([1, 1, -1, -1], 13)[:50]  # a little signal in much noise
    truths[20] = np.nan
    assert network_shares(truths, network, np.zeros_like(truths)) == pytest.approx([1, 0.5, 0, 0, 0])


def test_naive_forecasts_by_hand():
    model = BiLstmAttnForPrediction(BiLstmAttnForecasterConfig(window=2, horizon=4, season=3, fallback=True))
    model.network_share[:], model.seasonal[:] = 0, torch.tensor([True, True, False, True])
    assert model(torch.tensor([9, 1, torch.nan, 3])[None, :, None]).predictions.tolist() == [[1, 3, 3, 1]]


def test_what_the_network_cannot_beat_is_repeated_and_predict_says_so(run, tmp_path):
    table = made_up_soil(300)
    table["moisture"] = day = np.resize(np.random.default_rng(0).integers(0, 50, 24), 300)
    forecaster = fit(table, tmp_path, epochs=1)
    _, out, err = run("predict", "--model", tmp_path / "model", tmp_path / "soil.csv")
    assert [float(line.split("\t")[1]) for line in out.splitlines()] == day[-24:-21].tolist()
    assert "repeat the last season, which the network did not beat in training: 1-3" in err
    test = backtest(forecaster, forecaster.read(tmp_path / "soil.csv"))
    np.testing.assert_equal(test.naive["last_season"], test.truths)


def test_newest_first_months_with_a_counter_and_a_named_code(tmp_path):
    months = pd.date_range("2015-01", periods=120, freq="MS").strftime("%Y年%m月")
    table = pd.DataFrame({"no": range(120), "月份": months, "moisture": range(100, 1300, 10)})
    table.loc[[30, 118], "moisture"] = -1
    forecaster = fit(table[::-1], tmp_path, epochs=20, missing_values=("-1",))
    assert forecaster.model.config.columns == ["moisture"]
    assert np.isnan(forecaster.read(tmp_path / "soil.csv").table[118, 0])
    assert forecaster.predict(tmp_path / "soil.csv")[0] == ("2025-01", pytest.approx(1300, abs=5))


def test_fine_tuning_gives_an_earlier_releases_model_the_fallback(tmp_path):
    model = fit(made_up_soil(300), tmp_path, epochs=1, start_from=ROOT / "tests/saved/forecaster-1").model
    assert (model.config.season, model.network_share.shape) == (24, (3,))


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
