"""What each release saved still opens, and gives what it gave then."""

import json
import shutil
import subprocess
import sys
import tarfile

import pytest
from conftest import ROOT, made_up_soil
from transformers import AutoModelForSeq2SeqLM

from modeling_bilstm_attn import BiLstmAttnForConditionalGeneration, Classifier, Forecaster, HeadlineWriter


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


WITH_ITS_OWN_CODE = """
import json, sys
sys.modules["modeling_bilstm_attn"] = None
from transformers import pipeline
write = pipeline("summarization", model=sys.argv[1], trust_remote_code=True)
print(json.dumps([one["summary_text"] for one in write(json.loads(sys.argv[2]))]))
"""


def test_a_folder_with_the_code_that_release_0_2_saved_into_it(tmp_path):
    folder = shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "old")
    with tarfile.open(ROOT / "tests/saved/code-0.2.0.tar.xz") as code:
        code.extractall(folder, filter="data")
    articles, headlines = map(list, zip(*expected(folder).items(), strict=True))
    argv = [sys.executable, "-c", WITH_ITS_OWN_CODE, folder, json.dumps(articles)]
    assert json.loads(subprocess.run(argv, cwd=tmp_path, capture_output=True, check=True).stdout) == headlines
    assert HeadlineWriter.from_pretrained(folder).write(articles) == headlines
    assert type(AutoModelForSeq2SeqLM.from_pretrained(folder)) is BiLstmAttnForConditionalGeneration
