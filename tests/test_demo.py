import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from conftest import ROOT, call, write_jsonl
from playwright.sync_api import expect, sync_playwright

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.server.demo import launch
from modeling_bilstm_attn.views.pages import render

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PHONE = {"width": 320, "height": 640}
ARTICLE = "昨晚，青川队以3-1战胜白石队。赛后，主教练称赞了全队。"
HOSTILE = (
    "<script>window.hit=1</script>青川队昨晚主场3-0战胜白岩队"
    "<img src=x onerror='window.hit=1'>${window.hit=1}{{7}}，王龑梅开二度。"
)


@pytest.fixture(scope="module")
def bundled():
    """The demo's own: other tests move the shared one to torch."""
    return HeadlineWriter.from_pretrained()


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


@pytest.mark.parametrize("style", ["cut", "free", None])
def test_the_style_is_an_optional_last_argument(url, bundled, articles, style):
    assert call(url, "headline", articles[4], None, "", style) == bundled.write(articles[4:5], style=style)[0]
    expected = [one._asdict() for one in bundled.suggest(articles[4:5], 2, style=style)[0]]
    assert call(url, "suggestions", articles[4], 2, None, "", style) == expected


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (["headline"], "article is missing"),
        (["headline", ARTICLE], "max_chars is missing"),
        (["suggestions", ARTICLE, 3, None], "prefix is missing"),
        (["headline", ARTICLE, None, "", "cut", 1], "too many arguments"),
        (["headline", "Only English.", None, ""], "language"),
        (["headline", None, None, ""], "empty or missing"),
        (["headline", [ARTICLE], None, ""], "article must be a string"),
        (["headline", ARTICLE + "\ud83d", None, ""], "surrogate"),
        (["headline", ARTICLE, "20", ""], "max_chars .* whole number"),
        (["headline", ARTICLE, 10**30, ""], "max_chars .* whole number"),
        (["headline", ARTICLE, None, 7], "prefix must be a string"),
        (["headline", ARTICLE, None, "英超" * 200], "no room"),
        (["headline", ARTICLE, None, "", {}], "style must be cut or free"),
        *((["suggestions", ARTICLE, num, None, ""], "num .* whole number") for num in (2.5, True, None, 21)),
    ],
)
def test_a_bad_argument_gets_a_message(url, request_, message):
    with pytest.raises(RuntimeError, match=message):
        call(url, *request_)


def test_no_file_is_served(url, tmp_path):
    (tmp_path / "a.txt").write_text("private")
    for path in (ROOT / "README.md", tmp_path / "a.txt"):
        with pytest.raises(HTTPError, match="403"):
            urlopen(f"{url}gradio_api/file={path}")


@pytest.mark.parametrize(
    ("has_ranker", "has_cuts", "expected"), [(True, True, True), (False, True, False), (False, False, False)]
)
def test_only_a_ranker_scores_the_chance_of_being_usable(bundled, has_ranker, has_cuts, expected):
    traits = bundled.traits._replace(has_ranker=has_ranker, has_cuts=has_cuts)
    page = render("demo.html", examples={}, traits=traits)
    assert ("chance that the headline is usable" in page) == expected
    assert ("the model's probability" in page) != expected
    assert ('value="cut"' in page) == has_cuts


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def tab(browser, url):
    """One for all the tests, because Gradio takes seconds to load."""
    page, mishaps = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.route(lambda to: not to.startswith(url), lambda route: mishaps.append(route.request.url) or route.abort())
    page.on("pageerror", lambda error: mishaps.append(error))
    page.goto(url, timeout=60_000)
    expect(page.get_by_label("摘取 Cut")).to_be_checked(timeout=60_000)
    return page, mishaps


@pytest.fixture
def page(tab):
    page, mishaps = tab
    page.set_viewport_size({"width": 1280, "height": 900})
    page.locator("#desk form").evaluate("form => form.reset()")
    yield page
    assert not mishaps


def write(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", value)
    page.get_by_role("button", name="Write headlines").click()


def expect_headlines(page, suggestions):
    expect(page.locator("#headlines [lang]:visible")).to_have_text([one.headline for one in suggestions])
    expect(page.locator(".explanation .headline")).to_have_text(suggestions[0].headline)


@contextmanager
def overtaken(page, url, name):
    """The first answer from that endpoint arrives only after the block."""
    held, address = [], f"{url}gradio_api/call/{name}/*"
    page.route(address, lambda route: held.append((route, route.fetch())), times=1)

    def wait():
        while not held:
            page.wait_for_timeout(20)

    yield wait
    held[0][0].fulfill(response=held[0][1])
    page.wait_for_timeout(300)


def test_the_styles_and_their_scores(page, bundled):
    page.get_by_text("足球 Football").click()
    article = page.get_by_label("正文 Article").input_value()
    for label, style, shading in [("摘取 Cut", "cut", "cut from"), ("自由 Free", "free", "model looked")]:
        page.get_by_label(label).check()
        write(page)
        expect_headlines(page, found := bundled.suggest([article], 4, style=style)[0])
        expect(page.locator(".score").first).to_have_text(f"{found[0].score:.0%}")
        assert ("mean token probability" in page.locator(".score-key:visible").inner_text()) == (style == "free")
        expect(page.locator(".legend")).to_contain_text(shading)
    assert "复制" not in page.inner_text(".legend")
    assert not bundled.runs_on_torch

    def shades():
        return page.locator(".article span").evaluate_all("all => all.map(one => getComputedStyle(one).background)")

    before = shades()
    page.locator(".explanation .w1").hover()
    assert shades() != before


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"article": " "}, "正文是空的.*article is empty"),
        ({"article": "Only English."}, "读不懂.*model's language"),
        ({"prefix": "英超" * 5, "length": "8"}, "开头太长，8 字.*no room within 8"),
        ({"num": "2.5"}, "条数须是 1 到 20.*whole number"),
        ({"length": "twenty"}, "字数上限须是.*whole number"),
    ],
)
def test_refused_input_clears_the_results_and_says_why(page, articles, fields, message):
    write(page, article=articles[4])
    expect(page.locator(".explanation")).to_be_visible()
    expect(page.locator("#message")).to_be_hidden()
    write(page, **fields)
    expect(page.locator("#message:visible")).to_have_text(re.compile(message, re.DOTALL))
    expect(page.locator("#answer > :visible")).to_have_count(1)
    expect(page.locator(".toast-body")).to_have_count(0)


def test_a_cleared_length_is_no_limit(page, bundled, articles):
    write(page, article=articles[4], length="１２", num="2")
    expect_headlines(page, bundled.suggest(articles[4:5], 2, 12)[0])
    write(page, length="")
    expect_headlines(page, bundled.suggest(articles[4:5], 2)[0])


def test_the_last_action_wins(page, url, bundled, articles):
    found = bundled.suggest(articles[4:5], 4)[0]
    with overtaken(page, url, "suggestions") as wait:
        write(page, article=articles[0])
        wait()
        write(page, article=articles[4])
        expect_headlines(page, found)
    expect_headlines(page, found)
    with overtaken(page, url, "review") as wait:
        page.locator("#headlines label").nth(1).click()
        wait()
        page.locator("#headlines label").nth(2).click()
        expect(page.locator(".explanation .headline")).to_have_text(found[2].headline)
    assert page.inner_text(".explanation .headline") == page.input_value("#amended") == found[2].headline


def test_amending_and_copying(page, bundled, articles):
    write(page, article=articles[4], length="20")
    expect_headlines(page, found := bundled.suggest(articles[4:5], 4, 20)[0])
    page.get_by_label("Amend").fill(mine := "阿森纳主场9-7战胜切尔西，球迷在看台上欢呼胜利")
    expect(page.locator(".explanation .headline")).to_have_text(mine)
    expect(page.locator("#faults")).to_contain_text("A match score that is not in the article")
    expect(page.locator("#count")).to_have_text(re.compile(f"^{len(mine)} 字.*over 20"))
    for row, expected in [(1, found[1].headline), (0, mine)]:
        page.locator("#headlines label").nth(row).click()
        page.get_by_role("button", name="Copy").click()
        expect(page.locator("#copied")).to_contain_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == expected


def test_a_lost_connection_loses_nothing(page, bundled, articles):
    page.context.set_offline(True)
    write(page, article=articles[1], prefix="快讯：")
    expect(page.locator("#message")).to_contain_text("out of reach")
    page.context.set_offline(False)
    write(page)
    expect_headlines(page, bundled.suggest(articles[1:2], 4, prefix="快讯：")[0])
    page.reload()
    expect(page.locator("#article")).to_have_value(articles[1], timeout=60_000)
    expect(page.locator("#prefix")).to_have_value("快讯：")


def overflow(page):
    """How far anything reaches past the right edge, even where that is clipped."""
    edges = "[...document.querySelectorAll('body *')].map(one => one.getBoundingClientRect().right)"
    return page.evaluate(f"Math.max(...{edges}) - innerWidth")


def test_a_long_hostile_article_on_a_phone(page):
    page.set_viewport_size(PHONE)
    write(page, article=HOSTILE + "比赛结束。" * 300 + HOSTILE, prefix="<i-")
    expect(page.locator(".article")).to_contain_text(HOSTILE)
    expect(page.locator("#headlines [lang]").first).to_contain_text("<i-")
    expect(page.locator("#headlines")).to_be_in_viewport()
    unread = page.inner_text(".unread")
    assert unread.endswith(HOSTILE)
    expect(page.locator(".limit")).to_contain_text(f"did not read the {len(unread):,} characters below")
    assert page.evaluate("window.hit") is None
    assert overflow(page) <= 0


def test_the_report_fits_a_phone(browser, run, tmp_path, examples):
    data = write_jsonl(tmp_path / f"{'long' * 20}.jsonl", [*examples, {"title": "w" * 80, "article": HOSTILE}])
    assert run("evaluate", "--data", data, "--report", tmp_path / "report.html")[0] == 0
    page = browser.new_page(viewport=PHONE)
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    expect(page.get_by_text("The rules are forced on the model")).to_be_visible()
    assert overflow(page) <= 0
