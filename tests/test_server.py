"""`serve`, on loopback, and the install that has no torch."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import tomllib
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from conftest import ROOT
from fastapi.testclient import TestClient

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.server import api, gate

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")


@contextmanager
def serving(program=(sys.executable, "-m", "bilstm_attn_cli"), *options, cwd=None):
    argv = [*program, "serve", "--port", "0", *options]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            yield process, re.search("http://127.0.0.1:[0-9]+", process.stderr.readline())[0]
        finally:
            process.kill()


def post(url, body, **headers):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        with urlopen(Request(f"{url}/headlines", data, {"Content-Type": "application/json"} | headers)) as response:
            return response.status, json.load(response)
    except HTTPError as error:
        return error.code, error.read().decode()


def as_results(suggestions):
    return {"results": [{"headlines": [one._asdict() for one in some]} for some in suggestions]}


@pytest.fixture(scope="module")
def writer():
    return HeadlineWriter.from_pretrained()


@pytest.fixture(scope="module")
def url():
    with serving() as (_, address):
        yield address


@pytest.mark.parametrize("options", [{}, {"num": 3, "max_chars": 20, "prefix": "快讯："}, {"style": "free", "num": 2}])
def test_it_gives_the_writers_answers(url, writer, articles, options):
    expected = as_results(writer.suggest(articles, **{"num": 1} | options))
    assert post(url, {"articles": articles} | options) == (200, expected)


def test_an_unreadable_article_keeps_its_place(url, articles):
    _, answer = post(url, {"articles": ["", articles[0], "Only English here.", "赢\ud800"]})
    assert [[*one] for one in answer["results"]] == [["error"], ["headlines"], ["error"], ["error"]]
    assert post(url, {"articles": []}) == (200, {"results": []})


def test_32_clients_each_get_their_own_answer(url, writer, articles):
    texts = [article[: len(article) - less] for article in articles[:4] for less in range(0, 48, 3)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda text: post(url, {"articles": [text]})[1], texts))
    assert answers == [as_results([some]) for some in writer.suggest(texts, 1)]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "articles: Field required"),
        ({"articles": "一篇"}, "articles: Input should be a valid list"),
        ({"articles": [1]}, "articles.0"),
        ({"articles": [""] * 1001}, "at most 1000"),
        ({"articles": [], "num": 2.5}, "num"),
        ({"articles": [], "style": "short"}, "'cut' or 'free'"),
        ({"articles": [], "maxchars": 9}, "maxchars"),
        ({"articles": ["主队赢了。"], "prefix": "今日快讯", "max_chars": 3}, "no room"),
        ({"articles": ["主队赢了。"], "prefix": "\ud800"}, "prefix"),
        (b"{", "JSON"),
    ],
)
def test_a_bad_request_gets_its_cause(url, body, cause):
    status, text = post(url, body)
    assert (status, cause in json.loads(text)["error"]) == (422, True)


def test_health_openapi_and_foreign_names(url):
    assert json.load(urlopen(f"{url}/health")) == {"status": "ok"}
    assert {*json.load(urlopen(f"{url}/openapi.json"))["paths"]} == {"/health", "/headlines"}
    assert post(url, {"articles": []}, Host="news.example")[0] == 400


def test_a_large_body_is_refused_whether_or_not_it_says_so(writer):
    client, body = TestClient(api.build(writer)), b" " * (gate.MAX_BODY_BYTES + 1)
    for content in (body, iter([body])):
        response = client.post("/headlines", content=content, headers={"Content-Type": "application/json"})
        assert (response.status_code, "over the limit" in response.json()["error"]) == (413, True)


def test_a_full_queue_gets_503_and_then_recovers(writer, monkeypatch):
    begun, release = threading.Event(), threading.Event()
    monkeypatch.setattr(gate, "MAX_WAITING", 1)
    monkeypatch.setattr(api, "_answer", lambda *_: begun.set() or (release.wait(20) and {"results": []}))
    with TestClient(api.build(writer)) as client, ThreadPoolExecutor() as pool:

        def status():
            return client.post("/headlines", json={"articles": []}).status_code

        first = pool.submit(status)
        begun.wait(20)
        assert (status(), client.get("/health").status_code) == (503, 200)
        release.set()
        assert (first.result(), status()) == (200, 200)


def test_the_token(writer, run, monkeypatch):
    client = TestClient(api.build(writer, "secret"))
    for header, status in {"": 401, "Bearer wrong": 401, "secret": 401, "Bearer secret": 200}.items():
        assert client.post("/headlines", json={"articles": []}, headers={"Authorization": header}).status_code == status
    monkeypatch.delenv(api.TOKEN_VARIABLE, raising=False)
    monkeypatch.setattr(api.socket, "create_server", lambda *args, **options: pytest.fail("it would listen"))
    status, _, err = run("serve", "--host", "0.0.0.0")
    assert (status, api.TOKEN_VARIABLE in err) == (1, True)


def test_a_port_in_use_gets_one_line(run, url):
    status, _, err = run("serve", "--port", url.rpartition(":")[2])
    assert (status, "in use" in err, err.count("\n")) == (1, True, 1)


def test_sigterm_lets_a_request_finish(articles):
    with serving() as (process, address), ThreadPoolExecutor() as pool:
        answer = pool.submit(post, address, {"articles": articles[:1] * 300})
        time.sleep(0.4)
        process.send_signal(signal.SIGTERM)
        assert len(answer.result()[1]["results"]) == 300
        assert (process.wait(20), process.stderr.read()) == (0, "")


def test_the_small_install_asks_for_the_same_versions():
    whole, small = (
        tomllib.loads((ROOT / name).read_text())["project"] for name in ("pyproject.toml", "deploy/pyproject.toml")
    )
    assert small["version"] == whole["version"]
    assert {*small["dependencies"]} < {*whole["dependencies"]}


def test_an_exported_model_runs_in_a_fresh_venv_without_torch(run, writer, articles, tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
    )
    venv.create(folder := tmp_path / "venv", with_pip=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    install = [folder / "bin/pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", source / "deploy"]
    subprocess.run(install, check=True, env=environment)
    shutil.rmtree(source)
    assert not [*folder.glob("lib/*/site-packages/torch"), *folder.glob("lib/*/site-packages/transformers")]
    assert sum(file.lstat().st_size for file in folder.rglob("*")) < 300e6

    run("export", tmp_path / "model")
    program, model = [folder / "bin/bilstm-attn"], ["--model", tmp_path / "model"]
    options = {"cwd": tmp_path, "env": environment, "text": True, "capture_output": True}
    done = subprocess.run([*program, "generate", *model], input=articles[0], check=True, **options)
    assert done.stdout.split("\n")[:-1] == writer.write(articles[:1])
    with serving(program, *model, cwd=tmp_path) as (_, address):
        assert post(address, {"articles": articles})[1] == as_results(writer.suggest(articles, 1))
    done = subprocess.run([*program, "export", "again"], check=False, **options)
    assert (done.returncode, done.stderr) == (1, "bilstm-attn: this needs torch: install the whole of bilstm-attn\n")
