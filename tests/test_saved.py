"""What each release saved still opens, and gives what it gave then."""

import json

import pytest
from conftest import ROOT, made_up_soil

from modeling_bilstm_attn import Classifier, Forecaster, HeadlineWriter


def saved(pattern):
    return pytest.mark.parametrize("folder", sorted(ROOT.glob(f"tests/saved/{pattern}")), ids=lambda path: path.name)


def expected(folder):
    return json.loads((folder / "expected.json").read_text("utf-8"))


@saved("format-*")
def test_headline_models(folder):
    assert HeadlineWriter.from_pretrained(folder).write(expected(folder)) == list(expected(folder).values())


@saved("classifier-*")
def test_classifiers(folder):
    choices = Classifier.from_pretrained(folder).predict(expected(folder))
    assert [[label, pytest.approx(score, abs=1e-5)] for label, score in choices] == list(expected(folder).values())


@saved("forecaster-*")
def test_forecasters(folder, tmp_path):
    made_up_soil().to_csv(tmp_path / "soil.csv", index=False)
    assert dict(Forecaster.from_pretrained(folder).predict(tmp_path / "soil.csv")) == pytest.approx(expected(folder))
