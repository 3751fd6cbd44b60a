import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from conftest import ROOT, call
from playwright.sync_api import expect, sync_playwright

from modeling_bilstm_attn.server.demo import launch

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HOSTILE = (
    "<script>window.hit=1</script>青川队昨晚主场3-0战胜白岩队"
    "<img src=x onerror='window.hit=1'>${window.hit=1}{{7}}，王龑梅开二度。"
)


@pytest.fixture(scope="module")
def url(bundled):
    app = launch(bundled, block=False)
    yield app.local_url
    app.close()


def test_sixteen_clients_get_the_command_lines_answers(url, run, articles):
    assert url.startswith("http://127.0.0.1:")
    expected = run("generate", ROOT / "examples/articles.jsonl")[1].splitlines()
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda text: call(url, "headline", text, None, ""), articles[:4] * 8)) == expected * 8
    expected = run("generate", ROOT / "examples/football.txt", "--num", 3, "--max-chars", 20, "--prefix", "英超-")[1]
    found = call(url, "suggestions", articles[4], 3, 20, "英超-")
    assert [f"{one['score']:.3f}\t{one['headline']}" for one in found] == expected.strip().splitlines()


def test_a_bad_article_gets_a_message(url):
    with pytest.raises(RuntimeError, match="language"):
        call(url, "headline", "Only English.", None, "")


def test_no_file_is_served(url, tmp_path):
    (tmp_path / "a.txt").write_text("private")
    for path in (ROOT / "README.md", tmp_path / "a.txt"):
        with pytest.raises(HTTPError, match="403"):
            urlopen(f"{url}gradio_api/file={path}")


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_in_a_browser(url, bundled):
    elsewhere = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 1280, "height": 800})
        page.route(
            lambda to: not to.startswith(url), lambda route: elsewhere.append(route.request.url) or route.abort()
        )
        page.goto(url)
        page.get_by_text("足球 Football").click()
        box = page.get_by_label("正文 Article")
        expect(box).not_to_be_empty(timeout=20_000)
        page.get_by_role("button", name="Write headlines").click()
        second = bundled.suggest([box.input_value()], 4)[0][1].headline
        page.locator("#headlines label").nth(1).click()
        expect(page.locator(".explanation .headline")).to_have_text(second, timeout=20_000)

        def shades():
            return page.locator(".article span").evaluate_all("all => all.map(one => getComputedStyle(one).background)")

        before = shades()
        if picture := os.environ.get("DEMO_SCREENSHOT"):
            page.screenshot(path=picture)
        page.locator(".explanation .w1").hover()
        assert shades() != before

        box.fill(HOSTILE)
        page.get_by_role("button", name="Write headlines").click()
        expect(page.locator(".explanation .article")).to_have_text(HOSTILE, timeout=20_000)
        assert page.evaluate("window.hit") is None
    assert not elsewhere
